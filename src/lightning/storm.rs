//! The lightning of a running scene: when its bolts strike, and those that a user adds and steers.

use std::collections::BTreeSet;

use anyhow::Result;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::bolt::Bolt;
use super::obstruction::{Obstruction, grow_all};
use super::strike::{Flash, Strike};
use super::{BoltError, Settings};
use crate::error::SceneError;
use crate::model::Model;
use crate::scene::units::exact_vector;
use crate::sim::Simulation;

/// The lightning of a running scene. Its points are measured from the model's origin.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Storm {
    /// The scene's bolts, grown round it as it starts.
    pub(crate) planned: Vec<Bolt>,
    /// The indices of those that have started.
    started: BTreeSet<usize>,
    strikes: Vec<Strike>,
}

/// The first point at or above one that is clear of bodies and obstacles.
fn lift(obstruction: &Obstruction, point: Vec3, step: f32) -> Vec3 {
    let is_clear = |&point: &Vec3| {
        !obstruction.is_near_obstacle(point, step) && !obstruction.is_near_body(point, step)
    };
    (0..128).map(|n| point + Vec3::Z * step * n as f32).find(is_clear).unwrap_or(point)
}

impl Storm {
    /// Grows a scene's bolts. The inner error is the scene's own.
    pub fn of(model: &Model) -> crate::error::Result<Result<Self, SceneError>> {
        if model.scene.lightning.is_empty() {
            return Ok(Ok(Self::default()));
        }
        Ok(grow_all(model, &Obstruction::at_start(model)?)
            .map(|planned| Self { planned, ..Self::default() }))
    }

    /// Whether one from a checkpoint can be of this model.
    pub(crate) fn fits(&self, model: &Model) -> bool {
        self.planned.len() == model.scene.lightning.len()
            && self.planned.iter().all(Bolt::is_tree)
            && self.strikes.iter().all(Strike::is_sound)
    }

    /// The scene's bolts will strike again.
    pub fn rewind(&mut self) {
        self.started.clear();
        self.strikes.clear();
    }

    fn waiting(&self, model: &Model) -> impl Iterator<Item = (usize, f64)> {
        model
            .scene
            .lightning
            .iter()
            .map(|bolt| bolt.at.0)
            .enumerate()
            .filter(|(index, _)| !self.started.contains(index))
    }

    /// When the next of the scene's bolts starts.
    pub fn next(&self, model: &Model) -> f64 {
        self.waiting(model).map(|(_, at)| at).fold(f64::INFINITY, f64::min)
    }

    /// Starts the bolts that are due, and returns each with its index. One that something has moved
    /// into the way of is grown again, which may fail.
    pub fn update(
        &mut self,
        simulation: &Simulation,
    ) -> Result<Vec<(usize, Result<Bolt, BoltError>)>> {
        let (model, time) = (simulation.model(), simulation.time());
        self.strikes.retain(|strike| !strike.is_over(time));
        let due: Vec<usize> =
            self.waiting(model).filter(|&(_, at)| at <= time).map(|(index, _)| index).collect();
        if due.is_empty() {
            return Ok(Vec::new());
        }
        let obstruction = Obstruction::now(simulation)?;
        let start = |index: usize| {
            let (wanted, planned) = (&model.scene.lightning[index], &self.planned[index]);
            let closed = obstruction.towards(model.to_local(exact_vector(wanted.to)));
            let is_blocked = planned
                .segments()
                .iter()
                .any(|segment| closed(segment.from.midpoint(segment.to), 0.0));
            let bolt =
                if is_blocked { obstruction.grow(model, wanted) } else { Ok(planned.clone()) };
            self.started.insert(index);
            self.strikes.extend(
                bolt.iter().map(|bolt| Strike::new(bolt.clone(), wanted.at.0, wanted.descent.0)),
            );
            (index, bolt)
        };
        Ok(due.into_iter().map(start).collect())
    }

    /// Starts a bolt that falls for `descent` seconds. A target in a body or an obstacle rises to its top.
    pub fn strike(
        &mut self,
        simulation: &Simulation,
        from: Vec3,
        to: Vec3,
        settings: Settings,
        descent: f64,
    ) -> Result<()> {
        let obstruction = Obstruction::now(simulation)?;
        let to = lift(&obstruction, to, from.distance(to) / settings.grid as f32);
        let bolt = Bolt::grow(from, None, to, settings, &obstruction.towards(to))?;
        self.strikes.push(Strike::new(bolt, simulation.time(), descent));
        Ok(())
    }

    pub fn is_falling(&self, time: f64) -> bool {
        self.strikes.iter().any(|strike| strike.is_falling(time))
    }

    /// Sends the newest falling bolt to another target, if it can get there.
    pub fn steer(&mut self, simulation: &Simulation, to: Vec3) -> Result<()> {
        if let Some(strike) =
            self.strikes.iter_mut().rfind(|strike| strike.is_falling(simulation.time()))
        {
            let obstruction = Obstruction::now(simulation)?;
            let to = lift(&obstruction, to, strike.bolt.cell());
            let _ = strike.steer(simulation.time(), to, &obstruction.towards(to));
        }
        Ok(())
    }

    pub fn flashes(&self, time: f64) -> Vec<Flash> {
        self.strikes.iter().filter_map(|strike| strike.flash(time)).collect()
    }
}
