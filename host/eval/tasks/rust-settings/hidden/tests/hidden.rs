use settings::parse_line;

#[test]
fn both_sides_are_trimmed() {
    assert_eq!(parse_line("port=80"), Some(("port", "80")));
    assert_eq!(parse_line("  title =\tMy site "), Some(("title", "My site")));
    assert_eq!(parse_line("proxy ="), Some(("proxy", "")));
}

#[test]
fn only_the_first_equals_sign_splits() {
    assert_eq!(parse_line("query = a=b"), Some(("query", "a=b")));
}

#[test]
fn no_equals_sign() {
    assert_eq!(parse_line("port"), None);
    assert_eq!(parse_line(""), None);
}
