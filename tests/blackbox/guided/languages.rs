//! Each kind of task, in each language.

use std::path::Path;

use super::*;

#[test]
fn a_python_stub_is_filled_in_with_its_import() {
    let lab = guided_by_config();
    lab.file("shapes.py", "\"\"\"Shapes.\"\"\"\n\n\ndef side(area):\n    \"\"\"Of a square.\"\"\"\n    raise NotImplementedError\n");
    lab.file("test_shapes.py", "import unittest\nfrom shapes import side\n\nclass T(unittest.TestCase):\n    def test_side(self):\n        self.assertEqual(side(9), 3)\n");
    run(
        &lab,
        "Implement side",
        [code("import math\nimport os\n\ndef side(area):\n    return math.sqrt(area)")],
    )
    .ok();
    let text = lab.text("shapes.py");
    assert!(
        text.contains("import math\n")
            && text.contains("Of a square.")
            && !text.contains("import os"),
        "{text}"
    );
}

#[test]
fn a_test_that_needs_a_new_method_and_a_new_function_in_another_file_gets_both() {
    let lab = guided_by_config();
    lab.file("cart.py", "class Cart:\n    def __init__(self):\n        self.prices = [1, 2]\n");
    lab.file("money.py", "def cents(amount):\n    return amount * 100\n");
    let test = "import unittest\nfrom cart import Cart\nfrom money import euros\n\nclass T(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(euros(Cart().total()), '3 EUR')\n";
    lab.file("test_cart.py", test);
    let script = [
        code("def euros(amount):\n    return f'{amount} EUR'"),
        code("def total(self):\n    return sum(self.prices)"),
    ];

    assert_eq!(run(&lab, "Make the tests pass", script).ok().ending()["outcome"], "verified");
    assert_has(&lab.text("cart.py"), "\n    def total(self):\n        return sum(self.prices)\n");
    assert_has(&lab.text("money.py"), "def euros");
}

#[test]
fn a_function_that_the_request_asks_for_is_added_with_no_tests_or_beside_ones_that_failed_before() {
    for has_tests in [false, true] {
        let lab = guided_by_config();
        let lab = if has_tests { lab.calc() } else { lab.file("calc.py", CALC) };
        let added =
            run(lab, "Add a function half(a) to calc.py", [code("def half(a):\n    return a / 2")])
                .ok();
        assert_eq!(lab.text("calc.py"), format!("{CALC}\n\ndef half(a):\n    return a / 2\n"));
        assert_eq!(added.ending()["outcome"], "unchecked");
    }
}

#[test]
fn a_change_that_the_host_cannot_locate_goes_to_the_tool_loop() {
    let lab = guided_by_config();
    run(lab.calc(), "Create a README", [write("README.md", "Calc\n")]).ok();
    assert_eq!((lab.text("README.md"), lab.text("calc.py")), ("Calc\n".into(), CALC.into()));

    let talked = run(&lab, "Create a LICENSE", [say("I have created it.")]).exits(1);
    assert_eq!(talked.ending()["reason"], "the model gave no change that could be used");
}

#[test]
fn a_syntax_error_is_mended_by_its_lines() {
    let lab = guided_by_config();
    lab.calc().file("calc.py", mended().replace("double(a):", "double(a)"));
    run(&lab, FIX, [code("def double(a):\n    return a * 2")]).ok();
    assert_eq!(lab.text("calc.py"), mended());
}

#[test]
fn a_javascript_method_is_placed_in_its_class_and_checked_by_npm() {
    let lab = guided_by_config();
    let old = "export class Stack {\n  items = []\n\n  /** The newest. */\n  top() {\n    return this.items[0]\n  }\n}\n";
    lab.file("package.json", r#"{ "type": "module", "scripts": { "test": "node --test" } }"#)
        .file("src/stack.js", old);
    let test = "import test from 'node:test'\nimport assert from 'node:assert'\nimport { Stack } from '../src/stack.js'\n\ntest('top', () => {\n  const stack = new Stack()\n  stack.items.push(1, 2)\n  assert.equal(stack.top(), 2)\n})\n";
    lab.file("test/stack.test.js", test);

    let fixed = run(&lab, FIX, [code("top() {\n  return this.items.at(-1)\n}")]).ok();

    assert_eq!(lab.text("src/stack.js"), old.replace("[0]", ".at(-1)"));
    assert_eq!(fixed.ending()["receipt"]["checks"][0]["command"], "npm test");
}

#[test]
fn a_function_that_is_imported_and_not_exported_is_mended_where_it_is_defined() {
    let lab = guided_by_config();
    lab.file("package.json", r#"{ "type": "module" }"#)
        .file("one.js", "// The first.\nfunction one() {\n  return 1\n}\n");
    lab.file("one.test.js", "import test from 'node:test'\nimport { one } from './one.js'\n\ntest('one', () => { one() })\n");
    run(&lab, "Fix the build", [code("export function one() {\n  return 1\n}")]).ok();
    assert_eq!(lab.text("one.js"), "// The first.\nexport function one() {\n  return 1\n}\n");
}

#[test]
fn a_typescript_stub_keeps_its_export() {
    let lab = guided_by_config();
    lab.file("src/clock.ts", "/** Two digits. */\nexport function pad(n: number): string {\n  throw new Error('todo')\n}\n");
    let body = "  return String(n).padStart(2, '0')";
    run(
        &lab,
        "Implement `pad`",
        [code(&format!("function pad(n: number): string {{\n{body}\n}}"))],
    )
    .ok();
    let expected =
        format!("/** Two digits. */\nexport function pad(n: number): string {{\n{body}\n}}\n");
    assert_eq!(lab.text("src/clock.ts"), expected);
}

#[test]
fn a_rust_build_is_mended_and_then_its_inline_test() {
    let lab = guided_by_config();
    let old = "/// The sum.\npub fn add(a: u32, b: u32) -> u32 {\n    a + b;\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(super::add(2, 3), 5);\n    }\n}\n";
    lab.file("Cargo.toml", "[package]\nname = 'sums'\nedition = '2021'\n")
        .file(".gitignore", "target\nCargo.lock\n")
        .file("src/lib.rs", old);
    let body = |expression: &str| {
        code(&format!("fn add(a: u32, b: u32) -> u32 {{\n    {expression}\n}}\n\nfn main() {{}}"))
    };
    lab.server.script("worker", [body("a * b"), body("a + b")]);
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let mut command = lab.command(&[&AUTO[..], &["--json", "Fix the build"]].concat());

    let fixed = lab.run(command.env("PATH", format!("{toolchain}:/usr/bin:/bin"))).ok();

    assert_has(fixed.requests[0].last(), "mismatched types");
    assert_eq!(lab.text("src/lib.rs"), old.replace("a + b;", "a + b"));
}

#[test]
fn a_language_with_no_parser_is_mended_by_blocks_of_lines() {
    let lab = guided_by_config();
    let old = "int twice(int a) {\n    return 2 * a;\n}\n\nint add(int a, int b) {\n    return a - b;\n}\n";
    lab.file("sums.c", old).file(".gitignore", "run\n");
    lab.file("test_sums.c", "#include <assert.h>\nint add(int, int);\n\nint main(void) {\n    assert(add(2, 3) == 5);\n}\n");
    lab.file("Makefile", "test:\n\tcc -o run sums.c test_sums.c && ./run\n");

    let fixed = run(&lab, FIX, [code(&old.replace("a - b", "a + b").replace("2 * a", "a"))]).ok();

    assert_eq!(lab.text("sums.c"), old.replace("a - b", "a + b"));
    assert_eq!(fixed.ending()["receipt"]["checks"][0]["command"], "make test");
}

#[test]
fn a_strangers_plugin_adds_a_language_and_a_test_runner() {
    let lab = guided_by_config();
    lab.file("../p.wasm", crate::plugins::build("language", "wasm32-wasip2"));
    assert_has(&lab.deepreef(&["plugin", "install", "--yes", "../p.wasm"]).ok().stdout, ".pairs");
    lab.file("colours.pairs", "sky = green\ngrass = green\n").file("expected.txt", "sky = blue\n");

    let fixed = run(&lab, FIX, [code("grass = red\nsky = blue")]).ok();

    assert_eq!(lab.text("colours.pairs"), "sky = blue\ngrass = green\n");
    assert_eq!(fixed.events_of("focus_changed")[0]["focus"]["name"], "sky");
}
