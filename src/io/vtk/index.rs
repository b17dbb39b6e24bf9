//! `series.pvd`, which lists a series' files with their times.
//!
//! The file is only ever replaced whole, so neither a reader nor a kill finds it half written. To do
//! that after every frame would take quadratic time. It is replaced once the frames that it lacks
//! are as large as it is, which at worst doubles the bytes that a series writes.

use anyhow::Result;

use super::VtkSeries;
use crate::io::Folder;

pub const STILL_WALLS: &str = "still-walls.vtp";

pub fn particles_file(frame: u64) -> String {
    format!("particles-{frame:06}.vtp")
}

pub fn moving_walls_file(frame: u64) -> String {
    format!("moving-walls-{frame:06}.vtp")
}

pub fn grains_file(frame: u64) -> String {
    format!("grains-{frame:06}.vtp")
}

/// The files that a frame has beside its particles.
#[derive(Clone, Copy)]
pub struct Extras {
    pub moving_walls: bool,
    pub grains: bool,
}

pub struct Index<'a> {
    folder: &'a Folder,
    extras: Extras,
    /// The XML of every frame so far.
    data_sets: String,
    /// The size of the frames that the file does not list yet.
    unlisted_bytes: usize,
}

impl<'a> Index<'a> {
    /// `earlier` has the number and time of each frame that a resumed run keeps. The file is cut back
    /// to those at once, since the files of any later ones are gone.
    pub fn new(folder: &'a Folder, extras: Extras, earlier: &[(u64, f64)]) -> Result<Self> {
        let mut index = Self { folder, extras, data_sets: String::new(), unlisted_bytes: 0 };
        for &(frame, time) in earlier {
            index.push(frame, time);
        }
        if !earlier.is_empty() {
            index.write()?;
        }
        Ok(index)
    }

    /// Adds a frame whose files, of `bytes` in all, have been written.
    pub fn add(&mut self, frame: u64, time: f64, bytes: usize) -> Result<()> {
        self.push(frame, time);
        self.unlisted_bytes += bytes;
        if self.unlisted_bytes >= self.data_sets.len() { self.write() } else { Ok(()) }
    }

    /// Makes the file list every frame.
    pub fn flush(&mut self) -> Result<()> {
        if self.unlisted_bytes > 0 { self.write() } else { Ok(()) }
    }

    fn push(&mut self, frame: u64, time: f64) {
        let mut parts =
            vec![("particles", particles_file(frame)), ("still-walls", STILL_WALLS.into())];
        if self.extras.moving_walls {
            parts.push(("moving-walls", moving_walls_file(frame)));
        }
        if self.extras.grains {
            parts.push(("grains", grains_file(frame)));
        }
        for (part, (name, file)) in parts.iter().enumerate() {
            self.data_sets += &format!(
                "<DataSet timestep=\"{time}\" part=\"{part}\" name=\"{name}\" file=\"{file}\"/>\n"
            );
        }
    }

    fn write(&mut self) -> Result<()> {
        let xml = format!(
            r#"<?xml version="1.0"?>
<VTKFile type="Collection" version="1.0">
<Collection>
{}</Collection>
</VTKFile>
"#,
            self.data_sets
        );
        self.folder.write(VtkSeries::INDEX, xml)?;
        self.unlisted_bytes = 0;
        Ok(())
    }
}
