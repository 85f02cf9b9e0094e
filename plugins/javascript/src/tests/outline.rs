use deepreef_sdk::parser::DefinitionKind;

use super::File;

fn functions(path: &str, text: &str) -> Vec<String> {
    File::new(path, text).names(|it| it.kind == DefinitionKind::Function)
}

#[test]
fn every_way_of_writing_a_function_is_listed() {
    let text = "export const a = x => x;\nconst b = function () {};\nexport default function c() {}
        exports.d = () => 1;\nX.prototype.e = function () {};\nconst n = 1;
        class K { f() {} get g() {} h = () => 1; i = 1 }\nconst o = { j() {}, k: 1 };";
    assert_eq!(functions("a.js", text), ["a", "b", "c", "d", "X.e", "K.f", "K.g", "K.h", "o.j"]);
}

#[test]
fn wrappers_are_looked_into() {
    assert_eq!(functions("a.js", "(function () { function a() {} })();"), ["a"]);
    let umd = "(function (root, make) { make(); })(this, function () { function b() {} });";
    assert_eq!(functions("a.js", umd), ["b"]);
}

#[test]
fn overloads_belong_to_their_implementation() {
    let header = "/** Doc. */\nexport function f(a: string): void;\nexport function f(a) {\n";
    let text = format!("{header}}}\n");
    assert_eq!(File::new("a.ts", &text).header_and_body("f"), Some((header, "}\n")));
}

#[test]
fn tests_are_named_by_their_titles() {
    let text = "describe('a', () => {\n  it('adds', () => {});\n});\ntest.only(`sums`, () => {});";
    for path in ["a.test.js", "a.spec.ts", "test.js", "__tests__/a.js"] {
        assert_eq!(File::new(path, text).names(|it| it.is_test), ["adds", "sums"], "{path}");
    }
    assert!(functions("a.js", text).is_empty());
}

#[test]
fn a_stub_is_empty_or_only_throws() {
    let text = "function a() {}\nfunction b() { throw new Error('todo'); }\nfunction c() { a(); }";
    assert_eq!(File::new("a.js", text).names(|it| it.is_stub), ["a", "b"]);
}

#[test]
fn imports_give_the_files_that_they_may_mean() {
    let text =
        "import { a as b } from './x.js';\nconst { c } = require('..');\nexport * from 'fs';";
    let imports = File::new("src/lib/m.ts", text).outline().imports;
    assert_eq!(imports[0].paths[..2], ["src/lib/x.js", "src/lib/x.ts"]);
    assert_eq!(imports[1].paths[0], "src/index.js");
    assert_eq!([&imports[0].names[0], &imports[1].names[0]], ["a", "c"]);
    assert!(imports[2].paths.is_empty());
}

#[test]
fn an_error_has_its_line() {
    assert_eq!(File::new("a.js", "let a;\nlet = = 1;\n").outline().errors[0].line, 2);
}
