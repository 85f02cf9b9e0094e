//! What Rust programmers mean by certain attributes and macros: tests and stubs.

use ra_ap_syntax::{AstNode, SyntaxNode, ast};

/// Whether `node` has `#[test]`, `#[cfg(test)]` or one of their relatives.
pub fn has_test_attribute(node: &SyntaxNode) -> bool {
    node.children().filter_map(ast::Attr::cast).any(|attribute| {
        let text = attribute.to_string().replace(char::is_whitespace, "");
        let content = text.trim_start_matches(['#', '!', '[']).trim_end_matches(']');
        let path = content.split('(').next().unwrap_or_default();
        matches!(path.rsplit("::").next(), Some("test" | "rstest" | "bench"))
            || content == "cfg(test)"
            || content.starts_with("cfg(all(test,")
    })
}

/// Whether `body` holds nothing, or only a call of `todo!` or `unimplemented!`.
pub fn is_placeholder(body: &ast::StmtList) -> bool {
    let statements = body.statements().map(|statement| match statement {
        ast::Stmt::ExprStmt(statement) => statement.expr(),
        _ => None,
    });
    let mut expressions = statements.chain(body.tail_expr().map(Some));
    expressions.all(|it| matches!(macro_name(it).as_deref(), Some("todo" | "unimplemented")))
}

fn macro_name(expression: Option<ast::Expr>) -> Option<String> {
    let ast::Expr::MacroExpr(call) = expression? else { return None };
    Some(call.macro_call()?.path()?.segment()?.to_string())
}
