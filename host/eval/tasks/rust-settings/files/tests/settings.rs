use settings::parse_line;

#[test]
fn a_key_and_a_value() {
    assert_eq!(parse_line("port = 80"), Some(("port", "80")));
}

#[test]
fn no_equals_sign() {
    assert_eq!(parse_line("port"), None);
}
