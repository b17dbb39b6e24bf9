//! The hands on a run: the holder of the scene's held body, and the mouse.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use glam::Vec3;

use crate::error::{BadInput, check};
use crate::haptics::{self, Grasp, Hand, Holder, Mouse, Replay, Tick, Warning};
use crate::io::Recording;
use crate::sim::Simulation;

/// The seconds over which ticks are counted for their rate.
const RATE_WINDOW: f64 = 0.5;

/// Who holds the scene's held body, and where that is recorded. It can outlast a run.
#[derive(Clone)]
pub struct Holding {
    pub holder: Holder,
    pub recording: Option<Arc<Mutex<Recording>>>,
    /// The direction of the user's right in the scene, for a haptic device.
    pub right: Vec3,
}

impl Default for Holding {
    fn default() -> Self {
        Self { holder: Holder::Nobody, recording: None, right: Vec3::X }
    }
}

pub struct Hands {
    holding: Holding,
    /// The holder's, then the mouse's.
    all: Vec<Hand>,
    has_grabbed: bool,
    /// In a pause only a replay follows the simulation, so that a live device gives no force.
    is_paused: bool,
    /// The newest hand's last tick, and its ticks a second.
    pub felt: Option<Tick>,
    pub rate: f64,
    /// The newest hand's ticks since `counted_since`.
    counted_ticks: usize,
    counted_since: Instant,
    /// Why a hand was let go of, until that has been reported.
    pub failure: Option<anyhow::Error>,
    /// The warnings of hands that have gone, until they have been reported.
    last_warnings: Vec<Warning>,
}

impl Hands {
    pub fn new(holding: Holding) -> Self {
        Self {
            holding,
            all: Vec::new(),
            has_grabbed: false,
            is_paused: false,
            felt: None,
            rate: 0.0,
            counted_ticks: 0,
            counted_since: Instant::now(),
            failure: None,
            last_warnings: Vec::new(),
        }
    }

    /// Lets go of everything, which turns any device's force off.
    pub fn clear(&mut self) {
        self.last_warnings = self.take_warnings().collect();
        self.all.clear();
        self.has_grabbed = false;
        self.felt = None;
    }

    pub fn take_hold(&mut self, simulation: &mut Simulation) {
        match self.holding.holder.take_hold(simulation, self.holding.right) {
            Ok(hand) => self.all.extend(hand),
            Err(error) => self.failure = Some(error),
        }
    }

    pub(super) fn replay(&self) -> Option<Box<Replay>> {
        if let [Hand::Replay(replay), ..] = &self.all[..] { Some(replay.clone()) } else { None }
    }

    pub(super) fn replay_mut(&mut self) -> Option<&mut Replay> {
        if let [Hand::Replay(replay), ..] = &mut self.all[..] { Some(replay) } else { None }
    }

    pub(super) fn go_on_with(&mut self, replay: Box<Replay>, time: f64) -> Result<(), BadInput> {
        check!(replay.is_at(time), "the checkpoint is damaged: its hand is not at its time");
        self.all.push(Hand::Replay(replay));
        Ok(())
    }

    pub fn is_live(&self) -> bool {
        self.all.iter().any(|hand| matches!(hand, Hand::Live { .. }))
    }

    pub fn take_warnings(&mut self) -> impl Iterator<Item = Warning> {
        self.last_warnings.drain(..).chain(self.all.iter_mut().flat_map(Hand::take_warnings))
    }

    pub fn newest_body(&self) -> Option<usize> {
        self.all.last().map(|hand| hand.grasp().body)
    }

    /// A body that another hand has is left to it.
    pub fn grab(
        &mut self,
        simulation: &mut Simulation,
        body: usize,
        mut mouse: Box<Mouse>,
    ) -> Result<()> {
        if !self.has_grabbed
            && self.newest_body() != Some(body)
            && body < simulation.body_records()?.len()
        {
            let grasp = Grasp::new(simulation, body)?;
            mouse.start = grasp.pose(simulation)?;
            self.all.push(Hand::live(grasp, mouse));
            self.has_grabbed = true;
        }
        Ok(())
    }

    pub fn release(&mut self, simulation: &mut Simulation) -> Result<()> {
        let Some(hand) = self.all.pop_if(|_| std::mem::take(&mut self.has_grabbed)) else {
            return Ok(());
        };
        self.felt = None;
        hand.grasp().release(simulation)
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.all.iter_mut().for_each(Hand::pause);
    }

    /// Steps to a time. Returns the ticks of the hand on the scene's held body, in simulated time.
    pub(super) fn advance(&mut self, simulation: &mut Simulation, time: f64) -> Result<Vec<Tick>> {
        let count = self
            .all
            .iter()
            .take_while(|hand| !self.is_paused || matches!(hand, Hand::Replay(_)))
            .count();
        let (start, held) = (simulation.time(), simulation.model().held_body());
        let holder = self.all[..count].iter().position(|hand| Some(hand.grasp().body) == held);
        let (mut lost, mut ticks) = (None, Vec::new());
        haptics::advance(simulation, &mut self.all[..count], time, |index, new| {
            let new = new.unwrap_or_else(|error| {
                lost = Some(index);
                self.failure.get_or_insert(error);
                Vec::new()
            });
            if index + 1 == count {
                self.counted_ticks += new.len();
                self.felt = new.last().copied().or(self.felt);
            }
            ticks.extend(new.into_iter().filter(|_| Some(index) == holder));
            Ok(())
        })?;
        if holder.is_some_and(|index| matches!(self.all[index], Hand::Live { .. })) {
            // A live hand keeps the wall clock's time, so its ticks are spread over the slice.
            let step = (simulation.time() - start) / ticks.len() as f64;
            (1..).zip(&mut ticks).for_each(|(n, tick)| tick.time = start + step * f64::from(n));
        }
        if let Some(index) = lost {
            self.last_warnings.extend(self.all.remove(index).take_warnings());
            self.felt = None;
            self.has_grabbed &= index < self.all.len();
        }
        self.update_rate();
        self.record(simulation, holder.map(|_| &ticks[..])).map(|()| ticks)
    }

    fn update_rate(&mut self) {
        let elapsed = self.counted_since.elapsed().as_secs_f64();
        if elapsed > RATE_WINDOW {
            self.rate = std::mem::take(&mut self.counted_ticks) as f64 / elapsed;
            self.counted_since = Instant::now();
        }
    }

    /// With no hand on the held body, the pose that it was left in is recorded.
    fn record(&self, simulation: &mut Simulation, ticks: Option<&[Tick]>) -> Result<()> {
        let (Some(recording), Some(held)) =
            (&self.holding.recording, simulation.model().held_body())
        else {
            return Ok(());
        };
        let (mut recording, origin) =
            (recording.lock().unwrap_or_else(PoisonError::into_inner), simulation.model().origin);
        match ticks {
            Some(ticks) => {
                ticks.iter().try_for_each(|tick| recording.add(tick.time, tick.pose, origin))
            }
            None => recording.add(
                simulation.time(),
                Grasp::new(simulation, held)?.pose(simulation)?,
                origin,
            ),
        }
    }
}
