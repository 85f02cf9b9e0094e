//! What some requests cost. Unlike a plain sum, it remembers what is not known.

use std::ops::AddAssign;

use deepreef_protocol::Usage;
use serde::Serialize;

use crate::words;

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Bill {
    /// Those that gave a reply.
    pub requests: u64,
    pub unpriced_requests: u64,
    /// The server reported no usage for these.
    pub estimated_requests: u64,
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars, of the requests that have a price.
    pub known_cost: f64,
    /// The input for which the server said how much was cached.
    #[serde(skip)]
    counted_tokens: u64,
}

impl Bill {
    pub fn of_request(usage: Usage, is_estimated: bool) -> Self {
        Self {
            requests: 1,
            unpriced_requests: usage.cost.is_none().into(),
            estimated_requests: is_estimated.into(),
            input_tokens: usage.input_tokens,
            cached_tokens: usage.cached_tokens,
            output_tokens: usage.output_tokens,
            known_cost: usage.cost.unwrap_or_default(),
            counted_tokens: if is_estimated { 0 } else { usage.input_tokens },
        }
    }

    /// The part that falls to each of `ways` calls in one reply.
    pub fn split(self, ways: usize) -> Self {
        Self {
            input_tokens: self.input_tokens / ways as u64,
            cached_tokens: self.cached_tokens / ways as u64,
            output_tokens: self.output_tokens / ways as u64,
            known_cost: self.known_cost / ways as f64,
            counted_tokens: self.counted_tokens / ways as u64,
            ..self
        }
    }

    /// `None` unless there are requests, and all have a price.
    pub fn cost(&self) -> Option<f64> {
        (self.requests > 0 && self.unpriced_requests == 0).then_some(self.known_cost)
    }

    pub fn cache_hit_rate(&self) -> Option<f64> {
        ratio(self.cached_tokens, self.counted_tokens)
    }

    pub fn cost_text(&self) -> String {
        match self.cost() {
            Some(cost) => words::dollars(cost),
            None if self.known_cost > 0.0 => {
                format!("{} + unknown", words::dollars(self.known_cost))
            }
            None => self.lack(),
        }
    }

    pub fn cache_text(&self) -> String {
        self.cache_hit_rate().map_or_else(|| self.lack(), words::percent)
    }

    pub fn requests_text(&self) -> String {
        words::count(self.requests)
    }

    pub fn input_text(&self) -> String {
        self.tokens_text(self.input_tokens)
    }

    pub fn output_text(&self) -> String {
        self.tokens_text(self.output_tokens)
    }

    fn tokens_text(&self, tokens: u64) -> String {
        format!("{}{}", if self.estimated_requests > 0 { "≈" } else { "" }, words::count(tokens))
    }

    fn lack(&self) -> String {
        if self.requests == 0 { "–" } else { "unknown" }.to_owned()
    }
}

pub fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl AddAssign for Bill {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.unpriced_requests += other.unpriced_requests;
        self.estimated_requests += other.estimated_requests;
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.counted_tokens = self.counted_tokens.saturating_add(other.counted_tokens);
        self.known_cost += other.known_cost;
    }
}

impl std::iter::Sum for Bill {
    fn sum<I: Iterator<Item = Self>>(bills: I) -> Self {
        let mut total = Self::default();
        bills.for_each(|bill| total += bill);
        total
    }
}
