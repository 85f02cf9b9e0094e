//! Go: `go test`.

mod output;

use deepreef_sdk::test_runner::{Selection, Suite};
pub use output::read;

use crate::command::Command;
use crate::name::{SEPARATOR, folder, unnumbered};
use crate::pattern::any_of;
use crate::project::{self, Project, suite};

/// Go is silent until it has built and tested a whole package.
const SILENCE_LIMIT: u32 = 90;
const ALL_PACKAGES: &str = "./...";

pub fn find(project: &Project) -> Vec<Suite> {
    Vec::from_iter(
        project.has("go.mod").then(|| suite(format!("go test {ALL_PACKAGES}"), SILENCE_LIMIT)),
    )
}

pub fn narrow(command: &Command, selection: &Selection) -> Option<Command> {
    let simple = pattern!(r"^go test(?: (?:-v|-race|-short|-(?:count|timeout|tags)=\S+|\.\S*))*$");
    if !simple.is_match(&command.words.join(" ")) {
        return None;
    }
    match selection {
        Selection::Tests(names) => {
            let function = |name| {
                let test = unnumbered(name).rsplit(SEPARATOR).next()?;
                pattern!(r"^((?:Test|Example|Fuzz)\w*)(?:/|$)").group(test)
            };
            let functions: Vec<_> =
                names.iter().map(|name| function(name)).collect::<Option<_>>()?;
            Some(command.clone().with(["-run".to_owned(), format!("^{}$", any_of(functions))]))
        }
        Selection::Files(files) if command.has(ALL_PACKAGES) => {
            let tests = project::list_files(Some("*_test.go"), None).ok()?;
            let mut folders: Vec<_> = files.iter().map(|file| folder(file)).collect();
            folders.retain(|own| tests.iter().any(|test| folder(test) == *own));
            folders.sort_unstable();
            folders.dedup();
            let mut command = command.clone();
            command.words.retain(|word| word != ALL_PACKAGES);
            (!folders.is_empty())
                .then(|| command.with(folders.iter().map(|folder| format!("./{folder}"))))
        }
        Selection::Files(_) => None,
    }
}
