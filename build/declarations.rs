//! Reads what one language declares, and writes it for the other.
//!
//! | declared in | becomes |
//! |---|---|
//! | `shared!` in a `layout.rs` | the C++ header `layout/FOLDER.h` |
//! | `STAGE` in `kernels/` | the entry points of both back ends, and a variant of `Stage` |
//! | `EXPORT` in `kernels/` | a function of `sim::functions` |

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

pub fn generate(out: &Path) {
    let write = |name: &str, text: String| {
        let path = out.join(name);
        fs::create_dir_all(path.parent().expect("it is in OUT_DIR")).expect("OUT_DIR is writable");
        fs::write(path, text).expect("OUT_DIR is writable");
    };
    for path in files_under(Path::new("src")).iter().filter(|path| path.ends_with("layout.rs")) {
        println!("cargo::rerun-if-changed={}", path.display());
        let module = path.parent().and_then(Path::to_str).expect("the path is text");
        write(&header_name(&module.replace('/', "::")), layout_header(&code_of(path)));
    }

    let mut headers = files_under(Path::new("kernels"));
    headers.retain(|path| !path.starts_with("kernels/backend"));
    let code: String = headers.iter().map(|path| code_of(path)).collect();
    // A stage may have a definition for each back end.
    let stages: BTreeMap<&str, &str> = regex(r"(?m)^STAGE\(([\w<>]+)\)\s+(\w+)\(")
        .captures_iter(&code)
        .map(|found| (found.extract::<2>().1[1], found.extract::<2>().1[0]))
        .collect();
    let include = |path: &PathBuf| {
        format!("#include \"{}\"\n", path.strip_prefix("kernels").unwrap_or(path).display())
    };
    let list: String =
        stages.iter().map(|(name, domain)| format!(" F({name}, {domain})")).collect();
    let includes: String = headers.iter().map(include).collect();
    write("stages.h", format!("{includes}#define FOR_EACH_STAGE(F){list}\n"));
    let variants: String =
        stages.keys().map(|name| format!("{}: {name},\n", camel_case(name))).collect();
    write("stages.rs", format!("stages! {{\n{variants}}}\n"));

    let exports = regex(r"(?m)^EXPORT\s+(\w+)\s+(\w+)\(([^)]*)\)");
    let (cpp, rust) = exports.captures_iter(&code).map(|found| export(found.extract().1)).unzip();
    write("exports.h", cpp);
    write("functions.rs", rust);
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the folder is readable");
    let mut paths: Vec<_> =
        entries.map(|entry| entry.expect("the entry is readable").path()).collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

/// A file without its comments.
fn code_of(path: &Path) -> String {
    regex("//.*").replace_all(&fs::read_to_string(path).expect("the file is text"), "").into()
}

fn camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// Of the module that holds a `layout.rs`.
fn header_name(module: &str) -> String {
    let path: Vec<&str> =
        module.split("::").filter(|part| !["src", "crate", "sim"].contains(part)).collect();
    format!("layout/{}.h", if path.is_empty() { "world".into() } else { path.join("/") })
}

/// An array of no length gives its struct the alignment of its type.
fn layout_header(code: &str) -> String {
    let mut header = String::from("#pragma once\n#include \"core/vector.cuh\"\n");
    for used in regex(r"use (crate::[\w:]+)::layout").captures_iter(code) {
        header += &format!("#include \"{}\"\n", header_name(&used[1]));
    }
    let shared = &code[code.find("shared! {").expect("a layout.rs has `shared!`")..];
    let shared = &shared[..shared.find("\n}").expect("the macro's call ends")];
    for found in regex(r"const (\w+): (\w+) = ([^;]+);").captures_iter(shared) {
        header += &format!("constexpr {} {} = {};\n", &found[2], &found[1], &found[3]);
    }
    let field = regex(r"(\w+): (?:\[(\w+); (\w+)\]|([\w<>]+)),");
    for found in regex(r"struct (\w+) \{([^}]*)\}").captures_iter(shared) {
        let (mut alignment, mut members, mut list) = (String::new(), String::new(), String::new());
        for field in field.captures_iter(&found[2]) {
            match field.get(4).map(|kind| kind.as_str()) {
                None if &field[3] == "0" => alignment = format!("alignas({}) ", &field[2]),
                None => members += &format!("    {} {}[{}];\n", &field[2], &field[1], &field[3]),
                Some(kind) => {
                    members += &format!("    {kind} {};\n", &field[1]);
                    list += &format!(" F({kind}, {})", &field[1]);
                }
            }
        }
        let name = &found[1];
        header += &format!(
            "struct {alignment}{name} {{\n{members}}};\n#define FOR_EACH_FIELD_OF_{name}(F){list}\n"
        );
    }
    header
}

/// A C function that takes everything by address, and the Rust that calls it.
fn export([result, name, parameters]: [&str; 3]) -> (String, String) {
    let (mut declared, mut passed, mut rust) = (String::new(), Vec::new(), String::new());
    for found in regex(r"(\w+)&?\s+(\w+)\s*(?:,|$)").captures_iter(parameters) {
        let (kind, parameter) = (&found[1], &found[2]);
        declared += &format!(", const {kind}& {parameter}");
        passed.push(parameter.to_owned());
        rust += &format!("{parameter}: {kind}, ");
    }
    let call = format!("{name}({})", passed.join(", "));
    (
        format!(
            "extern \"C\" void {name}_export({result}& result{declared}) {{ result = {call}; }}\n"
        ),
        format!("host_function! {{ {name}({rust}) -> {result} }}\n"),
    )
}
