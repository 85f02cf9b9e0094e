//! Finds the tasks that the command line means.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::files::{self, File, Files};
use crate::scratch::Scratch;
use crate::task::{MANIFEST, Task};
use crate::{EvalArgs, EvalError, polyglot, report};

const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/tasks.rs"));

pub(crate) fn load(args: &EvalArgs) -> Result<Vec<Task>, EvalError> {
    let is_wanted =
        |name: &str| args.only.is_empty() || args.only.iter().any(|start| name.starts_with(start));
    let tasks = match &args.folder {
        Some(folder) => in_folder(folder, is_wanted)?,
        None => built_in(is_wanted)?,
    };
    let is_unused = |start: &&String| !tasks.iter().any(|task| task.name.starts_with(*start));
    if let Some(start) = args.only.iter().find(is_unused) {
        return Err(EvalError::usage(format!("no task's name starts with `{start}`")));
    }
    if let Some(task) = tasks.iter().find(|task| task.needs_network && !args.check_network) {
        return Err(EvalError::usage(format!(
            "the check of {} downloads packages: pass --check-network, or choose tasks with --only",
            task.name
        )));
    }
    Ok(tasks)
}

/// The tasks whose needs this machine meets. Leaving out one that the user chose is an error.
pub(crate) async fn runnable<'a>(
    tasks: &'a [Task],
    args: &EvalArgs,
    probe: &Scratch<'_>,
) -> Result<Vec<&'a Task>, EvalError> {
    let mut kept: Vec<_> = tasks.iter().collect();
    for need in tasks.iter().flat_map(|task| &task.needs).collect::<BTreeSet<_>>() {
        let needing = kept.iter().filter(|task| task.needs.contains(need));
        let names: Vec<_> = needing.map(|task| task.name.as_str()).collect();
        let Some(first) = names.first() else { continue };
        if probe.meets(need).await? {
            continue;
        }
        if args.chooses_tasks() || names.len() == kept.len() {
            return Err(EvalError::usage(format!(
                "{first} needs `{need}`, which the jail cannot find: install it, or choose tasks with --only"
            )));
        }
        report::note(&format!(
            "Left out, since the jail cannot find `{need}`: {}.",
            names.join(", ")
        ));
        kept.retain(|task| !task.needs.contains(need));
    }
    Ok(kept)
}

fn built_in(is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Task>, EvalError> {
    let file = |bytes: &[u8]| File { bytes: bytes.to_vec(), is_executable: false };
    let all: Files = BUILT_IN.iter().map(|(path, bytes)| (path.into(), file(bytes))).collect();
    let names: BTreeSet<_> =
        BUILT_IN.iter().filter_map(|(path, _)| path.split('/').next()).collect();
    let parse = |name: &str| Task::parse(name.to_owned(), &files::under(&all, name));
    let tasks: Result<_, _> = names.into_iter().filter(|name| is_wanted(name)).map(parse).collect();
    tasks.map_err(EvalError::Usage)
}

fn in_folder(given: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Task>, EvalError> {
    let root = given.canonicalize().map_err(|error| EvalError::unusable(given, error))?;
    let mut folders =
        if root.join(MANIFEST).exists() { vec![root.clone()] } else { inside(&root)? };
    folders.retain(|folder| folder.join(MANIFEST).exists());
    let mut found: Vec<_> = folders.into_iter().map(|path| (name(&path), path, None)).collect();
    for track in &polyglot::TRACKS {
        let exercises = track.exercises(&root);
        if exercises.is_dir() {
            let describe = |path: PathBuf| (track.task_name(&name(&path)), path, Some(track));
            found.extend(inside(&exercises)?.into_iter().map(describe));
        }
    }
    if found.is_empty() {
        let why = format!("it holds no folder with a {MANIFEST}, and no polyglot benchmark");
        return Err(EvalError::unusable(given, why));
    }

    let mut tasks = Vec::new();
    for (name, folder, track) in found.into_iter().filter(|(name, ..)| is_wanted(name)) {
        if !folder.canonicalize().is_ok_and(|real| real == folder) {
            return Err(EvalError::unusable(&folder, "a task may not lie behind a link"));
        }
        let all = files::read(&folder)?;
        let (task, manifest) = match track {
            Some(track) => (track.parse(name, &all), polyglot::MANIFEST),
            None => (Task::parse(name, &all), MANIFEST),
        };
        let task = task.map_err(|why| EvalError::unusable(&folder, why))?;
        tasks.push(Task { origin: Some(folder.join(manifest)), ..task });
    }
    Ok(tasks)
}

/// The folders in `folder`, in order.
fn inside(folder: &Path) -> Result<Vec<PathBuf>, EvalError> {
    let listed = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut paths = listed.map_err(|error| EvalError::unusable(folder, error))?;
    paths.retain(|path| path.is_dir());
    paths.sort();
    Ok(paths)
}

fn name(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
