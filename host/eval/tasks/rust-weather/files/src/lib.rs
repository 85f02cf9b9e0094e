/// The highest temperature, or `None` if there are no readings.
pub fn warmest(readings: &[i32]) -> Option<i32> {
    if readings.is_empty() {
        return None;
    }
    let mut highest = 0;
    for &reading in readings {
        if reading > highest {
            highest = reading;
        }
    }
    Some(highest)
}
