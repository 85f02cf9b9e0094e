use deepreef_sdk::FailureKind;

use super::File;

const CART: &str = r#""""A cart."""

import os


class Cart(Base):
    # Cached.
    @cache
    def total(self):
        """The sum."""
        # Start empty.
        result = 0  # cents

        for item in self.items:
            result -= item
        return result

    def size(self):
        return len(self.items)


if __name__ == "__main__":
    print(Cart())
"#;

const TOTAL: &str = "def total(self):\n    result = 0\n    for item in self.items:\n        \
    result += item\n    return result\n";

fn cart() -> File<'static> {
    File::new("shop/cart.py", CART)
}

fn replace_f(text: &str, code: &str) -> String {
    File::new("a.py", text).replace("f", code).unwrap()
}

#[test]
fn only_the_changed_line_changes_however_the_method_is_given() {
    let indented = format!("    {}", TOTAL.replace('\n', "\n    "));
    let replies = [
        TOTAL.to_owned(),
        indented.clone(),
        indented.trim_start().to_owned(),
        format!("@cache\n{indented}"),
        format!("import sys\n\n{indented}\nresult = Cart().total()\nprint(result)\n"),
        format!("class Cart:\n    ...\n{indented}\n    def size(self):\n        return 0\n"),
        TOTAL.replace("    ", "\t"),
        TOTAL.replace("(self):", "(self):  \n\n    '''Rewritten.'''"),
        CART.replace("-=", "+="),
    ];
    for reply in replies {
        assert_eq!(
            cart().replace("Cart.total", &reply).unwrap(),
            CART.replace("-=", "+="),
            "{reply}"
        );
    }
}

#[test]
fn a_class_keeps_its_bases_and_the_members_left_out() {
    let reply = "class Cart:\n  def total(self): ...\n  def size(self):\n    return 0\n  \
        def __len__(self):\n    return 1\n";
    let expected = CART.replace("len(self.items)", "0\n\n    def __len__(self):\n        return 1");
    assert_eq!(cart().replace("Cart", reply).unwrap(), expected);
}

#[test]
fn helpers_and_imports_come_only_if_used() {
    let reply = "import os, math, sys\nfrom shop.cart import Other\nRATE = 2\nUNUSED = 3\n\
        def scale(n):\n    return math.ceil(n * RATE)\n\
        def size(self):\n    return scale(self.count(os, Other))\n\
        def count(self, *a):\n    return 1\n";
    let expected = CART
        .replace("import os\n", "import os\nimport math\n")
        .replace("class", "RATE = 2\n\n\ndef scale(n):\n    return math.ceil(n * RATE)\n\n\nclass")
        .replace(
            "len(self.items)",
            "scale(self.count(os, Other))\n\n    def count(self, *a):\n        return 1",
        );
    assert_eq!(cart().replace("Cart.size", reply).unwrap(), expected);
}

#[test]
fn a_first_import_follows_the_shebang() {
    let placed = replace_f("#!/bin/python\ndef f(): pass\n", "import re\ndef f(): return re");
    assert_eq!(placed, "#!/bin/python\n\nimport re\ndef f(): return re\n");
}

#[test]
fn strings_keep_their_indentation() {
    let file = File::new("a.py", "class A:\n\tdef f(self):\n\t\treturn 1\n");
    let placed = file.replace("A.f", "def f(self):\n    return f'''a\n    {1}\n'''\n").unwrap();
    assert_eq!(placed, "class A:\n\tdef f(self):\n\t\treturn f'''a\n    {1}\n'''\n");
}

#[test]
fn a_one_line_reply_keeps_the_docstring() {
    let placed = replace_f("def f():\n  'Doc.'\n  pass\n", "def f(): return 1");
    assert_eq!(placed, "def f():\n  'Doc.'\n  return 1\n");
}

#[test]
fn lines_elided_by_a_comment_stay() {
    let text = "def f():\n    a()\n    b()\n    c()\n    return 1\n";
    let placed = replace_f(text, "def f():\n    a()\n    # ... as before\n    c()\n    return 2\n");
    assert_eq!(placed, text.replace('1', "2"));
}

#[test]
fn a_setter_is_told_from_its_getter() {
    let text = "class A:\n    @property\n    def x(self):\n        return 1\n    \
        @x.setter\n    def x(self, v):\n        self.v = 1\n";
    let placed = File::new("a.py", text).replace("A.x", &text.replace('1', "2")).unwrap();
    assert_eq!(placed, text.replace("= 1", "= 2"));
}

#[test]
fn an_added_function_precedes_the_main_guard_and_joins_all() {
    let placed = cart().add("g", "def g():\n  return 1").unwrap();
    assert_eq!(placed, CART.replace("if __name__", "def g():\n    return 1\n\n\nif __name__"));
    let placed = File::new("a.py", "__all__ = ['f']\n").add("g", "def g(): pass").unwrap();
    assert_eq!(placed, "__all__ = ['f', 'g']\n\n\ndef g(): pass\n");
}

#[test]
fn an_empty_file_gets_the_definition_and_its_imports() {
    let code = "import re\n\n\ndef g():\n    return re\n";
    assert_eq!(File::new("a.py", "").add("g", &format!("{code}print(g())")).unwrap(), code);
}

#[test]
fn refuses_broken_code_other_code_and_tests() {
    let kind = |code| cart().replace("Cart.size", code).unwrap_err().kind;
    assert_eq!(kind("def size(self):\n    return (1"), FailureKind::InvalidArguments);
    assert_eq!(kind("def other(): pass"), FailureKind::NotFound);
    let test = File::new("test_a.py", "def f(): assert 0\n").replace("f", "def f(): assert 1");
    assert_eq!(test.unwrap_err().kind, FailureKind::NotFound);
}
