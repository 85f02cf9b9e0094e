//! `deepreef completions`.

use std::process::Command;

use crate::support::*;

/// Calls the function that the script registers, as bash does for a Tab after the last word.
const TAB: &str = r#"source "$0"
[[ $(complete -p deepreef) =~ -F\ ([^ ]+) ]] && completer=${BASH_REMATCH[1]}
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
"$completer" deepreef "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
echo "${COMPREPLY[*]}""#;

#[test]
fn bash_completes_commands_flags_and_values() {
    let lab = Lab::new();
    lab.file("script", lab.deepreef(&["completions", "bash"]).ok().stdout);
    let cases = [
        ("tr", "trust"),
        ("session fo", "fork"),
        ("acp --superv", "--supervisor"),
        ("run --mode a", "ask auto"),
    ];
    for (typed, offered) in cases {
        let mut bash = Command::new("bash");
        bash.args(["-c", TAB]).arg(lab.work.join("script")).arg("deepreef").args(typed.split(' '));
        let output = bash.output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), offered, "{output:?}");
    }
}

#[test]
fn other_shells_and_the_man_page_name_the_flags() {
    let lab = Lab::new();
    for target in ["zsh", "fish", "--man"] {
        assert_has(&lab.deepreef(&["completions", target]).ok().stdout, "supervisor");
    }
    assert_has(&lab.deepreef(&["completions", "--man"]).stdout, ".TH deepreef 1");
    assert_has(&lab.deepreef(&["completions", "csh"]).exits(2).stderr, "bash");
    lab.deepreef(&["completions"]).exits(2);
    lab.run(lab.command(&["completions", "bash"]).env("HOME", "/dev/null")).ok();
}
