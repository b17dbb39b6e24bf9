//! What a checkpoint holds of a run, beside the simulation.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::{BadInput, check};
use crate::haptics::Replay;
use crate::io::{History, Ledger, Outputs};
use crate::lightning::Storm;
use crate::model::Model;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Progress {
    pub outputs: Outputs,
    pub history: History,
    pub ledger: Ledger,
    /// The files in the folder. A resumed run removes any that came later.
    pub files: BTreeSet<String>,
    /// The number and time of each VTK frame.
    pub vtk_times: Vec<(u64, f64)>,
    pub replay: Option<Box<Replay>>,
    pub storm: Storm,
    pub choked_emitters: usize,
}

impl Progress {
    pub(super) fn check(&self, model: &Model) -> Result<(), BadInput> {
        self.outputs.check()?;
        check!(self.storm.fits(model), "its lightning is not the scene's");
        check!(
            self.replay.as_ref().is_none_or(|replay| replay.fits(model)),
            "its hand is not the scene's"
        );
        Ok(())
    }
}
