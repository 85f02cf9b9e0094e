//! What Python programmers mean by certain names: tests, stubs, overloads and accessors.

use deepreef_parser_kit::path;
use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtFunctionDef, StmtIf};

pub fn is_test_file(path: &str) -> bool {
    let name = path::file_name(path);
    name.starts_with("test_")
        || name.ends_with("_test.py")
        || name == "conftest.py"
        || path::is_under(path, &["tests", "test"])
}

pub fn is_test_case(class: &StmtClassDef) -> bool {
    class.bases().iter().filter_map(last_name).any(|base| base.ends_with("TestCase"))
}

pub fn is_protocol(class: &StmtClassDef) -> bool {
    class.bases().iter().filter_map(last_name).any(|base| base == "Protocol")
}

pub fn is_overload(function: &StmtFunctionDef) -> bool {
    decorators(function).any(|name| name == "overload")
}

/// Which part of a property `function` is.
pub fn accessor(function: &StmtFunctionDef) -> Option<&str> {
    decorators(function).find(|name| matches!(*name, "property" | "setter" | "deleter"))
}

/// Whether `function` is meant to have a body, and has only a placeholder.
pub fn is_stub(function: &StmtFunctionDef) -> bool {
    let is_placeholder = |statement: &Stmt| match statement {
        Stmt::Pass(_) => true,
        Stmt::Expr(it) => matches!(*it.value, Expr::EllipsisLiteral(_) | Expr::StringLiteral(_)),
        Stmt::Raise(it) => it.exc.as_deref().and_then(last_name) == Some("NotImplementedError"),
        _ => false,
    };
    function.body.iter().all(is_placeholder)
        && !is_overload(function)
        && !decorators(function).any(|name| name.starts_with("abstract"))
}

/// Whether this is `if __name__ == "__main__"`.
pub fn is_main_guard(statement: &StmtIf) -> bool {
    matches!(&*statement.test, Expr::Compare(it) if last_name(&it.left) == Some("__name__"))
}

pub fn is_docstring(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Expr(it) if it.value.is_string_literal_expr())
}

fn decorators(function: &StmtFunctionDef) -> impl Iterator<Item = &str> {
    function.decorator_list.iter().filter_map(|decorator| last_name(&decorator.expression))
}

/// The `c` of `a.b.c`, `c(...)` or `c[...]`.
fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(name.id.as_str()),
        Expr::Attribute(attribute) => Some(attribute.attr.as_str()),
        Expr::Call(call) => last_name(&call.func),
        Expr::Subscript(subscript) => last_name(&subscript.value),
        _ => None,
    }
}
