//! Argument schemas with nothing in them that a model does not need: each is paid for in every request.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

pub fn compact<T: JsonSchema>() -> String {
    let settings = SchemaSettings::draft07()
        .with(|settings| {
            settings.meta_schema = None;
            settings.inline_subschemas = true;
        })
        .with_transform(RecursiveTransform(trim));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("description");
    // Some servers reject an object schema without this key.
    schema.ensure_object().entry("properties").or_insert_with(|| Value::Object(Default::default()));
    schema.to_value().to_string()
}

fn trim(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    for key in ["title", "format", "default"] {
        object.shift_remove(key);
    }
    // The host refuses unknown arguments anyway.
    if object.get("additionalProperties").is_some_and(|others| others == false) {
        object.shift_remove("additionalProperties");
    }
    if object.get("minimum").is_some_and(|minimum| minimum == 0) {
        object.shift_remove("minimum");
    }
    // An optional field is already absent from `required`; it need not be nullable as well.
    if let Some(Value::Array(values)) = object.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(kind) = object.get_mut("type")
        && let Some([only, null]) = kind.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *kind = only.clone();
    }
}

#[cfg(test)]
mod tests {
    /// Not for the model.
    #[derive(schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Arguments {
        path: String,
        /// From 1
        offset: Option<u32>,
        title: Option<Vec<String>>,
    }

    #[test]
    fn keeps_order_types_and_field_docs_only() {
        let expected = serde_json::json!({
            "type": "object",
            "properties": {
                "path": { "type": "string" },
                "offset": { "type": "integer", "description": "From 1" },
                "title": { "type": "array", "items": { "type": "string" } },
            },
            "required": ["path"],
        });
        assert_eq!(super::compact::<Arguments>(), expected.to_string());
    }
}
