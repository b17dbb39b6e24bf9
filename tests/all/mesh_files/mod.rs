//! Meshes in each format, as scanners and CAD programs write them.

mod checks;
mod formats;
mod gltf;
mod refusals;
mod samples;
mod surfaces;
