//! Calls a language's parser as the host does, for the plugins' tests.

use std::marker::PhantomData;

use deepreef_sdk::Result;
use deepreef_sdk::parser::{Definition, FileOutline, Placement};

use crate::outline::outline;
use crate::place::place;
use crate::{Language, Source};

/// A file in the language `L`. Its definitions are named as `name` or `Owner.name`.
pub struct File<'a, L> {
    path: &'a str,
    text: &'a str,
    language: PhantomData<L>,
}

impl<'a, L: Language> File<'a, L> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self { path, text, language: PhantomData }
    }

    pub fn outline(&self) -> FileOutline {
        outline(&self.parse())
    }

    /// The names of the definitions that `filter` accepts.
    pub fn names(&self, filter: impl Fn(&Definition) -> bool) -> Vec<String> {
        self.outline().definitions.iter().filter(|it| filter(it)).map(full_name).collect()
    }

    /// The text of the last definition called `name`, split where its body starts.
    pub fn header_and_body(&self, name: &str) -> Option<(&'a str, &'a str)> {
        let Definition { span, body, .. } = self.find(name)?;
        let lines = &self.text[span.start as usize..span.end as usize];
        Some(lines.split_at((body - span.start) as usize))
    }

    /// Places `code`, letting it replace the last definition called `name`.
    pub fn replace(&self, name: &str, code: &str) -> Result<String> {
        let replace = Vec::from_iter(self.find(name).map(|it| it.span.start));
        self.place(&Placement { code: code.into(), replace, add: Vec::new(), owner: None })
    }

    /// Places `code`, asking for `name` to be added.
    pub fn add(&self, name: &str, code: &str) -> Result<String> {
        let (owner, name) = name.split_once('.').map_or((None, name), |(a, b)| (Some(a.into()), b));
        self.place(&Placement { code: code.into(), replace: vec![], add: vec![name.into()], owner })
    }

    fn place(&self, placement: &Placement) -> Result<String> {
        Ok(place(&self.parse(), placement)?)
    }

    fn find(&self, name: &str) -> Option<Definition> {
        self.outline().definitions.into_iter().rfind(|it| full_name(it) == name)
    }

    fn parse(&self) -> Source<L> {
        Source::parse(self.path, self.text.to_owned())
    }
}

fn full_name(Definition { name, owner, .. }: &Definition) -> String {
    owner.as_ref().map_or_else(|| name.clone(), |owner| format!("{owner}.{name}"))
}
