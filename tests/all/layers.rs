//! Imports point one way, through the layers that `src/lib.rs` lists.

use std::fs;
use std::path::Path;

fn text_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text_under(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path)
            .or_else(|_| fs::read_to_string(path.with_extension("rs")))
            .unwrap(),
    }
}

#[test]
fn a_module_uses_only_those_of_earlier_layers() {
    let mut earlier = Vec::new();
    for layer in include_str!("../../src/lib.rs").split("\n\n") {
        let modules: Vec<&str> = layer
            .lines()
            .filter_map(|line| {
                line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')
            })
            .collect();
        for module in &modules {
            let text = text_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
            for path in text
                .lines()
                .filter(|line| !line.contains("//"))
                .flat_map(|line| line.split("crate::").skip(1))
            {
                let used = path.split(|c: char| !c.is_alphabetic()).next().unwrap();
                assert!(used == *module || earlier.contains(&used), "{module} uses {path}");
            }
        }
        earlier.extend(modules);
    }
    assert!(earlier.contains(&"cli"));
}
