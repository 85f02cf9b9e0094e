//! The report as one page. The templates escape all text, and the page has no script and loads
//! nothing, which its policy tells the browser to enforce.

mod charts;
mod diff;
mod timeline;

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::HtmlSafe;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use crate::export::Report;
use crate::story::{CheckRow, Run, TOLD};
use crate::words;

const STYLE: &str = include_str!("../../templates/style.css");
/// A longer list starts folded, so that the page opens at once and can be skimmed.
const UNFOLDED: usize = 40;
/// A longer text starts folded.
const UNFOLDED_BYTES: usize = 1500;

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page<'a> {
    report: &'a Report,
    style_hash: String,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    run: &'a Run,
    id: String,
    files: Vec<diff::File<'a>>,
    checks: Vec<CheckRow<'a>>,
    lanes: Vec<timeline::Lane>,
    chapters: Vec<timeline::Chapter<'a>>,
    charts: Vec<charts::Chart>,
}

/// Text in which what stands between backticks is set as code. No other markup is honoured.
#[derive(Template)]
#[template(path = "prose.html")]
struct Prose<'a> {
    /// Every second one is code.
    pieces: Vec<&'a str>,
}

/// Its template escapes each piece.
impl HtmlSafe for Prose<'_> {}

impl<'a> Prose<'a> {
    fn of(text: &'a str) -> Self {
        let pieces = Vec::from_iter(text.split('`'));
        let is_span = |code: &&str| !code.is_empty() && !code.contains('\n');
        let pairs_up = pieces.len() % 2 == 1 && pieces.iter().skip(1).step_by(2).all(is_span);
        Self { pieces: if pairs_up { pieces } else { vec![text] } }
    }
}

pub fn page(report: &Report) -> String {
    let sections = report.story.runs.iter().map(|run| Section {
        run,
        id: format!("{}-{}", if run.is_aside { "after" } else { "run" }, run.number),
        files: diff::files(run.changes()),
        checks: run.check_rows(),
        lanes: timeline::lanes(run),
        chapters: timeline::chapters(run),
        charts: charts::of(&run.steps),
    });
    let style_hash = STANDARD.encode(Sha256::digest(STYLE));
    Page { report, style_hash, sections: sections.collect() }.to_string()
}

impl Section<'_> {
    fn date(&self) -> String {
        words::date(self.run.time.began)
    }

    fn first_words(&self) -> String {
        words::head(self.run.prompt().unwrap_or("(continued)"), 120).into()
    }

    /// The request and the answer: a heading, the text, and whether it starts unfolded.
    fn texts(&self) -> Vec<(&'static str, &str, bool)> {
        let texts = [("Request", self.run.prompt()), ("The model's answer", self.run.answer())];
        let texts = texts.into_iter().filter_map(|(heading, text)| Some((heading, text?.trim())));
        texts.map(|(heading, text)| (heading, text, text.len() <= UNFOLDED_BYTES)).collect()
    }

    fn checks_text(&self) -> String {
        let passing = self.checks.iter().filter(|row| row.after == "passed").count();
        match self.checks.len() {
            _ if self.run.finished.is_none() => "unknown".to_owned(),
            0 => "none".to_owned(),
            all => format!("{passing} of {all} pass"),
        }
    }

    /// How often each plugin did each kind of thing on each ground.
    fn grounds(&self) -> BTreeMap<(&str, &'static str, &str), u64> {
        let mut grounds = BTreeMap::new();
        for deed in &self.run.deeds {
            let ground =
                (deed.effect.plugin.as_str(), deed.verb(), deed.effect.allowed_by.as_str());
            *grounds.entry(ground).or_default() += 1;
        }
        grounds
    }

    fn has_few_deeds(&self) -> bool {
        self.run.deeds.len() <= UNFOLDED
    }

    fn deeds_text(&self) -> String {
        words::several(self.run.deeds.len(), "effect")
    }
}
