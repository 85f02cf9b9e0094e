//! The tools and the command. Only this module calls the host.

use deepreef_sdk::content::{Catalog, Content, Reply};
use deepreef_sdk::workspace::{self, Change, Creation, Digest, Replacement};
use deepreef_sdk::{Failure, FailureKind, Result, tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::notebook::{Kind, Notebook};
use crate::text::Text;
use crate::view;

const MAX_MIB: u64 = 64;

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    path: String,
    /// First cell, from 1
    cell: Option<usize>,
    /// Start within a long cell
    line: Option<usize>,
}

/// Read the cells of a Jupyter notebook, with their outputs in brief.
#[tool(read_only)]
pub fn notebook_read(Read { path, cell, line }: Read) -> Result<String> {
    let (bytes, digest) = load(&path)?;
    let from_one = |number: Option<usize>| number.unwrap_or(1).max(1);
    let page = view::page(&Notebook::parse(&Text::new(&bytes)?)?, from_one(cell), from_one(line))?;
    workspace::mark_seen(&path, &digest)?;
    Ok(page)
}

#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    path: String,
    action: Action,
    /// From 1. An added cell gets this number, or goes last without one
    cell: Option<usize>,
    /// The cell's whole new text
    source: Option<String>,
    cell_type: Option<Kind>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Add,
    Change,
    Delete,
}

/// Add, change or delete one cell of a Jupyter notebook that you have read. Nothing is run.
#[tool]
pub fn notebook_edit(edit: Edit) -> Result<String> {
    let path = edit.path.clone();
    let may_create = edit.action == Action::Add && path.ends_with(".ipynb");
    let (change, report) = match load(&path) {
        Ok((bytes, expected)) => {
            check_seen(&path, &expected)?;
            let (text, report) = edit.apply(&Notebook::parse(&Text::new(&bytes)?)?)?;
            (Change::Replace(Replacement { path, expected, contents: text.into() }), report)
        }
        Err(failure) if failure.kind == FailureKind::NotFound && may_create => {
            let (text, report) = edit.apply(&Notebook::parse(&Text::new(&[])?)?)?;
            let report = format!("Created {path}. {report}");
            (Change::Create(Creation { path, contents: text.into() }), report)
        }
        Err(failure) => return Err(failure),
    };
    workspace::apply(&[change])?;
    Ok(report)
}

impl Edit {
    /// The notebook's new text, and what to tell the model.
    fn apply(&self, notebook: &Notebook) -> Result<(String, String)> {
        let (source, count) = (self.source.as_deref(), notebook.cells.len());
        let named = || self.cell.ok_or_else(|| missing("cell"));
        match self.action {
            Action::Add => {
                let (number, kind) =
                    (self.cell.unwrap_or(count + 1), self.cell_type.unwrap_or(Kind::Code));
                let text = notebook.add(number, kind, source.ok_or_else(|| missing("source"))?)?;
                let later = if number <= count { " Later cells' numbers rose by 1." } else { "" };
                Ok((text, format!("Added {} cell {number}.{later}", kind.name())))
            }
            Action::Change => {
                let number = named()?;
                let old = notebook.cell(number)?;
                let source = source.or(self.cell_type.map(|_| &*old.source));
                let source = source.ok_or_else(|| missing("source"))?;
                let text = notebook.change(number, self.cell_type.unwrap_or(old.kind), source)?;
                let outputs =
                    if old.outputs().is_empty() { "" } else { " Its outputs were cleared." };
                let title = view::title(&old.source);
                Ok((text, format!("Changed cell {number}, which began `{title}`.{outputs}")))
            }
            Action::Delete => {
                let number = named()?;
                let title = view::title(&notebook.cell(number)?.source);
                let later = if number < count { " Later cells' numbers fell by 1." } else { "" };
                let report = format!("Deleted cell {number}, which began `{title}`.{later}");
                Ok((notebook.delete(number)?, report))
            }
        }
    }
}

pub struct Command;

impl Content for Command {
    fn describe() -> Result<Catalog> {
        Ok(Catalog::of_commands(&[("notebook", "Show the outline of a Jupyter notebook: PATH")]))
    }

    fn run_command(_name: &str, path: &str) -> Result<Reply> {
        if path.is_empty() {
            return Err(FailureKind::InvalidArguments.because("Usage: /notebook PATH"));
        }
        let (bytes, _) = load(path)?;
        Ok(Reply::Text(view::outline(&Notebook::parse(&Text::new(&bytes)?)?)))
    }
}

fn load(path: &str) -> Result<(Vec<u8>, Digest)> {
    let file = workspace::open(path)?;
    if file.size() > MAX_MIB << 20 {
        return Err(FailureKind::TooLarge.because(format!("{path} is over {MAX_MIB} MiB.")));
    }
    let mut bytes = Vec::with_capacity(file.size() as usize);
    loop {
        match file.read(1 << 20)?.as_slice() {
            [] => return Ok((bytes, file.digest()?)),
            chunk => bytes.extend_from_slice(chunk),
        }
    }
}

/// A cell's number means something only in the version that the model saw.
fn check_seen(path: &str, current: &Digest) -> Result<()> {
    let why = match workspace::last_seen(path)? {
        Some(seen) if seen == *current => return Ok(()),
        Some(_) => "has changed since you read it",
        None => "has not been read",
    };
    Err(FailureKind::Conflict.because(format!("{path} {why}. Use notebook_read, then try again.")))
}

fn missing(argument: &str) -> Failure {
    FailureKind::InvalidArguments.because(format!("This action needs `{argument}`."))
}
