use weather::warmest;

#[test]
fn a_summer_day() {
    assert_eq!(warmest(&[18, 25, 21]), Some(25));
}

#[test]
fn a_day_below_zero() {
    assert_eq!(warmest(&[-8, -3, -5]), Some(-3));
}
