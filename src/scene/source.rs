//! A scene's text with its overrides, and messages that point into them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, Deserializer};

use super::builtin::{BUILT_IN_SCENES, MATERIALS};
use super::wording::{reword, unknown_name};
use super::{Scene, read_text};
use crate::error::{BadInput, SceneError};

const MAX_SCENE_BYTES: u64 = 8 << 20;

/// The keys whose values are names that Noyes knows.
const CHOICES: [&str; 9] =
    ["equation_of_state", "motion", "measure", "up", "origin", "solver", "sky", "vessel", "finish"];

/// Where a scene gives the first of these keys for a built-in material, the built-in second does not hold.
const QUALIFIERS: [(&str, &str); 3] = [
    ("solubility", "solubility_table"),
    ("solubility_table", "solubility"),
    ("diffusivity", "diffusivity_temperature"),
];

/// A scene's text, with its overrides.
#[derive(Clone)]
pub struct Source {
    /// The file's path, or a built-in scene's name.
    pub name: String,
    /// What paths in the scene are relative to.
    pub folder: PathBuf,
    text: String,
    overrides: Vec<Override>,
}

#[derive(Clone)]
struct Override {
    key: String,
    value: String,
    /// The option as the user typed it.
    origin: String,
}

/// Text as a value for [`Source::set`], which then cannot take it for a number or a table.
pub fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

impl Source {
    pub fn from_text(name: &str, text: &str) -> Self {
        Self { name: name.into(), folder: PathBuf::new(), text: text.into(), overrides: Vec::new() }
    }

    /// From a scene as JSON, or from a summary that has one.
    pub fn from_data(name: &str, data: &serde_json::Value) -> Result<Self, BadInput> {
        let scene = without_nulls(data.get("scene").unwrap_or(data));
        let text = toml::to_string(&scene).map_err(|_| {
            BadInput(format!("{name} must be a table of a scene's keys, or a run's summary"))
        })?;
        Ok(Self::from_text(name, &text))
    }

    pub fn built_in(name: &str) -> Option<Self> {
        let (name, text) =
            BUILT_IN_SCENES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(Self::from_text(name, text))
    }

    /// Reads a file or, where there is none, the built-in scene of that name.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        let name = path.display().to_string();
        if let Some(source) = Self::built_in(&name).filter(|_| !path.is_file()) {
            return Ok(source);
        }
        let text = read_text(path, MAX_SCENE_BYTES).map_err(|error| {
            let known: Vec<&str> = BUILT_IN_SCENES.iter().map(|&(name, _)| name).collect();
            BadInput(match path.extension() {
                None if !path.exists() => unknown_name("scene", &name, &known),
                _ => format!("cannot read the scene {name}: {error:#}"),
            })
        })?;
        let source = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
            let data = serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|error| BadInput(format!("cannot read the scene {name}: {error}")))?;
            Self::from_data(&name, &data)?
        } else {
            Self::from_text(&name, &text)
        };
        Ok(Self { folder: path.parent().unwrap_or(path).into(), ..source })
    }

    /// Overrides a key such as `body.0.material`. A value that is not TOML is taken as a string.
    /// `origin` names the override in messages.
    pub fn set(&mut self, key: &str, value: &str, origin: &str) {
        self.overrides.push(Override {
            key: key.into(),
            value: value.into(),
            origin: origin.into(),
        });
    }

    pub fn scene(&self) -> Result<Scene, BadInput> {
        let document = self.document()?;
        let scene = Scene::deserialize(Deserializer::from(document.clone()))
            .map_err(|error| self.error_at(error.span(), &reword(error.message())))?;
        let given = Spanned::new(0..0, DeValue::Table(document.into_inner()));
        match overlong_list(&given, &serde_json::json!(scene)) {
            Some((span, message)) => Err(self.error_at(Some(span), &message)),
            None => Ok(scene),
        }
    }

    /// Shows a error at its key's line or, where the key is absent, at the table that lacks it.
    pub fn explain(&self, error: &SceneError) -> BadInput {
        let Ok(document) = self.document() else { return BadInput(error.to_string()) };
        let mut value = &Spanned::new(0..0, DeValue::Table(document.into_inner()));
        for part in error.key.split('.') {
            let by_index = part.parse::<usize>().ok().and_then(|index| value.get_ref().get(index));
            let Some(inner) = by_index.or(value.get_ref().get(part)) else { break };
            value = inner;
        }
        self.error_at(Some(value.span()), &error.to_string())
    }

    /// What an override sets is given a span past the end of the text, which tells its number.
    fn document(&self) -> Result<Spanned<DeTable<'_>>, BadInput> {
        let parsed =
            DeTable::parse(&self.text).map_err(|e| self.error_at(e.span(), e.message()))?;
        let mut root = DeValue::Table(parsed.into_inner());
        for (number, Override { key, value, .. }) in self.overrides.iter().enumerate() {
            let span = self.text.len() + 1 + number..self.text.len() + 2 + number;
            let value =
                DeValue::parse(value).map_or(DeValue::String(value.into()), Spanned::into_inner);
            let parts: Vec<&str> = key.split('.').map(str::trim).collect();
            put(&mut root, &parts, respan(value, &span))
                .map_err(|e| self.error_at(Some(span), &e))?;
        }
        fold_case(&mut root, "")
            .map_err(|key| self.error_at(Some(key.span()), "this key is given twice"))?;
        let DeValue::Table(mut table) = root else { unreachable!("a key has at least one part") };
        complete_built_in_materials(&mut table);
        Ok(Spanned::new(0..0, table))
    }

    fn error_at(&self, span: Option<Range<usize>>, message: &str) -> BadInput {
        let span = span.unwrap_or(0..0);
        if let Some(number) = span.start.checked_sub(self.text.len() + 1) {
            return BadInput(format!("{}: {message}", self.overrides[number].origin));
        }
        let snippet = Snippet::source(&self.text).path(&self.name);
        let group = Group::with_level(Level::ERROR)
            .element(snippet.annotation(AnnotationKind::Primary.span(span)));
        BadInput(format!("{message}\n{}", Renderer::plain().render(&[group])))
    }
}

/// TOML has no null, and leaves such a key out.
pub(super) fn without_nulls(data: &serde_json::Value) -> serde_json::Value {
    match data {
        serde_json::Value::Object(table) => {
            let given = table.iter().filter(|(_, value)| !value.is_null());
            given.map(|(key, value)| (key.clone(), without_nulls(value))).collect()
        }
        serde_json::Value::Array(items) => items.iter().map(without_nulls).collect(),
        plain => plain.clone(),
    }
}

/// Puts keys and choices in lower case, but for the names of materials. Returns a key that then clashes.
fn fold_case<'text>(
    value: &mut DeValue<'text>,
    parent: &str,
) -> Result<(), Spanned<DeString<'text>>> {
    match value {
        DeValue::String(text) if CHOICES.contains(&parent) => *text = text.to_lowercase().into(),
        DeValue::Array(items) => {
            items.iter_mut().try_for_each(|item| fold_case(item.get_mut(), parent))?
        }
        DeValue::Table(table) => {
            for (mut key, mut inner) in std::mem::take(table) {
                if !["materials", "concentration"].contains(&parent) {
                    *key.get_mut() = key.get_ref().to_lowercase().into();
                }
                fold_case(inner.get_mut(), key.get_ref())?;
                if table.insert(key.clone(), inner).is_some() {
                    return Err(key);
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// Gives each table that has a built-in material's name the keys that it leaves out.
fn complete_built_in_materials(scene: &mut DeTable) {
    let Some(DeValue::Table(materials)) = scene.get_mut("materials").map(Spanned::get_mut) else {
        return;
    };
    let built_in = DeTable::parse(MATERIALS).expect("materials.toml is valid").into_inner();
    for (name, material) in materials.iter_mut() {
        let span = material.span();
        let Some(defaults) = built_in.get(name.get_ref().to_lowercase().as_str()) else { continue };
        let defaults = respan(defaults.get_ref().clone(), &span).into_inner();
        if let (DeValue::Table(given), DeValue::Table(defaults)) = (material.get_mut(), defaults) {
            let replaced: Vec<&str> = QUALIFIERS
                .into_iter()
                .filter_map(|(own, qualifier)| given.contains_key(own).then_some(qualifier))
                .collect();
            for (key, value) in defaults {
                if !replaced.contains(&&**key.get_ref()) {
                    given.entry(key).or_insert(value);
                }
            }
        }
    }
}

/// Finds a list that has more values than were read from it, which the deserializer lets pass.
fn overlong_list(
    given: &Spanned<DeValue>,
    read: &serde_json::Value,
) -> Option<(Range<usize>, String)> {
    match (given.get_ref(), read.as_array()) {
        (DeValue::Table(table), _) => {
            table.iter().find_map(|(key, value)| overlong_list(value, &read[&**key.get_ref()]))
        }
        (DeValue::Array(items), Some(read)) if items.len() > read.len() => {
            let (found, expected) = (items.len(), read.len());
            let message =
                format!("this must be a list of {expected} values, not a list of {found}");
            Some((given.span(), message))
        }
        (DeValue::Array(items), Some(read)) => {
            items.iter().zip(read).find_map(|(item, read)| overlong_list(item, read))
        }
        _ => None,
    }
}

fn respan<'text>(value: DeValue<'text>, span: &Range<usize>) -> Spanned<DeValue<'text>> {
    let inner = |value: Spanned<DeValue<'text>>| respan(value.into_inner(), span);
    let value = match value {
        DeValue::Array(items) => DeValue::Array(items.into_iter().map(inner).collect()),
        DeValue::Table(table) => DeValue::Table(
            table
                .into_iter()
                .map(|(k, v)| (Spanned::new(span.clone(), k.into_inner()), inner(v)))
                .collect(),
        ),
        plain => plain,
    };
    Spanned::new(span.clone(), value)
}

fn put<'text>(
    parent: &mut DeValue<'text>,
    key: &[&'text str],
    value: Spanned<DeValue<'text>>,
) -> Result<(), String> {
    let part = key[0];
    let blank = Spanned::new(value.span(), DeValue::Table(DeTable::new()));
    let child = match parent {
        DeValue::Table(table) => {
            let known = table.keys().find(|key| key.get_ref().eq_ignore_ascii_case(part)).cloned();
            table.entry(known.unwrap_or(Spanned::new(value.span(), part.into()))).or_insert(blank)
        }
        DeValue::Array(items) => {
            let count = items.len();
            part.parse().ok().and_then(|index: usize| items.get_mut(index)).ok_or_else(|| {
                format!("`{part}` is not a place in a list of {count}; places count from 0")
            })?
        }
        other => return Err(format!("there is no `{part}` inside a {}", other.type_str())),
    };
    if key.len() > 1 {
        return put(child.get_mut(), &key[1..], value);
    }
    *child = value;
    Ok(())
}
