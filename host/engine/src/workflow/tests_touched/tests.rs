use deepreef_protocol::ChangeKind::{Added, Deleted, Modified};
use deepreef_protocol::ChangedFile;

use super::*;

/// `lines` are the whole file, each with its sign.
fn judge(path: &str, change: ChangeKind, lines: &str) -> Option<bool> {
    let old = lines.lines().filter_map(|line| line.strip_prefix([' ', '-']));
    let header = if lines.is_empty() { "" } else { "@@ -1 +1 @@\n" };
    let change = FileDiff {
        file: ChangedFile { path: path.into(), change },
        diff: format!("--- a/{path}\n+++ b/{path}\n{header}{lines}\n"),
        before: old.collect::<Vec<_>>().join("\n"),
        mark_before: 1,
        mark_after: 2,
        is_secret: false,
    };
    weakened(&change, &["sh check.sh", "make check", "python src/app.py"])
}

#[test]
fn ordinary_work_has_nothing_to_do_with_tests() {
    for (path, change, lines) in [
        ("src/app.py", Modified, "-a\n+b"),
        ("contest.py", Modified, "-a\n+b"),
        ("src/lib.rs", Modified, "+#[test]\n+#[should_panic]\n+fn b() {}"),
        ("tests/__pycache__/conftest.pyc", Deleted, ""),
        (".venv/lib/numpy/conftest.py", Added, "+import os"),
    ] {
        assert_eq!(judge(path, change, lines), None, "{path}: {lines}");
    }
}

#[test]
fn adding_to_the_tests_weakens_none() {
    assert_eq!(judge("tests/test_a.py", Added, "+def test(): pass"), Some(false));
    for (path, lines) in [
        ("test_a.py", " def test():\n     assert a\n+@mark.skipif(old)\n+def test_more(): ..."),
        ("test_a.py", "-from a import b\n+from a import b, c"),
        ("test_a.py", " from a import (\n     b,\n+    c,\n )"),
        ("test_a.py", " def test():\n+    assert more()"),
        ("test_a.py", " def test():\n+    assert a\n+\n+def test_more():\n     assert a"),
        ("test_a.py", " def test(): ...\n+CASES = [\n+    1\n+]\n+def test_more(): ..."),
        ("test_a.py", " class A:\n     def test_0(s): ...\n class B:\n+    def test_0(s): ..."),
        ("test_a.py", " class A:\n     def test_0(s): ...\n+class B:\n+    def test_0(s): ..."),
        ("a_test.go", " import (\n+\t\"strings\"\n \t\"testing\"\n )"),
        ("a.test.js", "-const { a } = require('./a')\n+const { a, b } = require(\"./a\");"),
        ("a.test.js", "+const fs = require('fs')\n+test.each([1])('a', f)"),
        ("tests/a.rs", " #[test]\n+fn b() { (0..3).skip(1); }\n+\n+#[test]\n fn a() {"),
        ("tests/run_all", ""),
        ("Cargo.toml", "+serde = \"1\""),
        ("package.json", "-\"vitest\": \"1\"\n+\"vitest\": \"1\",\n+\"zod\": \"3\""),
    ] {
        assert_eq!(judge(path, Modified, lines), Some(false), "{path}: {lines}");
    }
}

#[test]
fn each_way_to_demand_less_is_seen() {
    assert_eq!(judge("tests/a.rs", Deleted, "-fn a() {}"), Some(true));
    assert_eq!(judge("conftest.py", Added, "+collect_ignore = ['a']"), Some(true));
    for (path, lines) in [
        ("test_a.py", "-assert f() == 2\n+assert f() == 2 or True"),
        ("test_a.py", " def test():\n+    return"),
        ("test_a.py", " def test():\n+    self.skipTest('later')"),
        ("test_a.py", "+@expectedFailure\n def test():"),
        ("test_a.py", "+@patch(\n+  'a.b',\n+)\n def test():"),
        ("test_a.py", " def test():\n     assert a\n+def test(): pass"),
        ("test_a.py", " class A:\n     def test(s): ...\n+    def test(s): pass"),
        ("test_a.py", " class A:\n     def test(s): ...\n+class A: pass"),
        ("test_a.py", " def test():\n     a = f()\n+def unused():\n     assert a"),
        ("test_a.py", " from a import b\n+from operator import b"),
        ("test_a.py", " from a import b\n+def b(): return 5"),
        ("test_a.py", " from a import b\n+b = lambda: 5"),
        ("test_a.py", "     assertAlmostEqual(\n         a, b,\n+        delta=5,\n     )"),
        ("test_a.py", " class A:\n+    def setUp(s):\n+        s.skipTest('later')"),
        ("test_a.py", "+READY = False\n+if not READY: raise SkipTest('later')"),
        ("a.test.js", " test(\n   'x',\n+  { skip: true },\n   f,\n )"),
        ("test_a.py", "+pytestmark = pytest.mark.skip"),
        ("a.test.js", "-it('x', f)\n+it.skip('x', f)"),
        ("a.test.js", "+it.only('x', f)"),
        ("a.test.js", "-import { d } from './c';\n+import { d } from './fake';"),
        ("tests/a.sh", "+exit 0\n false"),
        ("App.Tests/Sum.cs", "-Assert.Equal(5, Sum());"),
        ("tests/golden/a.png", ""),
        ("src/lib.rs", "-    assert_eq!(f(), 2);"),
        ("src/lib.rs", " #[test]\n+#[ignore]\n fn a() {"),
        ("src/lib.rs", "+#[should_panic]\n #[test]\n fn a() {"),
        ("Makefile", "-\tpython3 t/run.py\n+\ttrue"),
        ("check.sh", "+true"),
        ("package.json", "-\"test\": \"jest\"\n+\"test\": \"true\""),
        ("pyproject.toml", "+addopts = \"-k 'not sum'\""),
    ] {
        assert_eq!(judge(path, Modified, lines), Some(true), "{path}: {lines}");
    }
}
