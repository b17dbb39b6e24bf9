//! Reads a file from its bytes, and says what it must hold.

use std::fs;

use glam::DVec3;
use noyes::geometry::{Mesh, read_mesh, volume_within};
use tempfile::tempdir;

use crate::support::assert_near;

/// In the file's own units.
pub fn volume(mesh: &Mesh) -> f64 {
    volume_within(mesh.bounds(), |point| mesh.contains(point)) * f64::from(mesh.file_size).powi(3)
}

pub fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Mesh, String> {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read_mesh(&folder.path().join(name)).map_err(|error| format!("{error:#}"))
}

#[track_caller]
pub fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let said = load(name, bytes).err().expect("it should be refused");
    assert!(said.contains(cause), "{name}: {said}");
}

/// The file is a closed, solid box with these sides and this low corner.
#[track_caller]
pub fn assert_box(name: &str, bytes: impl AsRef<[u8]>, min: DVec3, sides: DVec3) {
    let mesh = load(name, bytes).unwrap();
    let size = (mesh.bounds().size() * mesh.file_size).as_dvec3();
    assert!(size.abs_diff_eq(sides, 1e-5), "{name} has the size {size}");
    let centre = mesh.file_centre;
    assert!(centre.abs_diff_eq(min + sides / 2.0, 1e-5), "{name} has the centre {centre}");
    assert_near(volume(&mesh), sides.element_product(), 1e-3);
    assert_eq!(mesh.boundary_edges, 0, "{name}");
}
