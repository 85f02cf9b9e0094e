//! Lists the identifiers in a module, and what each does.

use deepreef_parser_kit::{Name, Usage};
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_parameter, walk_stmt};
use ruff_python_ast::{Expr, Parameter, Stmt};
use ruff_text_size::Ranged;

use crate::range;

pub fn collect(statements: &[Stmt]) -> Vec<Name> {
    let mut collector = Collector::default();
    collector.visit_body(statements);
    collector.names
}

#[derive(Default)]
struct Collector<'a> {
    names: Vec<Name>,
    /// The names declared `global` so far. Assigning to one defines no variable.
    globals: Vec<&'a str>,
}

impl Collector<'_> {
    fn push(&mut self, node: &impl Ranged, usage: Usage) {
        self.names.push(Name { range: range(node), usage });
    }
}

impl<'a> Visitor<'a> for Collector<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let imported = match statement {
            Stmt::Import(import) => import.names.as_slice(),
            Stmt::ImportFrom(import) => &import.names,
            _ => &[],
        };
        for alias in imported {
            self.push(alias.asname.as_ref().unwrap_or(&alias.name), Usage::Binding);
        }
        if let Stmt::Global(global) = statement {
            self.globals.extend(global.names.iter().map(|name| name.as_str()));
        }
        walk_stmt(self, statement);
    }

    fn visit_parameter(&mut self, parameter: &'a Parameter) {
        self.push(&parameter.name, Usage::Binding);
        walk_parameter(self, parameter);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name)
                if name.ctx.is_store() && !self.globals.contains(&name.id.as_str()) =>
            {
                self.push(name, Usage::Binding);
            }
            Expr::Name(name) => self.push(name, Usage::Reference),
            Expr::Attribute(attribute) => {
                let object = attribute.value.as_name_expr().map(|name| name.id.as_str());
                let is_own = matches!(object, Some("self" | "cls"));
                self.push(&attribute.attr, if is_own { Usage::OwnMember } else { Usage::Member });
            }
            _ => {}
        }
        walk_expr(self, expression);
    }
}
