//! The ways in which a definition can be written.

use deepreef_parser_kit::{Item, Range};
use deepreef_sdk::parser::DefinitionKind;
use oxc_ast::ast::{ArrowFunctionBody, Expression, FunctionBody, Statement};

use crate::{JavaScript, range};

/// How a definition is written.
#[derive(Default)]
pub struct Form {
    pub position: Position,
    /// The expression after its `=` or `:`.
    pub value: Option<Range>,
    pub function: Option<Function>,
}

/// Where a definition stands. Code for one position is not valid, or means something else, in another.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Position {
    /// A statement such as `function f() {}` or `const f = 1;`.
    #[default]
    Declaration,
    ClassMember,
    ObjectMember,
    /// Part of a statement that says more than the definition: an assignment to a property, an
    /// `export default`, or a `const` of several names.
    Embedded,
}

/// The parts that every way of writing a function has.
pub struct Function {
    /// Where `async` is or would be.
    pub start: usize,
    pub is_async: bool,
    pub is_generator: bool,
    pub is_arrow: bool,
    /// Its type parameters, parameters and return type.
    pub signature: Range,
    /// A block, or the expression of an arrow function.
    pub body: Range,
    pub has_block: bool,
    is_stub: bool,
}

impl Function {
    /// `None` for a signature without a body.
    pub fn of(function: &oxc_ast::ast::Function) -> Option<Self> {
        let body = function.body.as_deref()?;
        let parameters = range(&*function.params);
        let start =
            function.type_parameters.as_deref().map_or(parameters.start, |it| range(it).start);
        let end = function.return_type.as_deref().map_or(parameters.end, |it| range(it).end);
        Some(Self {
            start: range(function).start,
            is_async: function.r#async,
            is_generator: function.generator,
            is_arrow: false,
            signature: start..end,
            body: range(body),
            has_block: true,
            is_stub: is_placeholder(body),
        })
    }

    /// The offset after its opening brace, or that of its expression.
    pub fn header_end(&self) -> usize {
        self.body.start + usize::from(self.has_block)
    }

    /// `None` if `expression` is no function.
    pub fn of_expression(expression: &Expression) -> Option<Self> {
        let arrow = match expression.get_inner_expression() {
            Expression::FunctionExpression(function) => return Self::of(function),
            Expression::ArrowFunctionExpression(arrow) => arrow,
            _ => return None,
        };
        let parameters = range(&*arrow.params);
        let start = arrow.type_parameters.as_deref().map_or(parameters.start, |it| range(it).start);
        let end = arrow.return_type.as_deref().map_or(parameters.end, |it| range(it).end);
        let block = match &arrow.body {
            ArrowFunctionBody::FunctionBody(block) => Some(&**block),
            _ => None,
        };
        Some(Self {
            start: range(&**arrow).start,
            is_async: arrow.r#async,
            is_generator: false,
            is_arrow: true,
            signature: start..end,
            body: range(&arrow.body),
            has_block: block.is_some(),
            is_stub: block.is_some_and(is_placeholder),
        })
    }
}

impl Form {
    /// The form of a definition that gives its name to `value`.
    pub fn with_value(position: Position, value: Option<&Expression>) -> Self {
        Self {
            position,
            value: value.map(range),
            function: value.and_then(Function::of_expression),
        }
    }

    /// A function or a value of this form.
    pub fn into_item(self, name: &str, range: Range) -> Item<JavaScript> {
        let Some(function) = &self.function else {
            return Item { form: self, ..Item::new(name, DefinitionKind::Value, range) };
        };
        Item {
            header_end: function.header_end(),
            is_stub: function.is_stub,
            form: self,
            ..Item::new(name, DefinitionKind::Function, range)
        }
    }
}

/// Whether `body` is empty, or only throws a new `Error`.
fn is_placeholder(body: &FunctionBody) -> bool {
    match body.statements.as_slice() {
        [] => true,
        [Statement::ThrowStatement(throw)] => {
            matches!(&throw.argument, Expression::NewExpression(new) if new.callee.is_specific_id("Error"))
        }
        _ => false,
    }
}
