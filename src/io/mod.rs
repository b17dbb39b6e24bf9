//! What a run leaves on disk: tables, a summary, plots, pictures, VTK files and checkpoints.

pub mod checkpoint;
mod csv_file;
mod folder;
mod meshes;
mod outputs;
mod pictures;
mod plot;
mod recording;
mod summary;
mod tables;
mod vtk;

pub use csv_file::{number_cell, text_cell};
pub use folder::Folder;
pub use meshes::write_meshes;
pub use outputs::{Annotation, Colour, MAX_PICTURE_SIDE, Outputs, Pass, Picture, Plane, Style};
pub use pictures::{Video, png};
pub use plot::{Line, Plot, Stroke, time_unit};
pub use recording::Recording;
pub use summary::{History, SUMMARY, finished_time};
pub use tables::{Ledger, Tables};
pub use vtk::VtkSeries;
