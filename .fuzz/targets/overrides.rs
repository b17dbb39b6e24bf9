//! Each line is a `--set` for a scene with a little of everything.
#![no_main]

use noyes::scene::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut source =
        Source::from_text("all.toml", include_str!("../../tests/fixtures/everything.toml"));
    for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
        source.set(key, value, "--set");
    }
    // A mesh would name a file of this machine.
    if let Ok(scene) = source.scene()
        && !text.to_lowercase().contains("mesh")
        && let Err(error) = noyes::model::Plan::new(scene, &source.folder)
    {
        assert!(!source.explain(&error).0.is_empty());
    }
});
