//! A first check of a call against its schema. It looks one level deep, and the server does the rest.

use serde_json::{Map, Value};

use crate::content::items;

pub type Arguments = Map<String, Value>;

pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    items(&schema["required"]).filter_map(Value::as_str)
}

/// Mends what has only one meaning, such as `"5"` for a number, and says what else is wrong.
pub fn conform(mut arguments: Arguments, schema: &Value) -> Result<Arguments, String> {
    let property = |name: &str| schema["properties"].get(name);
    arguments.retain(|name, value| {
        !value.is_null() || property(name).is_none_or(|property| fits(value, property))
    });
    if let Some(name) = required(schema).find(|name| !arguments.contains_key(*name)) {
        return Err(format!("`{name}` is missing"));
    }
    let is_closed =
        schema["additionalProperties"] == false && schema.get("patternProperties").is_none();
    for (name, value) in &mut arguments {
        match property(name) {
            None if is_closed => return Err(format!("there is no `{name}`")),
            Some(property) if !fits(value, property) => {
                let meant = match &*value {
                    Value::String(text) => serde_json::from_str(text).ok(),
                    Value::Number(number) => Some(number.to_string().into()),
                    _ => None,
                };
                *value = meant.filter(|meant| fits(meant, property)).ok_or_else(|| {
                    format!(
                        "`{name}` must be {}",
                        property.get("enum").unwrap_or(&property["type"])
                    )
                })?;
            }
            _ => {}
        }
    }
    Ok(arguments)
}

fn fits(value: &Value, schema: &Value) -> bool {
    let is = |kind: &Value| match kind.as_str() {
        Some("string") => value.is_string(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        Some("null") => value.is_null(),
        _ => true,
    };
    let has_type = schema["type"].as_array().map_or(is(&schema["type"]), |all| all.iter().any(is));
    // JSON tells 1 from 1.0 and a schema does not, so a choice among numbers is left to the server.
    let is_choice = |all: &Vec<Value>| {
        all.contains(value) || (value.is_number() && all.iter().any(Value::is_number))
    };
    has_type && schema["enum"].as_array().is_none_or(is_choice)
}
