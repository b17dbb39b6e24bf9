//! A scene run at every combination of some values, in a folder that any number of processes may share.
//!
//! A member's own folder says how far it has got: a summary means that it has finished, and a
//! checkpoint that it can go on. So a sweep may be killed at any moment, and started again.

mod members;
mod report;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Context;

pub use members::{Member, Refinement, Variation};
pub use report::{Report, Status};

use crate::error::{BadInput, Result, check};
use crate::io::{Folder, checkpoint, finished_time};
use crate::run::{Destination, Overrides, Run, RunOptions};
use crate::sim::Backend;

/// Lists the members.
pub const DEFINITION: &str = "sweep.json";
/// In a member's folder, why it failed.
const FAILURE: &str = "error.txt";

pub struct Sweep {
    base: Overrides,
    pub members: Vec<Member>,
    pub folder: PathBuf,
}

/// The members of the sweep that a folder holds.
pub fn members_in(folder: &Path) -> Option<Vec<Member>> {
    serde_json::from_slice(&std::fs::read(folder.join(DEFINITION)).ok()?).ok()
}

impl Sweep {
    /// Writes nothing yet. The back end matters only to built-in scenes, which are coarser on the CPU.
    pub fn new(
        base: Overrides,
        variations: &[Variation],
        converge: bool,
        backend: &Backend,
        folder: PathBuf,
    ) -> Result<Self> {
        let members = members::list(&base, variations, converge, backend)?;
        Ok(Self { base, members, folder })
    }

    /// Makes the folder this sweep's. `force` removes what another sweep or run has written there.
    pub fn claim(&self, force: bool) -> Result<()> {
        let folder = Folder::wait_for(&self.folder)?;
        let earlier = members_in(&self.folder);
        if earlier.as_ref() == Some(&self.members) && !force {
            return Ok(());
        }
        let path = self.folder.display();
        check!(
            force || earlier.is_none(),
            "{path} holds a sweep of another scene or of other values; add --force to replace it, or choose another --out"
        );
        check!(
            force || folder.files().is_empty(),
            "{path} holds earlier results; add --force to replace them, or choose another --out"
        );
        for name in [DEFINITION, report::TABLE, report::PLOT] {
            check!(
                folder.files().contains(name) || !self.folder.join(name).exists(),
                "{path}/{name} was not written by Noyes; move it, or choose another --out"
            );
        }
        for member in earlier.iter().flatten().chain(&self.members) {
            // A stored name may not lead out of the folder.
            let own =
                self.folder.join(Path::new(&member.name).file_name().unwrap_or("run".as_ref()));
            if own.exists() {
                Folder::claim(&own, &[], force)?;
            }
        }
        folder.keep_only(&Default::default())?;
        Ok(folder
            .write(DEFINITION, serde_json::to_string_pretty(&self.members).context(DEFINITION)?)?)
    }

    pub fn is_finished(&self, index: usize) -> bool {
        finished_time(&self.folder.join(&self.members[index].name)).is_some()
    }

    /// Runs a member, or goes on with it. `between` is as for [`Run::finish`], and so is the result.
    /// Its folder is told of any failure.
    pub fn run(
        &self,
        index: usize,
        backend: &Backend,
        options: &RunOptions,
        between: impl FnMut(&mut Run) -> ControlFlow<()>,
    ) -> Result<bool> {
        let (member, folder) = (&self.members[index], self.folder.join(&self.members[index].name));
        let options = RunOptions {
            destination: Destination::Folder(folder.clone()),
            force: true,
            ..options.clone()
        };
        let resumed = folder
            .join(checkpoint::NAME)
            .exists()
            .then(|| Run::resume(&folder, None, backend, options.clone()));
        // One whose checkpoint cannot be used starts again.
        let run = resumed.and_then(Result::ok).map_or_else(
            || Run::start(member.setup(&self.base, backend)?.build(backend)?, backend, options),
            Ok,
        );
        let outcome = run.and_then(|mut run| run.finish(between));
        if let Err(error) = &outcome {
            std::fs::create_dir_all(&folder).map_err(|error| BadInput(error.to_string()))?;
            // A folder that another process is writing in is left to it.
            if let Ok(own) = Folder::open(&folder) {
                own.write(FAILURE, format!("{error}\n"))?;
            }
        }
        outcome
    }

    /// Gathers what its members have so far, and writes its table and its plot.
    pub fn report(&self) -> Result<Report> {
        let folder = Folder::wait_for(&self.folder)?;
        let report = Report::gather(&self.folder, &self.members, FAILURE);
        report.write(&folder)?;
        Ok(report)
    }
}
