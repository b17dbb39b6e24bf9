//! Says what is wrong with a scene in the words of its writer, not those of the parser.

/// "unknown KIND `NAME`", with the known names, and the nearest of them if it may be what was meant.
pub fn unknown_name(kind: &str, name: &str, known: &[&str]) -> String {
    let hint = nearest(name, known).map(|nearest| format!("; the nearest is `{nearest}`"));
    let known =
        if known.is_empty() { String::new() } else { format!(" (known: {})", known.join(", ")) };
    format!("unknown {kind} `{name}`{}{known}", hint.unwrap_or_default())
}

/// A name is near if one edit makes it, or two in a long one, or if it is a whole word of the known one.
fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let edits = |other: &&str| strsim::osa_distance(&name, &other.to_lowercase());
    let has_word = |other: &&str| other.split(['-', '_']).any(|word| word == name);
    let max_edits = if name.chars().count() < 6 { 1 } else { 2 };
    let misspelt =
        known.iter().copied().min_by_key(edits).filter(|other| edits(other) <= max_edits);
    misspelt.or(known.iter().copied().find(has_word))
}

/// Rewords a message of serde or of the TOML deserializer. Our own messages pass unchanged.
pub fn reword(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let after = |start: &str| message.strip_prefix(start);
    // The deserializer passes a date on as a table with one private key.
    if message.contains("$__toml_private_datetime") {
        return "this must be a table, not a date".into();
    }
    if let (Some(_), [name, known @ ..]) = (after("unknown field"), &quoted[..]) {
        return unknown_name("key", name, known);
    }
    if let (Some(_), [name, known @ ..]) = (after("unknown variant"), &quoted[..]) {
        return unknown_name("name", name, known);
    }
    if let Some((names, known)) =
        after("unexpected keys in table: ").and_then(|rest| rest.split_once(", available keys: "))
    {
        let name = names.split(", ").next().unwrap_or(names);
        return unknown_name("key", name, &known.split(", ").collect::<Vec<_>>());
    }
    if let Some(key) = after("missing field") {
        return format!("missing key{key}");
    }
    if let Some((found, expected)) =
        after("invalid ").and_then(|rest| rest.rsplit_once(", expected "))
    {
        return format!("this must be {}, not {}", expected_value(expected), found_value(found));
    }
    if let Some(found) = after("expected table, found ") {
        return format!("this must be a table, not {}", found_value(found));
    }
    match message {
        "wanted string or table" => "this must be a name in quotes, or a table".into(),
        "expected empty table" | "expected empty array" => "this must be a name in quotes".into(),
        _ if message.ends_with("number overflowed") => "this number is too large".into(),
        _ if message.starts_with("wanted exactly 1") || message.contains("exactly 1 entry") => {
            "this must name exactly one choice, as in shape.sphere = { radius = \"5 mm\" }".into()
        }
        _ => message.into(),
    }
}

fn expected_value(expected: &str) -> String {
    if let Some(length) = expected.strip_prefix("an array of length ") {
        return format!("a list of {length} values");
    }
    match expected {
        "f64" => "a number with no quotes",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" => "a whole number of ordinary size, 0 or more",
        "a string" | "path string" => "text in quotes",
        "a sequence" => "a list, in [ ] or as [[tables]]",
        "a map" => "a table",
        _ if expected.starts_with("struct") || expected.contains("variant") => "a table",
        own => own,
    }
    .into()
}

fn found_value(found: &str) -> String {
    if let Some(length) = found.strip_prefix("length ") {
        return format!("a list of {length}");
    }
    let found = found.trim_start_matches("type: ").trim_start_matches("value: ");
    if let Some(text) = found.strip_prefix("string ") {
        return format!("the text {text}");
    }
    match found {
        _ if found.contains('`') => found.split('`').nth(1).unwrap_or(found),
        "map" | "table" => "a table",
        "sequence" | "array" => "a list",
        "string" => "text",
        "integer" | "float" => "a number",
        "boolean" => "true or false",
        "datetime" => "a date",
        _ => "a bare name",
    }
    .into()
}
