//! No mesh file causes a panic. The first byte chooses its format.
#![no_main]

const EXTENSIONS: [&str; 7] = [".obj", ".stl", ".ply", ".off", ".gltf", ".glb", ".3mf"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&format, contents)) = bytes.split_first() else { return };
    let file = tempfile::Builder::new()
        .suffix(EXTENSIONS[usize::from(format) % EXTENSIONS.len()])
        .tempfile()
        .unwrap();
    std::fs::write(&file, contents).unwrap();
    let _ = noyes::geometry::read_mesh(file.path());
});
