//! Where a hand meets the simulation: poses go in, and what there is to feel comes out.

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Pose, Wrench, turn_between};
use crate::scene::Motion;
use crate::sim::Simulation;
use crate::sim::solids::layout::{Body, Hold};

/// The held body as the simulation last saw it.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Feel {
    pub mass: f32,
    /// The mean of its principal moments of inertia.
    pub inertia: f32,
    /// The mass ratio: the mass of liquid that the body would displace over its own, and at least 1.
    #[serde(alias = "heft")]
    pub mass_ratio: f32,
    pub weight: Vec3,
    /// The lever arm from the grip to the centre of mass, before the hand's rotation.
    pub rod: Vec3,
    /// The pose of the centre of mass.
    pub pose: Pose,
    /// The mean loads of the liquid and of contacts since the last feel, with torques about the
    /// centre of mass.
    pub liquid: Wrench,
    pub contact: Wrench,
    /// The work of those two loads on the body since the grasp began (J).
    pub work: f64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Grasp {
    pub body: usize,
    /// The orientation that the scene gave the body.
    placed: Quat,
    /// The time and the body's impulses at the last feel.
    last: (f64, [DVec3; 4]),
    first_work: f64,
}

fn impulses(body: &Body) -> [DVec3; 4] {
    [body.impulse, body.angular_impulse, body.contact_impulse, body.contact_angular_impulse]
}

impl Grasp {
    /// Takes a body by the grip that it is held by, or else by its centre of mass.
    pub fn new(simulation: &mut Simulation, index: usize) -> Result<Self> {
        let body = simulation.body_record(index)?;
        if body.hold.is_active == 0 {
            simulation.set_grip(index, body.shape.centre)?;
            let (orientation, position) = (body.orientation, body.centre.as_vec3());
            simulation
                .hold(index, Hold { orientation, position, is_active: 1, ..Zeroable::zeroed() })?;
        }
        Ok(Self {
            body: index,
            placed: simulation.model().bodies[body.origin as usize].orientation,
            last: (simulation.time(), impulses(&body)),
            first_work: body.work,
        })
    }

    /// The pose that the body is asked to have now.
    pub fn pose(&self, simulation: &Simulation) -> Result<Pose> {
        let hold = simulation.body_record(self.body)?.hold;
        let since = (simulation.time().min(hold.until) - hold.time) as f32;
        let orientation = Quat::from_scaled_axis(hold.angular_velocity * since) * hold.orientation;
        Ok(Pose {
            position: hold.position + hold.velocity * since,
            turn: (orientation * self.placed.conjugate()).normalize(),
        })
    }

    /// Has the hand move steadily from one time and pose to another, and stay there.
    pub fn guide(
        &self,
        simulation: &mut Simulation,
        (time, from): (f64, Pose),
        (until, to): (f64, Pose),
    ) -> Result<()> {
        let rate = (until - time).recip() as f32;
        let hold = Hold {
            orientation: from.turn * self.placed,
            time,
            until,
            position: from.position,
            velocity: (to.position - from.position) * rate,
            angular_velocity: turn_between(from.turn, to.turn) * rate,
            is_active: 1,
            padding: [0; 2],
        };
        Ok(simulation.hold(self.body, hold)?)
    }

    /// A body that the scene made free is let go. Any other stays where the hand left it.
    pub fn release(&self, simulation: &mut Simulation) -> Result<()> {
        let scene_body = simulation.model().bodies.get(self.body);
        if scene_body.is_none_or(|body| body.motion == Motion::Free) {
            simulation.hold(self.body, Zeroable::zeroed())?;
        }
        Ok(())
    }

    /// `None` if no step has been taken since the last call.
    pub fn feel(&mut self, simulation: &Simulation) -> Result<Option<Feel>> {
        let (model, interval) = (simulation.model(), simulation.time() - self.last.0);
        if interval <= 0.0 {
            return Ok(None);
        }
        let body = simulation.body_record(self.body)?;
        let (_, before) = std::mem::replace(&mut self.last, (simulation.time(), impulses(&body)));
        let mean = |n: usize| ((self.last.1[n] - before[n]) / interval).as_vec3();
        Ok(Some(Feel {
            mass: body.mass,
            inertia: body.mass * body.shape.gyration.diagonal().element_sum() / 3.0,
            mass_ratio: (model.scene.liquid.density() as f32 / body.density).max(1.0),
            weight: model.gravity() * body.mass,
            rod: self.placed * (body.shape.centre - body.grip),
            pose: Pose {
                position: body.centre.as_vec3(),
                turn: body.orientation * self.placed.conjugate(),
            },
            liquid: Wrench { force: mean(0), torque: mean(1) },
            contact: Wrench { force: mean(2), torque: mean(3) },
            work: body.work - self.first_work,
        }))
    }
}
