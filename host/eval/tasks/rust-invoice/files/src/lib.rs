mod line;

pub use line::Line;

/// The cost of all lines, in cents.
pub fn total(lines: &[Line]) -> u32 {
    let sum = 0;
    for line in lines {
        sum += line.cost();
    }
    sum
}
