//! Imports and includes point one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::require;

/// A folder of `kernels/` includes only itself and those before it.
const KERNEL_LAYERS: [&str; 11] = [
    "core",
    "geometry",
    "search",
    "materials",
    "solids",
    "powders",
    "dissolution",
    "sources",
    "liquid",
    "diagnostics",
    "backend",
];

fn root() -> Option<&'static Path> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    require("source", fs::metadata(root.join("src"))).map(|_| root)
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) if path.exists() => vec![path.into()],
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// Without its comments and unit tests.
fn code_of(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split("#[cfg(test)]\nmod").next().unwrap().lines();
    lines.map(|line| format!("{}\n", line.split("//").next().unwrap())).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The names that directly follow a prefix such as `crate::`, also inside braces.
fn named_after<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list[..list.find('}').unwrap()]
            .split(',')
            .filter_map(|item| words(item).next())
            .collect(),
        None => Vec::from_iter(words(rest).next()),
    })
}

#[apply(test_case)]
fn a_module_uses_only_those_of_earlier_layers() {
    let Some(root) = root() else { return };
    let mut earlier = Vec::new();
    for layer in include_str!("../../src/lib.rs").split("\n\n") {
        let declared = |line: &'static str| {
            line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')
        };
        let modules: Vec<&str> = layer.lines().filter_map(declared).collect();
        for module in &modules {
            for path in files_under(&root.join("src").join(module)) {
                for used in named_after(&code_of(&path), "crate::") {
                    assert!(
                        used == *module || earlier.contains(&used),
                        "{} uses {used}",
                        path.display()
                    );
                }
            }
        }
        earlier.extend(modules);
    }
    assert!(earlier.contains(&"cli"));
}

#[track_caller]
fn assert_no_circle(mut uses: BTreeMap<String, BTreeSet<String>>, place: &Path) {
    loop {
        let is_leaf = |name: &&String| {
            uses[*name].iter().all(|used| used == *name || !uses.contains_key(used))
        };
        let is_top =
            |name: &&String| uses.iter().all(|(user, used)| user == *name || !used.contains(*name));
        let Some(name) = uses.keys().find(|name| is_leaf(name) || is_top(name)).cloned() else {
            break;
        };
        uses.remove(&name);
    }
    assert!(
        uses.is_empty(),
        "these go round in a circle in {}: {:?}",
        place.display(),
        uses.keys()
    );
}

#[apply(test_case)]
fn the_files_of_a_folder_import_each_other_in_no_circle() {
    let Some(root) = root() else { return };
    let files = files_under(&root.join("src"));
    for parent in files.iter().filter(|path| path.ends_with("mod.rs")) {
        // What `mod.rs` imports from a file, its siblings can reach through `super`.
        let (folder, code) = (parent.parent().unwrap(), code_of(parent));
        let statements = code
            .split(';')
            .filter_map(|statement| statement.split_once("use ")?.1.split_once("::"));
        let homes: BTreeMap<&str, &str> = statements
            .flat_map(|(file, names)| words(names).map(move |name| (name, file)))
            .collect();
        let uses = files
            .iter()
            .filter(|path| path.parent() == Some(folder) && *path != parent)
            .map(|path| {
                let home = |name: &str| homes.get(name).copied().unwrap_or(name).to_owned();
                let code = code_of(path);
                let used = named_after(&code, "super::").map(home).collect();
                (path.file_stem().unwrap().to_string_lossy().into(), used)
            });
        assert_no_circle(uses.collect(), folder);
    }
}

#[apply(test_case)]
fn a_kernel_includes_only_those_of_earlier_layers() {
    let Some(kernels) = root().map(|root| root.join("kernels")) else { return };
    let layer =
        |name: &str| KERNEL_LAYERS.iter().position(|&layer| Some(layer) == words(name).next());
    let mut uses = BTreeMap::new();
    for path in files_under(&kernels) {
        let (name, code) = (path.strip_prefix(&kernels).unwrap().to_str().unwrap(), code_of(&path));
        let own = layer(name).unwrap_or_else(|| panic!("{name} is in no layer"));
        let included =
            code.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
        let included: BTreeSet<String> = included.map(String::from).collect();
        let is_backend = name.starts_with("backend");
        for other in included.iter().filter(|_| !is_backend) {
            let other = other.trim_start_matches("layout/");
            assert!(layer(other).is_some_and(|theirs| theirs <= own), "{name} includes {other}");
            assert!(
                name.starts_with("liquid") || !other.starts_with("liquid/sph"),
                "{name} knows of SPH"
            );
        }
        assert!(
            is_backend || !words(&code).any(|word| word == "World"),
            "{name} takes the whole world"
        );
        uses.insert(name.to_owned(), included);
    }
    assert!(uses.len() > KERNEL_LAYERS.len());
    assert_no_circle(uses, &kernels);
}

#[apply(test_case)]
fn the_simulation_has_no_unsafe_code_outside_the_device() {
    let Some(root) = root() else { return };
    for path in ["model", "sim", "run", "io"]
        .into_iter()
        .flat_map(|module| files_under(&root.join("src").join(module)))
    {
        assert!(!words(&code_of(&path)).any(|word| word == "unsafe"), "{}", path.display());
    }
}

/// This harness would pass over a function with the standard attribute in silence.
#[apply(test_case)]
fn every_test_here_is_registered() {
    let Some(root) = root() else { return };
    for path in files_under(&root.join("tests/all")) {
        assert!(
            !code_of(&path).contains(concat!("#[", "test]")),
            "{}: use #[apply(test_case)]",
            path.display()
        );
    }
}
