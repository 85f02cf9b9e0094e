use super::File;

const TEXT: &str = "const N: u8 = 1;
struct S<T>(T);
impl<T> fmt::Display for S<T> {
    /// Doc.
    #[inline]
    fn fmt(&self) {
        todo!()
    }
}
trait Shape { fn area(&self) {} }
mod inner { pub fn f() { g(); } }
#[tokio::test]
async fn a() { g(); }
#[cfg(test)]
mod tests { fn b() { g(); } }
";

#[test]
fn lists_members_modules_tests_and_stubs() {
    let file = File::new("src/lib.rs", TEXT);
    assert_eq!(file.names(|it| !it.is_test), ["N", "S", "S.fmt", "Shape", "Shape.area", "f"]);
    assert_eq!(file.names(|it| it.is_test), ["a", "b"]);
    assert_eq!(file.names(|it| it.is_stub), ["S.fmt"]);
    assert!(File::new("tests/a.rs", TEXT).names(|it| !it.is_test).is_empty());
}

#[test]
fn a_header_has_the_documentation_and_attributes() {
    let parts = ("    /// Doc.\n    #[inline]\n    fn fmt(&self) {\n", "        todo!()\n    }\n");
    assert_eq!(File::new("src/lib.rs", TEXT).header_and_body("S.fmt"), Some(parts));
}

#[test]
fn imports_give_the_files_that_they_may_mean() {
    let text = "mod c;\nuse super::d::{E, F as G};\nuse shop::total;\nuse std::fmt;\n";
    let imports = File::new("src/a/b.rs", text).outline().imports;
    assert_eq!(imports[0].paths, ["src/a/b/c.rs", "src/a/b/c/mod.rs"]);
    assert_eq!(imports[1].paths[..2], ["src/a/d.rs", "src/a/d/mod.rs"]);
    assert_eq!(imports[1].names, ["E", "F"]);
    assert!(imports[2].paths.contains(&"src/lib.rs".to_owned()));
    assert!(imports[3].paths.is_empty());
}

#[test]
fn a_broken_file_has_its_error_and_its_other_definitions() {
    let file = File::new("a.rs", "fn f() {\n    let = 1;\n}\nfn g() {}\n");
    assert_eq!(file.outline().errors[0].line, 2);
    assert_eq!(file.names(|_| true), ["f", "g"]);
}
