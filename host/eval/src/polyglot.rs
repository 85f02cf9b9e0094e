//! Reads the exercises of Aider's polyglot benchmark as tasks.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::files::{File, Files};
use crate::need::Need;
use crate::task::Task;

pub(crate) const MANIFEST: &str = ".meta/config.json";
const INSTRUCTIONS: [&str; 3] =
    [".docs/introduction.md", ".docs/instructions.md", ".docs/instructions.append.md"];

pub(crate) struct Track {
    language: &'static str,
    needs: &'static [&'static str],
    needs_network: bool,
    /// `$1` is the first test file. Most tracks switch all but one test off, so it undoes that.
    check: &'static str,
}

pub(crate) static TRACKS: [Track; 6] = [
    Track {
        language: "cpp",
        needs: &["cmake", "make", "c++"],
        needs_network: false,
        // Building runs the tests.
        check: "rm -rf build && cmake -B build -DEXERCISM_RUN_ALL_TESTS=1 && cmake --build build",
    },
    Track { language: "go", needs: &["go"], needs_network: false, check: "go test ./..." },
    Track {
        language: "java",
        needs: &["java"],
        needs_network: true,
        check: "find src/test -name '*.java' -exec sed -i.off '/^ *@Disabled/d' {} + \
            && sh gradlew --no-daemon test",
    },
    Track {
        language: "javascript",
        needs: &["npm"],
        needs_network: true,
        check: r#"sed -i.off -E 's/^( *)x(test|it)\(/\1\2(/' "$1" && npm install && npx jest "$1""#,
    },
    Track {
        language: "python",
        needs: &["python3"],
        needs_network: false,
        check: r#"python3 -I -m unittest discover -p "$1""#,
    },
    Track {
        language: "rust",
        needs: &["cargo"],
        needs_network: false,
        check: "cargo test -- --include-ignored",
    },
];

#[derive(Deserialize)]
struct Manifest {
    files: Roles,
}

#[derive(Deserialize)]
struct Roles {
    solution: Vec<PathBuf>,
    test: Vec<PathBuf>,
    example: Vec<PathBuf>,
}

impl Track {
    pub fn exercises(&self, checkout: &Path) -> PathBuf {
        checkout.join(self.language).join("exercises/practice")
    }

    pub fn task_name(&self, exercise: &str) -> String {
        format!("{}/{exercise}", self.language)
    }

    pub fn parse(&self, name: String, all: &Files) -> Result<Task, String> {
        let text = |path: &str| all.get(Path::new(path)).map(File::text);
        let manifest = text(MANIFEST).ok_or(format!("it has no {MANIFEST}"))?;
        let Manifest { files: roles } =
            serde_json::from_str(&manifest).map_err(|error| format!("{MANIFEST}: {error}"))?;
        let first_test = roles.test.first().filter(|test| all.contains_key(*test));
        let first_test = first_test.ok_or("it has no test file")?.to_string_lossy();

        let instructions: Vec<_> = INSTRUCTIONS.into_iter().filter_map(text).collect();
        if instructions.is_empty() {
            return Err("it has no instructions in .docs".to_owned());
        }
        let targets: Vec<_> = roles.solution.iter().map(|path| path.to_string_lossy()).collect();
        let prompt = format!(
            "{}\n# Your task\n\nImplement this in {}. Keep the names that are already there, and \
            add no dependencies. Tests that you cannot see will judge the result.",
            instructions.join("\n"),
            targets.join(", ")
        );

        let without = |is_left_out: &dyn Fn(&PathBuf) -> bool| {
            let kept = all.iter().filter(|(path, _)| !roles.gives_away(path) && !is_left_out(path));
            kept.map(|(path, file)| (path.clone(), file.clone())).collect()
        };
        Task {
            name,
            prompt,
            files: without(&|path| roles.is_test(path)),
            // Build files too, since they decide which tests run.
            hidden: without(&|path| roles.solution.contains(path)),
            solution: roles.solved(all),
            tests: None,
            check: format!("set -- '{}'; {}", first_test.replace('\'', r"'\''"), self.check),
            needs: self.needs.iter().copied().map(Need::any_version).collect(),
            needs_network: self.needs_network || text("Cargo.toml").is_some_and(names_crates),
            origin: None,
        }
        .checked()
    }
}

fn names_crates(manifest: String) -> bool {
    let manifest: toml::Table = manifest.parse().unwrap_or_default();
    let mut tables = manifest.iter().filter(|(key, _)| key.ends_with("dependencies"));
    tables.any(|(_, crates)| crates.as_table().is_some_and(|crates| !crates.is_empty()))
}

impl Roles {
    /// `.meta` holds the example, and `.approaches` and `.articles` discuss solutions.
    fn gives_away(&self, path: &PathBuf) -> bool {
        let is_dotted = |folder: &Path| folder.to_string_lossy().starts_with('.');
        path.parent().is_some_and(is_dotted) || self.example.contains(path)
    }

    /// The manifests leave some test files out.
    fn is_test(&self, path: &PathBuf) -> bool {
        self.test.contains(path)
            || ["tests", "src/test"].iter().any(|folder| path.starts_with(folder))
            || path.to_string_lossy().ends_with("_test.go")
    }

    /// Each example file, in the place of the stub that it completes.
    fn solved(&self, all: &Files) -> Files {
        let place = |example: &PathBuf| {
            let stub = self.solution.iter().find(|stub| stub.extension() == example.extension())?;
            let name = example.file_name()?;
            // Java's are named for their classes, and may be more than the stubs.
            let is_java = example.extension()? == "java";
            let path = if is_java { stub.with_file_name(name) } else { stub.clone() };
            // Only what the exercise really holds may be named, so a path cannot lead elsewhere.
            all.get(stub).and(all.get(example)).map(|file| (path, file.clone()))
        };
        self.example.iter().filter_map(place).collect()
    }
}
