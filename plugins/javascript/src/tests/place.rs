use super::File;

const CART: &str = "'use strict';

class Cart {
  /** The sum. */
  static total(items) {
    // In cents.
    return sum(items) + 1;
  }
}

module.exports = { Cart };
";

fn cart() -> File<'static> {
    File::new("cart.js", CART)
}

#[test]
fn only_the_changed_line_changes_however_the_method_is_given() {
    let expected = CART.replace(" + 1", "");
    let replies = [
        "total(items) {\n    return sum(items);\n}",
        "total(items) {\n    return sum(items);\n  },",
        "const fs = require('fs');\ntotal(items) {\n  return sum(items);\n}\nconsole.log(1);",
        "function total(items) {\n    return sum(items);\n}\nmodule.exports = total;",
        "class Cart {\n  ...\n  total(items) {\n    return sum(items);\n  }\n}",
        &expected,
    ];
    for reply in replies {
        assert_eq!(cart().replace("Cart.total", reply).unwrap(), expected, "{reply}");
    }
}

#[test]
fn the_way_that_the_file_writes_a_function_stays() {
    for (name, text) in [
        ("f", "exports.f = function (a) {\n  return 1;\n};\n"),
        ("f", "export const f = (a) => {\n  return 1;\n};\n"),
        ("f", "export default function f(a) {\n  return 1;\n}\n"),
        ("f", "module.exports = {\n  f(a) {\n    return 1;\n  },\n};\n"),
        ("X.f", "X.prototype.f = function (a) {\n  return 1;\n};\n"),
    ] {
        let placed = File::new("a.js", text).replace(name, "function f(a) {\n    return 2;\n}");
        assert_eq!(placed.unwrap(), text.replace('1', "2"));
    }
}

#[test]
fn templates_keep_their_indentation() {
    let placed =
        cart().replace("Cart.total", "total(items) {\n  return sum(items) + `a\n b`;\n}").unwrap();
    assert_eq!(placed, CART.replace("1", "`a\n b`"));
}

#[test]
fn helpers_and_imports_come_only_if_used() {
    let reply = "const { join, sep } = require('path');\nconst items = [1];\n\
        export const sum = (a) => join(a);\nfunction total(items) {\n  return sum(items) + 1;\n}";
    let added = "const { join } = require('path');\n\nconst sum = (a) => join(a);\n\nclass";
    assert_eq!(cart().replace("Cart.total", reply).unwrap(), CART.replace("class", added));
}

#[test]
fn an_addition_is_exported_as_the_file_exports() {
    let add = |path, text| File::new(path, text).add("g", "function g() {}").unwrap();
    let expected = CART
        .replace("module.exports = { Cart }", "function g() {}\n\nmodule.exports = { Cart, g }");
    assert_eq!(add("a.js", CART), expected);
    assert_eq!(add("a.js", "export let a;\n"), "export let a;\n\nexport function g() {}\n");
    assert_eq!(
        add("a.js", "exports.a = 1;\n"),
        "exports.a = 1;\n\nfunction g() {}\nexports.g = g;\n"
    );
    assert_eq!(add("a.js", ""), "function g() {}\n\nmodule.exports = { g };\n");
    assert_eq!(add("a.ts", ""), "export function g() {}\n");
}

#[test]
fn a_member_is_added_as_its_owner_writes_members() {
    let add = |text| File::new("a.js", text).add("A.g", "function g() {}").unwrap();
    assert_eq!(add("class A {}\n"), "class A {\n    g() {}\n}\n");
    assert_eq!(add("const A = {\n  f() {},\n};\n"), "const A = {\n  f() {},\n\n  g() {},\n};\n");
    assert_eq!(add("function A() {}\n"), "function A() {}\n\nA.prototype.g = function () {};\n");
}
