//! All integration tests, in one binary.

#[macro_use]
extern crate macro_rules_attribute;

#[macro_use]
mod harness;

mod bodies;
mod checkpoints;
mod command_line;
mod contacts;
mod desktop;
mod devices;
mod dissolution;
mod formulations;
mod hard_scenes;
mod holding;
mod instrument;
mod interop;
mod lab_data;
mod layers;
mod library;
mod lightning;
mod liquid;
mod liquid_cases;
mod local_dissolution;
mod looks;
mod machines;
mod mesh_files;
mod meshes;
mod oracle;
mod painted_bodies;
mod pictures;
mod placing;
mod powders;
mod program;
mod projection;
mod recession;
mod reference;
mod safety;
mod sampling;
mod scenes;
mod shadows;
mod solid_cases;
mod sph;
mod stress;
mod studies;
mod support;
mod user_files;
mod video;
mod viewer;
mod vtk;
mod wall_loads;
mod wall_motion;
mod walls;
mod warnings;

fn main() {
    harness::main()
}
