//! Lists the identifiers in a program, and what each does.

use deepreef_parser_kit::{Name, Usage};
use oxc_ast::ast::{
    BindingIdentifier, Expression, IdentifierReference, PrivateFieldExpression, Program,
    StaticMemberExpression,
};
use oxc_ast_visit::{Visit, walk};

use crate::range;

pub fn collect(program: &Program) -> Vec<Name> {
    let mut collector = Collector { names: Vec::new() };
    collector.visit_program(program);
    collector.names
}

struct Collector {
    names: Vec<Name>,
}

impl<'ast> Visit<'ast> for Collector {
    fn visit_binding_identifier(&mut self, name: &BindingIdentifier<'ast>) {
        self.names.push(Name { range: range(name), usage: Usage::Binding });
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'ast>) {
        self.names.push(Name { range: range(name), usage: Usage::Reference });
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'ast>) {
        self.names.push(Name { range: range(&member.property), usage: member_of(&member.object) });
        walk::walk_static_member_expression(self, member);
    }

    fn visit_private_field_expression(&mut self, member: &PrivateFieldExpression<'ast>) {
        self.names.push(Name { range: range(&member.field), usage: member_of(&member.object) });
        walk::walk_private_field_expression(self, member);
    }
}

fn member_of(object: &Expression) -> Usage {
    if matches!(object, Expression::ThisExpression(_)) { Usage::OwnMember } else { Usage::Member }
}
