//! A hand on a body: a replay that follows simulated time, or a live device that follows wall-clock time.

use anyhow::Result;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{
    Device, Grasp, HandPath, News, Pose, Servo, TICK, Tick, Touch, Vendor, Warning, Workspace,
};
use crate::model::Model;
use crate::sim::Simulation;

/// All that a replay's next tick depends on.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Replay {
    path: HandPath,
    grasp: Grasp,
    touch: Touch,
    ticks: u64,
}

pub enum Hand {
    Replay(Box<Replay>),
    Live { grasp: Box<Grasp>, servo: Servo, pose: Option<Pose> },
}

/// Who holds a scene's held body.
#[derive(Clone, Debug, PartialEq)]
pub enum Holder {
    /// The hand keeps still.
    Nobody,
    /// The body waits for the viewer's mouse.
    Mouse,
    File(HandPath),
    Device(Vendor),
}

impl Holder {
    /// `None` if the scene has no held body. `right` is the direction of the user's right in the scene.
    pub fn take_hold(&self, simulation: &mut Simulation, right: Vec3) -> Result<Option<Hand>> {
        let Some(body) = simulation.model().held_body() else { return Ok(None) };
        let grasp = Grasp::new(simulation, body)?;
        let path = match self {
            Self::Nobody => HandPath::still(grasp.pose(simulation)?),
            Self::Mouse => return Ok(None),
            Self::File(path) => path.measured_from(simulation.model().origin),
            Self::Device(vendor) => {
                let device = Workspace::new(vendor.open()?, simulation.model().bounds, right);
                return Ok(Some(Hand::live(grasp, Box::new(device))));
            }
        };
        let ticks = (simulation.time() / TICK).ceil() as u64;
        Ok(Some(Hand::Replay(Box::new(Replay { path, grasp, touch: Touch::for_replay(), ticks }))))
    }
}

impl Hand {
    /// The device's poses must be measured from the model's origin.
    pub fn live(grasp: Grasp, device: Box<dyn Device>) -> Self {
        Self::Live { grasp: grasp.into(), servo: Servo::start(device), pose: None }
    }

    pub fn grasp(&self) -> &Grasp {
        match self {
            Self::Replay(replay) => &replay.grasp,
            Self::Live { grasp, .. } => grasp,
        }
    }

    /// The simulated time at which a replay's next exchange is due.
    fn due(&self) -> f64 {
        match self {
            Self::Replay(replay) => replay.ticks as f64 * TICK,
            Self::Live { .. } => f64::INFINITY,
        }
    }

    /// Tells the hand the loads on the body, and the simulation where the hand goes. A live hand
    /// gets there in `span`, the simulated time until the next exchange. Returns the new ticks.
    fn exchange(&mut self, simulation: &mut Simulation, span: f64) -> Result<Vec<Tick>> {
        match self {
            Self::Replay(replay) => replay.exchange(simulation),
            Self::Live { grasp, servo, pose } => {
                if let Some(feel) = grasp.feel(simulation)? {
                    servo.tell(News::Felt(feel));
                }
                let ticks = servo.collect()?;
                let time = simulation.time();
                *pose = ticks.last().map(|tick| tick.pose).or(*pose);
                if let Some(pose) = *pose {
                    let until = time + span.max(simulation.time_step().into());
                    grasp.guide(simulation, (time, grasp.pose(simulation)?), (until, pose))?;
                }
                Ok(ticks)
            }
        }
    }

    /// What a live device has warned of since this was last asked.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        if let Self::Live { servo, .. } = self { servo.warnings().collect() } else { Vec::new() }
    }

    /// Brings a live device's force to zero until the next exchange.
    pub fn pause(&mut self) {
        if let Self::Live { servo, .. } = self {
            servo.tell(News::Stopped);
        }
    }
}

/// Steps to a time with some hands on the simulation. `on_ticks` gets the result of each
/// exchange, with the index of its hand.
pub fn advance(
    simulation: &mut Simulation,
    hands: &mut [Hand],
    time: f64,
    mut on_ticks: impl FnMut(usize, Result<Vec<Tick>>) -> Result<()>,
) -> Result<()> {
    loop {
        for (index, hand) in hands.iter_mut().enumerate() {
            on_ticks(index, hand.exchange(simulation, time - simulation.time()))?;
        }
        if simulation.time() >= time {
            return Ok(());
        }
        simulation.advance_to(hands.iter().map(Hand::due).fold(time, f64::min))?;
    }
}

impl Replay {
    /// Whether one from a checkpoint can be of this model.
    pub(crate) fn fits(&self, model: &Model) -> bool {
        !self.path.is_empty() && model.held_body() == Some(self.grasp.body)
    }

    /// Has the hand go steadily from where it is `now` to a position and a turn. Those that are left
    /// out stay as they are.
    pub(crate) fn head_for(
        &mut self,
        now: f64,
        arrival: f64,
        position: Option<Vec3>,
        turn: Option<Quat>,
    ) {
        let from = self.path.pose_at(now);
        let to =
            Pose { position: position.unwrap_or(from.position), turn: turn.unwrap_or(from.turn) };
        self.path.head_for(now, arrival.max(now + TICK), to);
    }

    /// Whether its next tick is the one after this time.
    pub(crate) fn is_at(&self, time: f64) -> bool {
        (self.ticks as f64 - time / TICK).abs() <= 2.0
    }

    fn exchange(&mut self, simulation: &mut Simulation) -> Result<Vec<Tick>> {
        let mut ticks = Vec::new();
        while self.ticks as f64 * TICK <= simulation.time() {
            let time = self.ticks as f64 * TICK;
            // A step may be longer than a tick, and the hand must not stop within it.
            let step = f64::from(simulation.time_step());
            let next =
                if step > TICK { simulation.time() + step } else { (self.ticks + 1) as f64 * TICK };
            let news = self.grasp.feel(simulation)?.map_or(News::Nothing, News::Felt);
            let tick = self.touch.tick(&mut self.path, time, news)?;
            self.grasp.guide(simulation, (time, tick.pose), (next, self.path.pose_at(next)))?;
            self.ticks += 1;
            ticks.push(tick);
        }
        Ok(ticks)
    }
}
