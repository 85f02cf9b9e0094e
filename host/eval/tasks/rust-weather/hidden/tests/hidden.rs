use weather::warmest;

#[test]
fn the_highest_reading_is_found_anywhere() {
    assert_eq!(warmest(&[25, 18, 21]), Some(25));
    assert_eq!(warmest(&[-8, -3, -5]), Some(-3));
    assert_eq!(warmest(&[-2, -1, 0]), Some(0));
    assert_eq!(warmest(&[i32::MIN]), Some(i32::MIN));
}

#[test]
fn no_readings() {
    assert_eq!(warmest(&[]), None);
}
