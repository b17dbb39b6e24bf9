//! The JSON Schema and the reference page are made from the scene's types, and are current.

use std::fs;
use std::path::Path;

use serde_json::Value;

fn text<'a>(schema: &'a Value, key: &str) -> &'a str {
    schema[key].as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn description(schema: &Value) -> String {
    text(schema, "description").replace('\n', " ")
}

/// What a value may be, in words.
fn kind(schema: &Value, definitions: &Value) -> String {
    if let Some(name) = text(schema, "$ref").strip_prefix("#/definitions/") {
        return definitions[name]["title"]
            .as_str()
            .map_or(format!("[{name}](#{})", name.to_lowercase()), String::from);
    }
    if let Some(inner) = items(&schema["allOf"]).chain(items(&schema["anyOf"])).next() {
        return kind(inner, definitions);
    }
    match items(&schema["type"]).next().unwrap_or(&schema["type"]).as_str().unwrap() {
        "array" if schema["minItems"].is_null() => {
            format!("list of {}", kind(&schema["items"], definitions))
        }
        "array" => format!("{} × {}", schema["minItems"], kind(&schema["items"], definitions)),
        "object" if schema["properties"].is_null() => {
            format!("names of {}", kind(&schema["additionalProperties"], definitions))
        }
        "object" => {
            let keys = schema["properties"].as_object().unwrap().iter();
            keys.map(|(key, value)| format!("`{key}`: {}", kind(value, definitions)))
                .collect::<Vec<_>>()
                .join(", ")
        }
        plain => plain.into(),
    }
}

fn section(name: &str, schema: &Value, definitions: &Value) -> String {
    let mut page =
        format!("\n## {name}\n\n{}\n\n", description(schema)).replace("\n\n\n\n", "\n\n");
    if let Some(keys) = schema["properties"].as_object() {
        page += "| key | value | default | meaning |\n|---|---|---|---|\n";
        for (key, value) in keys {
            let default = match &value["default"] {
                _ if items(&schema["required"]).any(|required| required == key) => {
                    "required".into()
                }
                Value::Null | Value::Object(_) => String::new(),
                default => format!(
                    "`{}`",
                    default.to_string().replace(".0,", ",").replace(".0]", "]").replace(',', ", ")
                ),
            };
            page += &format!(
                "| `{key}` | {} | {default} | {} |\n",
                kind(value, definitions),
                description(value)
            );
        }
        return page;
    }
    for choice in items(&schema["oneOf"]).chain([schema]) {
        let names =
            items(&choice["enum"]).chain(choice.get("const")).map(|name| format!("`{name}`"));
        let tables = choice["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!("`{key}`, with {}", kind(value, definitions)));
        for entry in names.chain(tables) {
            page += format!(
                "- {entry}. {}",
                if choice == schema { String::new() } else { description(choice) }
            )
            .trim_end();
            page += "\n";
        }
    }
    page
}

fn reference(schema: &Value) -> String {
    let definitions = &schema["definitions"];
    let (quantities, tables): (Vec<_>, Vec<_>) =
        definitions.as_object().unwrap().iter().partition(|(_, value)| value["units"].is_array());
    let mut page = String::from(
        "# Scene reference\n\n\
         This page lists every key of a scene file. To learn how to write one, start with [Scenes](scenes.md).\n\n\
         In the tables, a value such as \"3 × length\" is a list of three lengths, for x, y and z. A quantity may be\n\
         written in any of its [units](#units), and the default column is in SI. Where that column is empty, the key is\n\
         optional unless its meaning says otherwise.\n\n\
         This page and [`scene.schema.json`](scene.schema.json) are generated from the doc comments in `src/scene/`, by\n\
         `NOYES_BLESS=1 ./test reference`.\n",
    );
    page += &section("Scene", schema, definitions);
    tables.into_iter().for_each(|(name, table)| page += &section(name, table, definitions));
    page += "\n## Units\n\n\
        A bare number is in SI units, except that `rotate_deg` and `fov_deg` are in degrees. A bare temperature is\n\
        therefore in kelvin, and a bare rate of spin is in rad/s. To use another unit, write the value as a string, such\n\
        as `\"2.5 mm\"`.\n\n\
        | quantity | units |\n|---|---|\n";
    for (_, quantity) in quantities {
        page += &format!(
            "| {} | {} |\n",
            text(quantity, "title"),
            items(&quantity["units"]).filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
        );
    }
    page
}

#[apply(test_case)]
fn the_schema_and_the_reference_page_are_current() {
    let schema = noyes::scene::schema().to_value();
    let pages = [
        (
            "scene.schema.json",
            include_str!("../../docs/scene.schema.json"),
            serde_json::to_string_pretty(&schema).unwrap() + "\n",
        ),
        ("reference.md", include_str!("../../docs/reference.md"), reference(&schema)),
    ];
    for (name, kept, made) in pages {
        if std::env::var_os("NOYES_BLESS").is_some() {
            fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name), made).unwrap();
        } else {
            assert!(kept == made, "docs/{name} is stale; run `NOYES_BLESS=1 ./test reference`");
        }
    }
}
