use std::path::PathBuf;
use std::time::Duration;

use super::hands::Holding;
use crate::io::Outputs;

/// Where a run's results go.
#[derive(Clone, Debug, Default)]
pub enum Destination {
    /// No file is written.
    #[default]
    Nowhere,
    /// The first of `out/NAME-001`, `out/NAME-002` and so on that does not exist.
    NewFolder,
    Folder(PathBuf),
}

/// All about a [`Run`](crate::Run) that is not in its scene.
#[derive(Clone)]
pub struct RunOptions {
    /// A resumed run goes on in its checkpoint's folder, whatever this says.
    pub destination: Destination,
    /// Allows earlier results to be replaced.
    pub force: bool,
    /// A resumed run adds these to the ones that it had.
    pub outputs: Outputs,
    /// A file for ffmpeg to write.
    pub video: Option<PathBuf>,
    /// A part of the name of the Vulkan adapter that draws, or its number.
    pub adapter: Option<String>,
    pub holding: Holding,
    /// A run writes a checkpoint when it has gone this long by the wall clock without one.
    pub max_unsaved_time: Duration,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            destination: Destination::default(),
            force: false,
            outputs: Outputs::default(),
            video: None,
            adapter: None,
            holding: Holding::default(),
            max_unsaved_time: Duration::from_secs(5 * 60),
        }
    }
}
