//! Numbers and long texts, as a reader wants them.

use std::borrow::Cow;

/// With a comma between thousands.
pub fn count(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// As in `1 step` and `2 steps`.
pub fn several(number: usize, thing: &str) -> String {
    format!("{} {thing}{}", count(number as u64), if number == 1 { "" } else { "s" })
}

/// With three digits that matter, so that only nothing is `$0`.
pub fn dollars(cost: f64) -> String {
    if cost <= 0.0 {
        return "$0".to_owned();
    }
    let decimals = (2.0 - cost.log10().floor()).clamp(2.0, 12.0) as usize;
    format!("${cost:.decimals$}")
}

/// Only none is `0%` and only all is `100%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "<1%".to_owned(),
        percent if percent > 99.0 && percent < 100.0 => ">99%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

pub fn duration(millis: u64) -> String {
    match millis / 1000 {
        0 => format!("{millis} ms"),
        1..60 => format!("{:.1} s", millis as f64 / 1e3),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

pub fn date(millis: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(millis).unwrap_or_default();
    time.strftime("%F %R UTC").to_string()
}

/// A name from the events, as in `step_limit`, in plain words.
pub fn spaced(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

/// The start of `text`, marked if there was more.
pub fn head(text: &str, bytes: usize) -> Cow<'_, str> {
    match text.trim() {
        text if text.len() <= bytes => text.into(),
        text => format!("{}…", &text[..text.floor_char_boundary(bytes)]).into(),
    }
}

/// The end of `text`, marked if there was more.
pub fn tail(text: &str, bytes: usize) -> Cow<'_, str> {
    match text.trim_end() {
        text if text.len() <= bytes => text.into(),
        text => format!("…{}", &text[text.ceil_char_boundary(text.len() - bytes)..]).into(),
    }
}
