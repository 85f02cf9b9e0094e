//! Prints the figures in docs/undo.md, on a generated tree of 50,000 files.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use deepreef_checkpoint::{History, PrivateCopy, Recorder};
use deepreef_tree::{Change, Digest, Journal, Secrets, Transaction, Tree};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const EDITED: &str = "0/0/0.rs";

fn main() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let state = |name| scratch.path().join(name);
    let tree = generate(&state("work"))?;
    let open = || History::open(&tree, &state("history"), 512 << 20);
    let (history, later, secrets) = (open(), open(), Secrets::new(&tree));
    let command = |history: &History| {
        history.before_command()?;
        Ok(history.after_command()?)
    };

    median("open and begin a run", 1, || Ok(open().begin_run(&Default::default())?))?;
    median("list secrets, first time", 1, || Ok(secrets.list()))?;
    median("list secrets", 300, || Ok(secrets.list()))?;
    median("first command ever", 1, || command(&history))?;
    median("first command of a later session", 1, || command(&later))?;
    median("around a command that changes nothing", 300, || command(&history))?;
    median("make an overlay", 1, || Ok(PrivateCopy::create_overlay(&tree, &state("overlay"))?))?;

    median("replace a file by hand, with two syncs", 300, || replace_by_hand(tree.path()))?;
    median("replace a file in a transaction", 300, || {
        Ok(Journal::acquire(&state("journal"), &tree)?.commit(&edit(&tree)?)?)
    })?;
    median("the same, recorded for undo", 300, || Ok(history.write(&edit(&tree)?)?))?;
    median("make a plain copy", 1, || {
        Ok(PrivateCopy::create_plain(&tree, &state("copy"), &secrets, |_, _| false)?)
    })
}

fn median<T>(what: &str, rounds: usize, work: impl Fn() -> Outcome<T>) -> Outcome {
    let time = |_| {
        let start = Instant::now();
        work().map(|_| start.elapsed())
    };
    let mut times = (0..rounds).map(time).collect::<Outcome<Vec<_>>>()?;
    times.sort();
    println!("{:>10.3} ms  {what}", times[rounds / 2].as_secs_f64() * 1e3);
    Ok(())
}

fn generate(root: &Path) -> Outcome<Tree> {
    for folder in 0..2000 {
        let path = root.join(format!("{}/{}", folder / 40, folder % 40));
        fs::create_dir_all(&path)?;
        for file in 0..25 {
            fs::write(path.join(format!("{file}.rs")), format!("{folder:1000}{file:1000}"))?;
        }
    }
    fs::write(root.join(".gitignore"), "target/\n*.log\n/build\nnode_modules\n*.py[co]\n")?;
    fs::write(root.join(".env"), "")?;
    Ok(Tree::open(root, &[])?)
}

fn edit(tree: &Tree) -> Outcome<Transaction> {
    let expected = Digest::of(&tree.read(EDITED.as_ref(), Tree::MAX_CONTENT)?);
    let contents = [&expected.0[..], &[b'x'; 2000]].concat();
    Ok(Transaction::prepare(
        tree,
        vec![Change::Replace { path: EDITED.into(), expected, contents }],
    )?)
}

fn replace_by_hand(root: &Path) -> Outcome {
    let target = root.join(EDITED);
    let mut file = File::create(target.with_extension("new"))?;
    file.write_all(&[b'x'; 2000])?;
    file.sync_all()?;
    fs::rename(target.with_extension("new"), &target)?;
    Ok(File::open(target.with_file_name(""))?.sync_all()?)
}
