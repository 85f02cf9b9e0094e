//! How full the window is: an estimate, corrected by what the server reports.

use deepreef_protocol::ModelProfile;

/// Assumed of a model whose output limit is not known, when deciding whether to name one.
const USUAL_MAX_OUTPUT: u32 = 32_768;
/// The most that is kept free for the reply.
const REPLY_RESERVE: u64 = 32_768;
/// A server that reports usage beyond these multiples of the estimate is not counting the prompt.
const CORRECTION: (f64, f64) = (0.6, 4.0);

pub struct Gauge {
    window: Option<u64>,
    max_output: Option<u32>,
    /// The system prompt and the tools, estimated.
    prefix: u64,
    /// Real tokens per estimated token.
    correction: f64,
    /// A request was refused that should have fitted, perhaps only for its output allowance.
    is_wary: bool,
}

impl Gauge {
    pub fn new(profile: &ModelProfile, prefix: u64) -> Self {
        let window = profile.context_window.map(u64::from);
        Self { window, max_output: profile.max_output, prefix, correction: 1.0, is_wary: false }
    }

    pub fn window(&self) -> Option<u64> {
        self.window
    }

    /// The tokens of a request whose messages have this estimated weight.
    pub fn prompt(&self, weight: u64) -> u64 {
        ((self.prefix + weight) as f64 * self.correction) as u64
    }

    pub fn correct(&mut self, weight: u64, reported: u64) {
        let ratio = reported as f64 / (self.prefix + weight) as f64;
        self.correction = ratio.clamp(CORRECTION.0, CORRECTION.1);
    }

    /// Learns that a request of this weight did not fit, so that the next one is smaller.
    pub fn overflowed(&mut self, weight: u64, reported: Option<u32>) {
        let reported = reported.map(u64::from).filter(|&window| Some(window) != self.window);
        if reported.is_some() || self.is_crowded(weight) {
            self.window = reported.or(self.window);
        } else if !self.is_wary && self.output_allowance(weight).is_some() {
            self.is_wary = true;
        } else {
            self.window = Some(self.prompt(weight));
        }
    }

    /// Whether too little is left for a reply.
    pub fn is_crowded(&self, weight: u64) -> bool {
        self.window
            .is_some_and(|window| self.prompt(weight) + (window / 5).min(REPLY_RESERVE) > window)
    }

    /// Whether a request of this weight leaves room for even a short reply.
    pub fn fits(&self, weight: u64) -> bool {
        self.left(weight).is_none_or(|left| left >= 64)
    }

    /// What is left for the reply, where that is less than the model would take by itself.
    pub fn output_allowance(&self, weight: u64) -> Option<u32> {
        let left = u32::try_from(self.left(weight)? / if self.is_wary { 2 } else { 1 }).ok()?;
        (left < self.max_output.unwrap_or(USUAL_MAX_OUTPUT)).then_some(left)
    }

    /// One `parts`-th of the room beside the prefix, as an estimated weight.
    pub fn share(&self, parts: u64) -> u64 {
        let Some(window) = self.window else { return u64::MAX / parts };
        ((window as f64 / self.correction) as u64).saturating_sub(self.prefix) / parts
    }

    /// Less a margin, since servers count the allowance against the window and the estimate may be low.
    fn left(&self, weight: u64) -> Option<u64> {
        let prompt = self.prompt(weight);
        Some(self.window?.saturating_sub(prompt + (prompt / 8).max(self.window? / 32)))
    }
}
