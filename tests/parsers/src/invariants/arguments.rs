//! The repair of a call's arguments.

use serde_json::{Map, Value, json};

use super::{CODE, Dice};
use crate::arguments::{conform, parse_object};

const KEYS: &[&str] =
    &["path", "file", "content", "Text", "limit", "all", "steps", "inner", "arguments", "reason"];
const SCALARS: &[&str] =
    &["1", "-3.0", "1e30", "null", "true", "\"7\"", "\"True\"", "\"[1]\"", "\"{}\"", "\"a\""];

pub fn check(bytes: &[u8]) {
    let dice = &mut Dice::new(bytes);
    a_write_is_mended_exactly_and_never_completed(dice);
    what_is_accepted_fits_the_schema_and_keeps_its_numbers(dice);
    repair(&dice.text(40, CODE)).ok();
}

fn a_write_is_mended_exactly_and_never_completed(dice: &mut Dice) {
    let meant = json!({ "path": dice.text(4, CODE), "content": dice.text(12, CODE) });
    let clean = meant.to_string();
    let raw = match dice.up_to(4) {
        0 => clean,
        1 => format!("{},}}", &clean[..clean.len() - 1]),
        2 => json!(clean).to_string(),
        3 => format!("```json\n{clean}\n```"),
        _ => format!("{{\"arguments\":{clean}}}"),
    };
    assert_eq!(repair(&raw).as_ref().ok(), meant.as_object(), "{raw}");
    let cut = dice.beginning(&raw);
    assert!(repair(cut).is_err(), "{cut}");
}

fn what_is_accepted_fits_the_schema_and_keeps_its_numbers(dice: &mut Dice) {
    let raw = format!("{{\"path\":\"a\",{}}}", members(dice, 3));
    let Ok(repaired) = repair(&raw) else { return };
    let again = conform(repaired.clone(), &schema()).unwrap();
    assert_eq!((&again.arguments, again.ignored.len()), (&repaired, 0), "{raw}");
    for (key, value) in &repaired {
        let fits = match schema()["properties"][key]["type"].as_str() {
            Some("string") => value.is_string(),
            Some("integer") => value.as_f64() == number(&parse_object(&raw).unwrap()[key]),
            Some("boolean") => value.is_boolean(),
            Some("array") => value.is_array(),
            Some("object") => value.is_object(),
            _ => false,
        };
        assert!(fits, "{key} is {value} in {raw}");
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn members(dice: &mut Dice, depth: usize) -> String {
    dice.several(3, |dice| format!("\"{}\":{}", dice.pick(KEYS), value(dice, depth))).join(",")
}

fn value(dice: &mut Dice, depth: usize) -> String {
    match dice.up_to(if depth == 0 { 1 } else { 5 }) {
        1 => json!(dice.text(3, SCALARS)).to_string(),
        2 => format!("[{}]", dice.several(2, |dice| value(dice, depth - 1)).join(",")),
        3 => format!("{{{}}}", members(dice, depth - 1)),
        _ => dice.pick(SCALARS).to_owned(),
    }
}

fn repair(raw: &str) -> Result<Map<String, Value>, String> {
    conform(parse_object(raw)?, &schema()).map(|conformed| conformed.arguments)
}

fn schema() -> Value {
    let text = json!({ "type": "string" });
    let properties = json!({
        "path": text,
        "content": text,
        "limit": { "type": "integer" },
        "all": { "type": "boolean" },
        "steps": { "type": "array", "items": text },
        "inner": { "type": "object", "properties": { "path": text } },
    });
    json!({ "properties": properties, "required": ["path"] })
}
