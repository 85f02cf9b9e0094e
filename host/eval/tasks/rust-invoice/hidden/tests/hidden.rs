use invoice::{total, Line};

#[test]
fn lines_add_up() {
    let lines = [(1, 1), (10, 2), (100, 3), (999, 0)];
    assert_eq!(total(&lines.map(|(cents_each, quantity)| Line { cents_each, quantity })), 321);
}

#[test]
fn no_lines_cost_nothing() {
    assert_eq!(total(&[]), 0);
}
