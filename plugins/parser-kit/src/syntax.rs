//! What a language reports about a text.

use deepreef_sdk::parser::DefinitionKind;

use crate::Language;

/// A part of a text, in bytes.
pub type Range = std::ops::Range<usize>;

/// What a text holds. Each list is in the order of the text.
#[derive(Default)]
pub struct Syntax<L: Language> {
    pub items: Vec<Item<L>>,
    pub blocks: Vec<Block>,
    pub imports: Vec<Import>,
    pub tokens: Vec<Token>,
    pub errors: Vec<ParseError>,
    /// The end of the documentation, directives and imports that open the text, or 0.
    pub preamble_end: usize,
    /// The statement that a new top-level definition should follow.
    pub last_definition: Option<Range>,
    /// How the text makes its definitions reachable from other files.
    pub exports: L::Exports,
}

/// A definition: a function, a type or a value.
pub struct Item<L: Language> {
    pub name: String,
    /// The type that it is a member of.
    pub owner: Option<String>,
    /// What tells it from other members of the same name: being a setter, say, or its trait.
    pub role: Option<String>,
    pub kind: DefinitionKind,
    /// All of it, with its attributes and overload signatures.
    pub range: Range,
    /// Its attributes or decorators.
    pub attributes: Vec<Range>,
    /// Words such as `pub` and `export`, up to the declaration. A replacement keeps the old ones.
    pub modifiers: Range,
    /// The part that a replacement changes: from after the modifiers to the end.
    pub declaration: Range,
    /// Where its signature and docstring end, or a type's opening line.
    pub header_end: usize,
    pub is_test: bool,
    pub is_stub: bool,
    /// What else the language needs to know to rewrite it.
    pub form: L::Form,
}

impl<L: Language> Item<L> {
    /// An item that is all declaration, and has no owner.
    pub fn new(name: impl Into<String>, kind: DefinitionKind, range: Range) -> Self {
        Self {
            name: name.into(),
            owner: None,
            role: None,
            kind,
            attributes: Vec::new(),
            modifiers: range.start..range.start,
            declaration: range.clone(),
            header_end: range.end,
            range,
            is_test: false,
            is_stub: false,
            form: L::Form::default(),
        }
    }
}

/// A construct that holds members of a type, such as a class or an `impl`.
pub struct Block {
    pub owner: String,
    /// The trait that it implements.
    pub role: Option<String>,
    pub range: Range,
    /// The offset after its opening brace or colon.
    pub opening_end: usize,
    pub last_member: Option<Range>,
    /// What must stand between two members, such as a comma.
    pub separator: &'static str,
}

/// A statement that brings in names from another file.
#[derive(Default)]
pub struct Import {
    pub range: Range,
    /// How the path of that file may end, likeliest first.
    pub paths: Vec<String>,
    /// The names that it asks that file for.
    pub names: Vec<String>,
    /// The names that it gives to the whole file. One inside a function gives none.
    pub bindings: Vec<Binding>,
    /// It names the very file that it is in.
    pub is_circular: bool,
}

/// A name that an import defines.
pub struct Binding {
    pub name: String,
    /// A statement that imports this name alone.
    pub statement: String,
}

/// A comment or a string literal: text in which code is not to be looked for.
pub struct Token {
    pub kind: TokenKind,
    pub range: Range,
}

/// How a [`Token`] may be edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// It may be re-indented, and is kept if a reply leaves it out.
    Comment,
    /// A string whose indentation means nothing, so it may be re-indented.
    Docstring,
    /// Every byte of it counts.
    String,
}

/// Why a text does not parse.
pub struct ParseError {
    pub offset: usize,
    pub message: String,
}

/// One occurrence of an identifier.
pub struct Name {
    pub range: Range,
    pub usage: Usage,
}

/// What an occurrence of an identifier does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// It defines a variable or a parameter.
    Binding,
    /// It refers to something in scope.
    Reference,
    /// It refers to a member of the enclosing type, as in `self.total`.
    OwnMember,
    /// It refers to a member of anything else.
    Member,
}

/// Whether `inner` lies within `outer`.
pub(crate) fn encloses(outer: &Range, inner: &Range) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
