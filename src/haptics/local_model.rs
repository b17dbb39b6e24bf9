//! The force on the hand, from a proxy of the held body that is stepped at every tick.
//!
//! The simulation's own coupling force would come late, and a late spring feels like treacle or
//! buzzes. So the proxy hangs from the hand by its own spring and damper, which give inertia at
//! once. The simulation supplies what changes more slowly: the liquid's load, smoothed, and the
//! direction in which a wall blocks the body.
//!
//! A load that comes late can do more work on the proxy than it did on the body. The excess is a
//! debt, which a damper pays back (the passivity controller of Hannaford & Ryu 2002). So the hand
//! gets no energy that the liquid did not really give.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Feel, Limits, Pose, TICK, Wrench, turn_between};
use crate::sim::solids::layout::HOLD_RATE;

const DT: f32 = TICK as f32;
/// Loads are smoothed twice over at least this many seconds, or the time between refreshes.
const MIN_SMOOTHING_TIME: f32 = 0.02;
/// The seconds in which a debt is paid, or a proxy that is in a wall comes out.
const RECOVERY_TIME: f32 = 0.1;
/// A wall is remembered for this many seconds after the last contact with it.
const WALL_MEMORY: f32 = 0.05;
/// The share of a device's maximum stiffness that is used.
const STIFFNESS_MARGIN: f32 = 0.8;

/// Two first-order low-pass filters in series, which turn a step into a curve with no corner.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct LowPass([Vec3; 2]);

impl LowPass {
    fn filter(&mut self, value: Vec3, smoothing: f32) -> Vec3 {
        self.0[0] = self.0[0].lerp(value, smoothing);
        self.0[1] = self.0[1].lerp(self.0[0], smoothing);
        self.0[1]
    }
}

/// The proxy's three translational degrees of freedom, or its three rotational ones.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct Axes {
    /// The spring's extension: the hand's position minus the proxy's.
    stretch: Vec3,
    velocity: Vec3,
    load: LowPass,
    /// A wall's contact normal, and the seconds for which it will yet be remembered.
    wall: (Vec3, f32),
}

struct Gains {
    mass: f32,
    stiffness: f32,
    damping: f32,
}

impl Gains {
    /// Critically damped, like the simulation's coupling, as far as a device allows.
    fn within(mass: f32, mass_ratio: f32, max_stiffness: f32, max_damping: f32) -> Self {
        // A spring that is sampled needs a damper of its stiffness times the period to be passive.
        let stiffness = (mass * mass_ratio * HOLD_RATE.powi(2))
            .min(STIFFNESS_MARGIN * max_stiffness)
            .min(max_damping / (2.0 * DT));
        let damping = (2.0 * (stiffness * mass * mass_ratio).sqrt()).min(max_damping);
        Self { mass, stiffness, damping }
    }
}

/// What acts on one set of axes in a tick.
struct Drive {
    /// How far the hand has moved since the last tick.
    travel: Vec3,
    /// The hand's position minus the simulated body's.
    lead: Vec3,
    load: Vec3,
}

impl Axes {
    /// A backward Euler step. Returns the force on the hand, and the work of the load, the wall and the brake.
    fn step(
        &mut self,
        Gains { mass, stiffness, damping }: Gains,
        drive: Drive,
        smoothing: f32,
        brake: f32,
    ) -> (Vec3, f32) {
        let load = self.load.filter(drive.load, smoothing);
        let hand_velocity = drive.travel / DT;
        self.stretch += drive.travel;
        let mut velocity = (mass * self.velocity
            + DT * (load + stiffness * self.stretch + damping * hand_velocity))
            / (mass + DT * damping * (1.0 + brake) + DT * DT * stiffness);
        let (normal, remembered) = self.wall;
        if remembered > 0.0 {
            // The proxy has gone too far by the time that a wall is known. It stops, and then eases out.
            let gap = (drive.lead - self.stretch).dot(normal);
            let min_normal_velocity = -gap / if gap > 0.0 { DT } else { RECOVERY_TIME };
            velocity += normal * (min_normal_velocity - velocity.dot(normal)).max(0.0);
            self.wall.1 -= DT;
        }
        self.stretch -= velocity * DT;
        let coupling_force = stiffness * self.stretch + damping * (hand_velocity - velocity);
        let kinetic_energy_gain =
            mass * (velocity.length_squared() - self.velocity.length_squared()) / 2.0;
        let coupling_work = coupling_force.dot(velocity) * DT;
        self.velocity = velocity;
        (-coupling_force, kinetic_energy_gain - coupling_work)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LocalModel {
    feel: Feel,
    hand: Pose,
    moving: Axes,
    turning: Axes,
    weight: LowPass,
    rod: LowPass,
    /// The recent maximum of the seconds between refreshes.
    interval: f32,
    /// The work done on the proxy, from the same zero as `Feel::work`.
    work: f64,
    /// The work done on the proxy beyond that done on the body, which the brake has yet to take back (J).
    debt: f32,
    /// The brake's damping, over the coupling's.
    brake: f32,
}

impl LocalModel {
    pub fn new(feel: Feel, hand: Pose) -> Self {
        let at_rest = |load| Axes { load: LowPass([load; 2]), ..Default::default() };
        Self {
            feel,
            hand,
            moving: at_rest(feel.liquid.force),
            turning: at_rest(feel.liquid.torque),
            weight: LowPass([feel.weight; 2]),
            rod: LowPass([feel.rod; 2]),
            interval: 0.0,
            work: feel.work,
            debt: 0.0,
            brake: 0.0,
        }
    }

    /// `interval` is the time since the last refresh.
    pub fn refresh(&mut self, feel: Feel, interval: f32) {
        self.feel = feel;
        self.interval = interval.max(0.9 * self.interval);
        self.debt = (self.work - feel.work) as f32;
        for (axes, contact) in
            [(&mut self.moving, feel.contact.force), (&mut self.turning, feel.contact.torque)]
        {
            if let Some(normal) = contact.try_normalize() {
                axes.wall = (normal, WALL_MEMORY + 1.5 * self.interval);
            }
        }
    }

    /// The force on the hand, and the torque about the grip. `scale` is what they will be multiplied by.
    pub fn tick(&mut self, hand: Pose, limits: &Limits, scale: f32) -> Wrench {
        let feel = self.feel;
        let before = std::mem::replace(&mut self.hand, hand);
        let smoothing = DT / self.interval.max(MIN_SMOOTHING_TIME);
        let body_arm = self.rod.filter(feel.rod, smoothing);
        let arm = hand.turn * body_arm;
        // The weight goes straight to the hand, as in the simulation, so that nothing sags under it.
        let weight = self.weight.filter(feel.weight, smoothing);
        if feel.mass == 0.0 {
            let force = weight + self.moving.load.filter(Vec3::ZERO, smoothing);
            return Wrench { force, torque: arm.cross(force) };
        }

        let max_torque_stiffness = limits.torque_stiffness / scale;
        let linear = Gains::within(
            feel.mass,
            feel.mass_ratio,
            limits.stiffness / scale,
            limits.damping / scale,
        );
        let angular = Gains::within(
            feel.inertia,
            feel.mass_ratio,
            max_torque_stiffness,
            max_torque_stiffness * limits.damping / limits.stiffness,
        );
        let max_brake_power = linear.damping * self.moving.velocity.length_squared()
            + angular.damping * self.turning.velocity.length_squared();
        let target_brake = (self.debt / RECOVERY_TIME / max_brake_power.max(1e-20)).clamp(0.0, 1.0);
        self.brake += (target_brake - self.brake) * smoothing;
        self.debt -= self.brake * max_brake_power * DT;

        let drive = Drive {
            travel: hand.position - before.position + arm - before.turn * body_arm,
            lead: hand.position + arm - feel.pose.position,
            load: feel.liquid.force,
        };
        let (coupling_force, linear_work) = self.moving.step(linear, drive, smoothing, self.brake);
        let drive = Drive {
            travel: turn_between(before.turn, hand.turn),
            lead: turn_between(feel.pose.turn, hand.turn),
            load: feel.liquid.torque,
        };
        let (coupling_torque, angular_work) =
            self.turning.step(angular, drive, smoothing, self.brake);
        self.work += f64::from(linear_work + angular_work);
        let force = weight + coupling_force;
        Wrench { force, torque: coupling_torque + arm.cross(force) }
    }
}
