//! The ways to run a Python project's tests.

use deepreef_sdk::test_runner::Suite;
use deepreef_sdk::workspace;

use super::is_test_file;
use crate::command::quote;
use crate::name::{file_name, folder};
use crate::project::{self, Project, suite};

const SILENCE_LIMIT: u32 = 10;
/// Django makes a database before its first test.
const DJANGO_SILENCE_LIMIT: u32 = 30;
/// How many test files are read to tell what style the tests have.
const SAMPLE_SIZE: usize = 20;
const SYSTEM_PYTHON: &str = "python3";
const CONFIG_FILES: [&str; 5] =
    ["pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini"];

pub fn has_manifest(project: &Project) -> bool {
    CONFIG_FILES.iter().chain(&["setup.py", "manage.py"]).any(|name| project.has(name))
}

pub fn find(project: &Project) -> Vec<Suite> {
    let tests: Vec<_> = project.files().filter(|path| is_test_file(path)).collect();
    let config = CONFIG_FILES.into_iter().filter(|name| project.has(name)).map(project::read);
    let config: String = config.collect();
    let is_pytest_configured = pattern!(r"(?m)^\[(?:tool[.:])?pytest").is_match(&config);
    if tests.is_empty() && !is_pytest_configured {
        return Vec::new();
    }
    let sample: Vec<_> =
        tests.iter().take(SAMPLE_SIZE).map(|&path| (path, project::read(path))).collect();
    let environment = Environment::of(project);
    let python = environment.python(false);

    let mut commands = Vec::new();
    // pytest takes a script that fails for a build error, and one that passes for no test at all.
    if is_pytest_configured || sample.iter().any(|(_, source)| defines_tests(source)) {
        let arguments = pytest_arguments(&config, if is_pytest_configured { &[] } else { &tests });
        commands.push(format!("{python} -m pytest {arguments}"));
        if environment.interpreter == SYSTEM_PYTHON {
            commands.push(format!("{}pytest {arguments}", environment.import_path(true)));
        }
    }
    let test_cases = sample.iter().filter(|(_, source)| defines_test_case(source));
    let test_cases: Vec<_> = test_cases.map(|&(path, _)| path).collect();
    let is_django = project.has("manage.py");
    if !is_django {
        let arguments = unittest_arguments(project, &test_cases);
        commands.extend(arguments.map(|arguments| format!("{python} -m unittest{arguments}")));
    }
    commands.extend(scripts(&sample, &environment));

    let mut suites: Vec<_> = commands.into_iter().map(|line| suite(line, SILENCE_LIMIT)).collect();
    if is_django {
        // Unless pytest is told of Django's settings, it fails to load the tests.
        let index = if config.contains("DJANGO_SETTINGS_MODULE") { suites.len() } else { 0 };
        suites.insert(index, suite(format!("{python} manage.py test"), DJANGO_SILENCE_LIMIT));
    }
    suites
}

/// How Python is started so that it can import the project.
struct Environment {
    interpreter: String,
    has_source_folder: bool,
}

impl Environment {
    fn of(project: &Project) -> Self {
        const MANAGERS: [(&str, &str); 4] = [
            ("uv.lock", "uv run --no-sync python"),
            ("poetry.lock", "poetry run python"),
            ("pdm.lock", "pdm run python"),
            ("Pipfile.lock", "pipenv run python"),
        ];
        // A virtual environment is ignored by git, and its `python` is a link out of the workspace.
        let is_virtual = |folder: &&str| workspace::stat(&format!("{folder}/pyvenv.cfg")).is_ok();
        let interpreter = match [".venv", "venv", "env", ".env"].into_iter().find(is_virtual) {
            Some(folder) => format!("{folder}/bin/python"),
            None => {
                let manager = MANAGERS.iter().find(|(lock_file, _)| project.has(lock_file));
                manager.map_or(SYSTEM_PYTHON, |(_, interpreter)| interpreter).to_owned()
            }
        };
        // Also where the project is installed, since that may be a copy from before an edit.
        let has_source_folder = !project.has("src/__init__.py")
            && project.files().any(|path| path.starts_with("src/") && path.ends_with(".py"));
        Self { interpreter, has_source_folder }
    }

    fn python(&self, needs_top: bool) -> String {
        format!("{}{}", self.import_path(needs_top), self.interpreter)
    }

    /// `needs_top` is for a program that does not import from the top of the workspace by itself.
    fn import_path(&self, needs_top: bool) -> &'static str {
        match (self.has_source_folder, needs_top) {
            (true, true) => "PYTHONPATH=src:. ",
            (true, false) => "PYTHONPATH=src ",
            (false, true) => "PYTHONPATH=. ",
            (false, false) => "",
        }
    }
}

fn defines_tests(source: &str) -> bool {
    source.contains("def test")
}

fn defines_test_case(source: &str) -> bool {
    defines_tests(source) && (source.contains("TestCase") || source.contains("self.assert"))
}

fn pytest_arguments(config: &str, tests: &[&str]) -> String {
    let mut arguments = vec!["-q --tb=short --continue-on-collection-errors".into()];
    if pattern!(r"\W(?:-[a-z]*x[a-z]*|--exitfirst|--maxfail)\b").is_match(config) {
        arguments.push("--maxfail=0".into());
    }
    // The cache would be written into the workspace, but these options fail without it.
    if !pattern!(r"--(?:[lfn]f|\w+-first|last-failed|cache-clear)\b").is_match(config) {
        arguments.push("-p no:cacheprovider".into());
    }
    let is_collected =
        |path: &&str| file_name(path).starts_with("test_") || path.ends_with("_test.py");
    if !tests.iter().any(is_collected) {
        arguments.extend(tests.iter().filter_map(|path| quote(path)));
    }
    arguments.join(" ")
}

/// What `unittest` needs to discover the shallowest of `tests`, each word with a space before it.
fn unittest_arguments(project: &Project, tests: &[&str]) -> Option<String> {
    let first = tests.first()?;
    // Discovery descends only into packages, so it starts at the last folder that is not one.
    let mut start = folder(first);
    while start != "." && project.has(&format!("{start}/__init__.py")) {
        start = folder(start);
    }
    let start = if start == "." { String::new() } else { format!(" -s {}", quote(start)?) };
    let has_default_name = |path: &&str| file_name(path).starts_with("test");
    let names = if tests.iter().all(has_default_name) { "" } else { " -p '*test*.py'" };
    let is_default = start.is_empty() && names.is_empty();
    Some(if is_default { String::new() } else { format!(" discover{start}{names}") })
}

/// One command that runs each test file that checks something when it is run as a script.
fn scripts(sample: &[(&str, String)], environment: &Environment) -> Option<String> {
    let is_script = |source: &str| {
        if defines_tests(source) {
            !defines_test_case(source)
                && pattern!(r"(?m)^(?:if __name__|test\w*\()").is_match(source)
        } else {
            source.contains("assert") || source.contains("exit(")
        }
    };
    let commands = sample.iter().filter(|(_, source)| is_script(source)).filter_map(|(path, _)| {
        Some(format!("{} {}", environment.python(path.contains('/')), quote(path)?))
    });
    commands.reduce(|all, command| format!("{all} && {command}"))
}
