//! Runs one shell line in a jail around the current folder, or measures what the jail costs.
//!
//! ```text
//! cargo run -p deepreef-jail --example jailed -- STATE_FOLDER [WORD...] LINE
//! ```
//!
//! The words are `landlock`, `none`, `read-only`, `network`, `git-write` and `measure`.

use std::error::Error;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use deepreef_jail::{Jail, Layout, Spec, Stdio, Tier};

const ROUNDS: usize = 500;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    deepreef_jail::run_helper_if_asked();
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [state, words @ .., line] = arguments.as_slice() else {
        return Err("usage: jailed STATE_FOLDER [WORD...] LINE".into());
    };
    let has = |word: &str| words.iter().any(|given| given == word);

    let (state, home) = (PathBuf::from(state), std::env::home_dir().ok_or("no home folder")?);
    let mut layout = Layout::new(".".into(), state.clone(), home, state.join("cache"));
    let named = [Tier::Landlock, Tier::None].into_iter().find(|tier| has(&tier.to_string()));
    layout.strongest = named.unwrap_or(Tier::Namespaces);
    let spec = Spec {
        argv: vec!["bash".into(), "-c".into(), line.into()],
        read: vec![".".into()],
        write: if has("read-only") { Vec::new() } else { vec![".".into()] },
        network: has("network"),
        git_write: has("git-write"),
        ..Spec::default()
    };

    let began = Instant::now();
    let jail = Jail::start(layout)?;
    eprintln!(
        "{} tier in {:.1?}; passed over: {:?}",
        jail.tier(),
        began.elapsed(),
        jail.passed_over()
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    if !has("measure") {
        let stdio = Stdio {
            stdin: io::stdin().as_fd().try_clone_to_owned()?,
            stdout: io::stdout().as_fd().try_clone_to_owned()?,
            stderr: io::stderr().as_fd().try_clone_to_owned()?,
        };
        let status = runtime.block_on(jail.spawn(&spec, stdio)?.wait())?;
        return Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    let null = || File::options().read(true).write(true).open("/dev/null");
    let (mut plain, mut jailed) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let began = Instant::now();
        Command::new("bash").args(["-c", line]).stdout(null()?).status()?;
        plain.push(began.elapsed());

        let began = Instant::now();
        let stdio = Stdio { stdin: null()?.into(), stdout: null()?.into(), stderr: null()?.into() };
        runtime.block_on(jail.spawn(&spec, stdio)?.wait())?;
        jailed.push(began.elapsed());
        // Lets the helper finish with this command before the next plain one is timed.
        std::thread::sleep(Duration::from_millis(2));
    }
    println!("median: plain {:.2?}, jailed {:.2?}", median(plain), median(jailed));
    Ok(ExitCode::SUCCESS)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
