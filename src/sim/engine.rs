//! The world in a device's memory, and the running of schedules on it.

use std::mem::offset_of;

use bytemuck::Zeroable;

use super::core::ParticleFields;
use super::core::layout::{Clock, FAULT_HALTED, Status};
use super::layout::World;
use super::solids::{Member, Roster};
use crate::columns::{Columns, Element};
use crate::device::{Device, Schedule, Stage};
use crate::error::Result;
use crate::model::Model;

pub struct Engine {
    pub device: Device,
    pub world: World,
    pub fields: ParticleFields,
    pub roster: Roster,
    /// The status at the last pause.
    pub status: Status,
}

impl Engine {
    /// Queues stages, whatever the clock's phase.
    pub fn run(&mut self, stages: &[Stage]) -> Result<()> {
        stages.iter().try_for_each(|&stage| self.device.run(&self.world, stage))
    }

    pub fn set_status(&mut self, status: Status) -> Result<()> {
        self.status = status;
        self.device.upload(self.world.status, &[status])
    }

    /// Empties the world and marks it faulty, so that no stage reads what a failed load has left.
    pub fn halt(&mut self) -> Result<()> {
        let mut status = Status::zeroed();
        status.fault.cause = FAULT_HALTED;
        self.roster.shapes.clear();
        self.device.upload(self.world.bodies.state, &[Zeroable::zeroed()])?;
        self.set_status(status)
    }

    pub fn read_status(&mut self) -> Result<()> {
        self.status = self.device.download_one(self.world.status, 0)?;
        Ok(())
    }

    /// Ends a pause, and asks for the next at a time or a step, whichever comes first.
    pub fn unpause(&mut self, stop_time: f64, stop_step: u64) -> Result<()> {
        let clock = &mut self.status.clock;
        *clock = Clock { stop_time, stop_step, phase: clock.next_phase, ..*clock };
        self.device.upload(self.world.status.member(0, offset_of!(Status, clock)), &[*clock])
    }

    /// Follows the step's schedule until the next pause.
    pub fn resume(&mut self, schedule: &Schedule, stop_time: f64, stop_step: u64) -> Result<()> {
        self.unpause(stop_time, stop_step)?;
        self.device.follow(&self.world, schedule)?;
        self.read_status()
    }

    /// Takes one rebuild of this kind, and no step.
    pub fn rebuild(&mut self, schedule: &Schedule, phase: u32) -> Result<()> {
        self.status.clock.next_phase = phase;
        self.resume(schedule, f64::INFINITY, self.status.clock.steps)
    }

    pub fn members(&self) -> Result<Vec<Member>> {
        self.roster.download(&self.device, &self.world.bodies)
    }

    /// A rebuild must come before the next step.
    pub fn set_members(&mut self, model: &Model, members: &[Member]) -> Result<()> {
        self.roster.upload(&mut self.device, &mut self.world.bodies, model, members)?;
        self.run(&[Stage::PairBodies])
    }

    pub fn particle_count(&self) -> usize {
        self.status.counts.particles as usize
    }

    pub fn download_fields(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Columns> {
        self.fields.download(&self.device, self.particle_count(), is_wanted)
    }

    pub fn download_field<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        Ok(self.download_fields(|field| field == name)?.get(name)?)
    }

    pub fn upload_fields(&mut self, columns: &Columns) -> Result<()> {
        let count = self.particle_count();
        self.fields.upload(&mut self.device, count, columns)
    }
}
