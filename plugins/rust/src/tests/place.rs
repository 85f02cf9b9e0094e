use super::File;

const STACK: &str = "//! A stack.

#[derive(Debug)]
pub struct Stack {
    /// Oldest first.
    items: Vec<u8>,
}

impl Stack {
    /// How many.
    #[must_use]
    pub fn size(&self) -> usize {
        // No gaps.
        self.items.len() + 1
    }
}

#[cfg(test)]
mod tests {
    fn size() {}
}
";

fn stack() -> File<'static> {
    File::new("src/lib.rs", STACK)
}

#[test]
fn only_the_changed_line_changes_however_the_method_is_given() {
    let expected = STACK.replace(" + 1", "");
    let replies = [
        "fn size(&self) -> usize {\n  self.items.len()\n}\nfn main() { let a = 1; }",
        "pub fn size(&self) -> usize {\n        self.items.len()\n    }",
        "impl Stack {\n    ...\n    fn size(&self) -> usize {\n        self.items.len()\n    }\n}",
        "fn size(&self) -> usize {\n    self.items.len()\n}\nlet a = size();",
        &expected.replace("fn size() {}", "fn size() { changed() }"),
    ];
    for reply in replies {
        assert_eq!(stack().replace("Stack.size", reply).unwrap(), expected, "{reply}");
    }
}

#[test]
fn a_struct_takes_new_derives_and_keeps_its_comments() {
    let reply = "#[derive(Debug, Clone)]\nstruct Stack {\n    items: Vec<u16>,\n}";
    let expected = STACK.replace("Debug", "Debug, Clone").replace("u8", "u16");
    assert_eq!(stack().replace("Stack", reply).unwrap(), expected);
}

#[test]
fn helpers_and_imports_come_only_if_used() {
    let reply = "use std::cmp::{max, min};\nconst TOP: usize = 9;\n\
        fn size(&self) -> usize {\n    min(self.items.len() + 1, TOP)\n}";
    let expected = STACK
        .replace("stack.\n", "stack.\n\nuse std::cmp::min;\n")
        .replace("impl", "const TOP: usize = 9;\n\nimpl")
        .replace("self.items.len() + 1", "min(self.items.len() + 1, TOP)");
    assert_eq!(stack().replace("Stack.size", reply).unwrap(), expected);
}

#[test]
fn additions_are_public_and_precede_the_tests() {
    let placed = stack().add("f", "fn f() {}").unwrap();
    assert_eq!(placed, STACK.replace("#[cfg", "pub fn f() {}\n\n#[cfg"));
    let placed = stack().add("Stack.f", "fn f(&self) {\n    g();\n}").unwrap();
    let method = "    }\n\n    pub fn f(&self) {\n        g();\n    }\n}";
    assert_eq!(placed, STACK.replace("    }\n}", method));
}

#[test]
fn a_member_of_a_trait_comes_with_its_block() {
    let block = "impl Drop for Stack {\n    fn drop(&mut self) {}\n}\n";
    let placed = stack().add("Stack.drop", block).unwrap();
    assert_eq!(placed, STACK.replace("#[cfg", &format!("{block}\n#[cfg")));
}

#[test]
fn an_empty_file_gets_a_type_with_its_methods() {
    let code = "struct A;\n\nimpl A {\n    pub fn f() {}\n\n    fn g() {}\n}\n";
    assert_eq!(File::new("src/a.rs", "").add("A", code).unwrap(), format!("pub {code}"));
}
