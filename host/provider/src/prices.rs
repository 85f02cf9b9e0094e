//! What tokens cost.

use std::ops::Range;
use std::time::{SystemTime, UNIX_EPOCH};

use deepreef_protocol::Usage;

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prices {
    pub input: f64,
    pub cached: f64,
    pub output: f64,
}

impl Prices {
    pub(crate) const FREE: Self = Self { input: 0.0, cached: 0.0, output: 0.0 };

    pub(crate) fn cost(self, usage: &Usage) -> f64 {
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens);
        (fresh as f64 * self.input
            + usage.cached_tokens as f64 * self.cached
            + usage.output_tokens as f64 * self.output)
            / 1e6
    }

    /// These prices, doubled if `time` is within `peak_hours` (UTC) on Monday to Friday.
    pub(crate) fn at(self, time: SystemTime, peak_hours: &[Range<u64>]) -> Self {
        let hours = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / 3600;
        // The epoch fell on a Thursday.
        let is_weekday = (hours / 24 + 3) % 7 < 5;
        if is_weekday && peak_hours.iter().any(|peak| peak.contains(&(hours % 24))) {
            Self { input: self.input * 2.0, cached: self.cached * 2.0, output: self.output * 2.0 }
        } else {
            self
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn prices_double_in_peak_hours_on_weekdays_only() {
        let prices = Prices { input: 1.0, cached: 0.5, output: 2.0 };
        let usage = Usage { input_tokens: 3_000_000, cached_tokens: 2_000_000, ..Usage::default() };
        // Days since the epoch: 1 is a Friday, 2 a Saturday, 3 a Sunday, 4 a Monday.
        for (day, hour, cost) in [(1, 1, 4.0), (1, 4, 2.0), (2, 1, 2.0), (3, 6, 2.0), (4, 9, 4.0)] {
            let time = UNIX_EPOCH + Duration::from_secs((day * 24 + hour) * 3600);
            assert_eq!(prices.at(time, &[1..4, 6..10]).cost(&usage), cost);
        }
    }
}
