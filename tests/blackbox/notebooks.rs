//! Reading notebooks, and edits that touch no byte outside their cell.

use std::process::Command;

use crate::support::*;

const PATH: &str = "n.ipynb";
const TEXT_CELL: &str = r##"{
   "source": "# Caf\u00e9 \/ 茶",
   "metadata": {"tags": [ 1.50, 1e3 ]},
   "id": "one",
   "cell_type": "markdown"
  }"##;
const CODE_CELL: &str = r#"{
   "cell_type": "code",
   "execution_count": 7,
   "id": "two",
   "metadata": {},
   "outputs": [{"output_type": "stream", "name": "stdout", "text": ["1\n"]}],
   "source": [
    "print(1)"
   ]
  }"#;
const CHANGED_CELL: &str = r#"{
   "cell_type": "code",
   "execution_count": null,
   "id": "two",
   "metadata": {},
   "outputs": [],
   "source": [
    "a = \"é\"\n",
    "a"
   ]
  }"#;
const ADDED_CELL: &str = r#"{
   "cell_type": "raw",
   "metadata": {},
   "source": [
    "new"
   ]
  }"#;

fn notebook(minor: u32, cells: &[&str]) -> String {
    let cells = cells.join(",\n  ");
    format!(
        "{{\n \"nbformat\": 4,\n \"cells\": [\n  {cells}\n ],\n \"metadata\": {{}}, \"nbformat_minor\": {minor}\n}}"
    )
}

fn show() -> Reply {
    call("notebook_read", json!({ "path": PATH }))
}

fn act(action: &str, mut arguments: Value) -> Reply {
    (arguments["path"], arguments["action"]) = (PATH.into(), action.into());
    call("notebook_edit", arguments)
}

fn cells(lab: &Lab) -> Vec<Value> {
    serde_json::from_str::<Value>(&lab.text(PATH)).unwrap()["cells"].as_array().unwrap().clone()
}

#[test]
fn an_edit_changes_its_cell_and_no_other_byte_however_the_file_was_saved() {
    let add = |cell| act("add", json!({ "cell": cell, "source": "new", "cell_type": "raw" }));
    let change = act("change", json!({ "cell": 3, "source": "a = \"é\"\na" }));
    let delete = |cell| act("delete", json!({ "cell": cell }));
    let styles: [fn(String) -> String; 3] = [
        |text| text,
        |text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")),
        |text| {
            text.replace("\n ", "\n\t")
                .replace("\t ", "\t\t")
                .replace("\t ", "\t\t")
                .replace("\t ", "\t\t")
        },
    ];
    for saved in styles {
        let lab = Lab::new();
        lab.file(PATH, saved(notebook(4, &[TEXT_CELL, CODE_CELL])));
        let results = lab.auto([show(), add(1), change.clone(), add(4)]);
        assert_eq!(
            results[0],
            "[cell 1 of 2: markdown]\n# Café / 茶\n[cell 2 of 2: code]\nprint(1)\n[stdout]\n1\n"
        );
        assert_eq!(results[2], "Changed cell 3, which began `print(1)`. Its outputs were cleared.");
        let all = [ADDED_CELL, TEXT_CELL, CHANGED_CELL, ADDED_CELL];
        assert_eq!(lab.text(PATH), saved(notebook(4, &all)));
        lab.auto([show(), delete(4), delete(1)]);
        assert_eq!(lab.text(PATH), saved(notebook(4, &[TEXT_CELL, CHANGED_CELL])));
    }
}

#[test]
fn numbers_and_halves_of_characters_that_json_lacks_are_read_and_kept() {
    const ODD_CELL: &str = r#"{
   "cell_type": "raw",
   "metadata": {"range": [NaN, Infinity, -Infinity], "\udc00": 1},
   "source": ["NaN \" Infinity \ud83d \ude00\ud83d\ud83d\ude00 \\ud83d \\"]
  }"#;
    let output = CODE_CELL.replace(r#"["1\n"]"#, r#"["\ud83d"], "mean": NaN"#);
    let lab = Lab::new();
    let results = lab.file(PATH, notebook(4, &[ODD_CELL, &output])).auto([
        show(),
        act("change", json!({ "cell": 2, "source": "a = \"é\"\na" })),
        act("change", json!({ "cell": 1, "cell_type": "markdown" })),
    ]);
    assert_has(&results[0], "NaN \" Infinity \u{fffd} \u{fffd}\u{fffd}😀 \\ud83d \\\n");
    assert_has(&results[0], "[stdout]\n\u{fffd}\n");
    assert_eq!(lab.text(PATH), notebook(4, &[&ODD_CELL.replace("raw", "markdown"), CHANGED_CELL]));
}

#[test]
fn a_new_notebook_has_ids_and_a_cell_keeps_its_own_through_a_change_of_type() {
    let lab = Lab::new();
    let add = || act("add", json!({ "source": "x" }));
    assert_eq!(lab.auto([add(), add()])[0], "Created n.ipynb. Added code cell 1.");
    let ids =
        Vec::from_iter(cells(&lab).iter().map(|cell| cell["id"].as_str().unwrap().to_owned()));
    assert!(ids[0] != ids[1] && ids[0].len() == 8);

    lab.auto([show(), act("change", json!({ "cell": 2, "cell_type": "markdown" }))]);
    let expected =
        json!({ "cell_type": "markdown", "id": ids[1], "metadata": {}, "source": ["x"] });
    assert_eq!(cells(&lab)[1], expected);
    lab.auto([show(), act("delete", json!({ "cell": 2 })), act("delete", json!({ "cell": 1 }))]);
    assert_has(&lab.text(PATH), "\"cells\": [],");
}

#[test]
fn a_wrong_or_stale_edit_is_refused_and_nothing_is_lost() {
    let (lab, text) = (Lab::new(), notebook(5, &[TEXT_CELL, CODE_CELL]));
    lab.file(PATH, notebook(5, &[CODE_CELL]));
    let (path, saved) = (lab.work.join(PATH), text.clone());
    let delete = || act("delete", json!({ "cell": 1 }));
    let (script, refusals): (Vec<_>, Vec<_>) = [
        (delete(), "has not been read"),
        (show(), "print"),
        (after(move || put(&path, &saved), delete()), "has changed since"),
        (show(), "Café"),
        (act("delete", json!({ "cell": 0 })), "There is no cell 0"),
        (act("add", json!({ "cell": 4, "source": "" })), "There is no cell 4"),
        (act("change", json!({ "cell": 2 })), "needs `source`"),
        (act("change", json!({ "cell": 2, "source": "print(1)" })), "Nothing would change"),
    ]
    .into_iter()
    .unzip();
    for (result, refusal) in lab.auto(script).iter().zip(refusals) {
        assert_has(result, refusal);
    }
    assert_eq!(lab.text(PATH), text);

    for (text, cause) in [
        (&text[..99], "not a valid notebook: EOF"),
        (r#"{"nbformat": 3}"#, "has format 3"),
        (r#"{"nbformat": 4, "cells": [{}]}"#, "in cell 1, `source` is missing"),
    ] {
        assert_has(&lab.file(PATH, text).auto([show()])[0], cause);
    }
}

#[test]
fn reading_is_bounded_and_the_command_gives_an_outline() {
    let outputs = json!([
        { "data": { "image/png": "A".repeat(50_000), "text/plain": ["<Figure>"] } },
        { "name": "stderr", "text": "noise\n".repeat(10_000) },
        { "ename": "KeyError", "evalue": "'a'", "traceback": ["\x1b[0;31mline 2\x1b[0m"] },
    ]);
    let long = String::from_iter((1..=3000).map(|line| format!("line {line:04}\n")));
    let cells = json!([
        { "cell_type": "code", "source": "plot()", "outputs": outputs },
        { "cell_type": "raw", "source": long },
    ]);
    let lab = Lab::new();
    lab.file(PATH, json!({ "nbformat": 4, "cells": cells }).to_string());
    let from = |line| call("notebook_read", json!({ "path": PATH, "cell": 2, "line": line }));
    let results = lab.auto([show(), from(1), from(2400)]);
    assert_has(&results[0], "[output, image/png of 51 KB]\n<Figure>\n[stderr]\nnoise");
    assert_has(&results[0], "[error KeyError: 'a']\nline 2\n[Continue with cell=2.]");
    assert!(results[0].len() < 1500);
    assert_has(&results[1], "line 2399\n[Continue with cell=2, line=2400.]");
    assert!(results[2].starts_with("[cell 2 of 2: raw]\nline 2400\n"));
    assert_eq!(
        lab.deepreef(&["run", "--trust", "/notebook n.ipynb"]).ok().stdout.trim(),
        "1 code     plot()  [outputs: 3]\n  2 raw      line 0001"
    );
}

/// Also asks that an edited notebook is written just as Jupyter would write it, if it was before.
#[test]
#[ignore = "needs a python3 with nbformat, and a folder of notebooks in NOTEBOOKS"]
fn nbformat_accepts_real_notebooks_after_every_kind_of_edit() {
    const LIST: &str = "import nbformat, pathlib, json, os, warnings
warnings.simplefilter('ignore')
for path in pathlib.Path(os.environ['NOTEBOOKS']).rglob('*.ipynb'):
    n = json.loads(path.read_text())
    if n.get('nbformat') == 4 and n.get('cells') and n.get('nbformat_minor', 9) <= 5:
        if not list(nbformat.validator.iter_validate(n)): print(path)";
    const CHECK: &str = "import nbformat, json, sys
def is_canonical(text):
    return json.dumps(json.loads(text), indent=1, sort_keys=True, ensure_ascii=False) == text.strip()
before, after = (open(path).read() for path in sys.argv[1:])
assert not list(nbformat.validator.iter_validate(json.loads(after)))
assert is_canonical(after) or not is_canonical(before)";
    let python = |arguments: &[&str]| {
        let output = Command::new("python3").arg("-c").args(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    let paths = python(&[LIST]);
    assert!(!paths.is_empty());
    for path in paths.lines() {
        let lab = Lab::new();
        let count = cells(lab.file(PATH, std::fs::read(path).unwrap())).len();
        let results = lab.auto([
            show(),
            act("change", json!({ "cell": count, "source": "é\n\"b\"\n" })),
            act("add", json!({ "cell": 1, "source": "a", "cell_type": "markdown" })),
            act("change", json!({ "cell": 1, "cell_type": "code" })),
            act("add", json!({ "source": "" })),
            act("add", json!({ "source": "c" })),
            act("change", json!({ "cell": count + 2, "cell_type": "raw" })),
            act("delete", json!({ "cell": count + 3 })),
        ]);
        let verbs = Vec::from_iter(results.iter().filter_map(|result| result.split(' ').next()));
        assert_eq!(verbs.join(" "), "[cell Changed Added Changed Added Added Changed Deleted");
        python(&[CHECK, path, lab.work.join(PATH).to_str().unwrap()]);
        println!("valid: {path}");
    }
}

#[test]
fn an_empty_file_is_a_notebook_with_no_cells() {
    let lab = Lab::new();
    let results = lab.file(PATH, "").auto([show(), act("add", json!({ "source": "1" }))]);
    assert_eq!(results, ["[The notebook has no cells.]", "Added code cell 1."]);
    assert_eq!(cells(&lab)[0]["source"], json!(["1"]));
}
