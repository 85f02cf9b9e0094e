use invoice::{total, Line};

#[test]
fn lines_add_up() {
    let lines = [Line { cents_each: 250, quantity: 2 }, Line { cents_each: 100, quantity: 1 }];
    assert_eq!(total(&lines), 600);
}
