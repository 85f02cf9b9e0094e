use super::File;

#[test]
fn lists_definitions_under_if_and_try_but_not_the_main_guard() {
    let text = "A, B = 1, 2\nclass C:\n    x: int\n    def m(self):\n        def inner(): pass\n\
        try:\n    def f(): pass\nexcept E:\n    g = 1\nif __name__ == '__main__':\n    h = 1\n";
    assert_eq!(File::new("a.py", text).names(|_| true), ["A", "B", "C", "C.x", "C.m", "f", "g"]);
}

#[test]
fn a_header_has_the_comments_overloads_and_docstring() {
    let header = "# Why.\n@overload\ndef f(a: int): ...\n@cache\ndef f(a):\n    'Doc.'\n";
    let text = format!("# Licence.\n\n{header}    return a\n");
    assert_eq!(File::new("a.py", &text).header_and_body("f"), Some((header, "    return a\n")));
}

#[test]
fn tests_are_known_by_path_and_base_class() {
    let text = "def f(): pass\nclass T(unittest.TestCase):\n    def m(self): pass\n";
    assert_eq!(File::new("a.py", text).names(|it| it.is_test), ["T", "T.m"]);
    for path in ["test_a.py", "a_test.py", "conftest.py", "x/tests/a.py"] {
        assert_eq!(File::new(path, text).names(|it| it.is_test).len(), 3, "{path}");
    }
}

#[test]
fn a_stub_is_a_function_that_should_have_a_body() {
    let text = "def a():\n    'Doc.'\n    raise NotImplementedError()\ndef b(): return 1\n\
        @abstractmethod\ndef c(): pass\nclass P(Protocol):\n    def d(self): ...\n";
    assert_eq!(File::new("a.py", text).names(|it| it.is_stub), ["a"]);
}

#[test]
fn imports_give_the_files_that_they_may_mean() {
    let text = "import a.b\ndef f():\n    from ..c import d as e\n";
    let imports = File::new("p/q/m.py", text).outline().imports;
    assert_eq!(imports[0].paths, ["a/b.py", "a/b/__init__.py"]);
    assert_eq!(imports[1].paths, ["p/c.py", "p/c/__init__.py", "p/c/d.py"]);
    assert_eq!(imports[1].names, ["d"]);
}

#[test]
fn a_broken_file_has_its_error_and_its_other_definitions() {
    let file = File::new("a.py", "def f():\n    return 1 +\n\ndef g():\n    pass\n");
    assert_eq!(file.outline().errors[0].line, 2);
    assert_eq!(file.names(|_| true), ["f", "g"]);
}
