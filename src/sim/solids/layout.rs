use glam::{DVec3, Mat3, Quat, Vec3};

use crate::device::{Buffer, shared};
use crate::sim::core::layout::FixedVec3;

shared! {
    /// The natural frequency of the coupling to a hand, in rad/s.
    const HOLD_RATE: f32 = 100.0;
    ---
    /// A solid particle's place in its body. These are never sorted.
    struct Solid {
        /// Whole-numbered lattice coordinates.
        cell: Vec3,
        /// Its index in `sites`.
        site: u32,
        /// The force of static friction that it holds.
        grip: Vec3,
        /// How far from its centre it touches things.
        radius: f32,
        /// Its body, or `NONE` once it has become liquid.
        body: u32,
        /// The sum of F/F(0)·r over its vacant sites, in its body's frame, and over its liquid neighbours.
        exposure: Vec3,
        facing: Vec3,
        /// The sum of F/F(0) over its liquid neighbours, and their mean pressure at its height.
        liquid_weight: f32,
        liquid_pressure: f32,
        /// Its wetted area, in square spacings.
        area: f32,
        /// The solute that it offers, over its neighbours' weighted room.
        offer: f32,
        /// Its parent in the search for a body's pieces.
        parent: u32,
        /// For the root of a piece: its particles, then its new body.
        piece: u32,
        /// For the root of a piece: whether the piece touches a wall.
        anchored: u32,
        /// Whether it was within a spacing of a wall at the last rebuild.
        is_on_wall: u32,
    }

    /// A point of a body's lattice.
    struct Site {
        /// The share of the particle that remains; zero where there is none.
        fill: f32,
        solid: u32,
    }

    /// The liquid around a dissolving body, from which it takes its rate.
    struct Stream {
        /// The middle of the wetted surface.
        centre: Vec3,
        /// The wetted surface's root-mean-square distance from it.
        radius: f32,
        /// That of a sphere with the wetted area.
        diameter: f32,
        /// How much further than usual it reaches, and whether it has too little room even so.
        widening: f32,
        starved: u32,
        /// The wetted area over the sum of the particles' own.
        area_scale: f32,
        /// The mass-transfer coefficient k, without `speedup`.
        coefficient: f32,
        /// The speed of the liquid past the body.
        speed: f32,
        /// What a square spacing gives up in this exchange.
        release: f32,
        /// The share of its room that each liquid particle nearby fills from `in_transit`.
        delivery: f32,
    }

    /// The pose that a hand asks of a body. It moves on steadily from `time` to `until`.
    struct Hold {
        orientation: Quat,
        time: f64,
        until: f64,
        /// Of the grip.
        position: Vec3,
        velocity: Vec3,
        angular_velocity: Vec3,
        /// The grip, in the body's lattice coordinates.
        grip_cell: Vec3,
        is_active: u32,
        padding: Vec3,
    }

    struct Body {
        orientation: Quat,
        hold: Hold,
        /// The centre of mass.
        centre: DVec3,
        /// The liquid's force and torque, summed over time.
        impulse: DVec3,
        angular_impulse: DVec3,
        /// The same for its contacts.
        contact_impulse: DVec3,
        contact_angular_impulse: DVec3,
        /// The work that the liquid and the contacts have done on it.
        work: f64,
        /// Undissolved solute.
        solute: i64,
        /// Solute that has left the solid and that no liquid particle has taken yet.
        in_transit: i64,
        velocity: Vec3,
        angular_velocity: Vec3,
        /// What the last step added to `velocity` and `angular_velocity`.
        delta_v: Vec3,
        delta_omega: Vec3,
        /// About the centre of mass, in the body's frame.
        inertia: Mat3,
        inverse_inertia: Mat3,
        /// The centre of mass in lattice coordinates.
        centre_cell: Vec3,
        /// The lattice's spacing along each axis.
        cell_size: Vec3,
        /// Of the solid and the solvent that its partly spent particles hold.
        mass: f32,
        density: f32,
        friction: f32,
        /// The summed inverse mass that its contacts meet.
        inverse_effective_mass: f32,
        /// The kinematic pressure around its contacts, taken to the height of its centre.
        ambient_pressure: f32,
        /// Whether liquid surrounds its contacts.
        wet_contacts: u32,
        stream: Stream,
        /// The strides of its lattice in `sites`.
        row: u32,
        layer: u32,
        particles: u32,
        is_soluble: u32,
        is_driven: u32,
        /// The scene's body that it is, or is a piece of.
        origin: u32,
    }

    /// Fixed-point sums over a body's particles, for one step.
    struct Load {
        force: FixedVec3,
        torque: FixedVec3,
        contact_force: FixedVec3,
        contact_torque: FixedVec3,
        inverse_effective_mass: i64,
        wetness: i64,
        rim_weight: i64,
        rim_pressure: i64,
    }

    /// Fixed-point sums for a body, for one exchange.
    struct BodySums {
        particles: i64,
        solute: i64,
        mass: i64,
        moment: FixedVec3,
        squares: FixedVec3,
        /// yz, zx and xy.
        products: FixedVec3,
        exposed_volume: i64,
        exposed_area: i64,
        wetted_area: i64,
        /// The wetted area with partly spent particles counted in part.
        true_area: i64,
        area_moment: FixedVec3,
        area_spread: i64,
        stream_weight: i64,
        stream_velocity: FixedVec3,
        /// The sums of r, r × u and r², for the stream's rotation.
        stream_offset: FixedVec3,
        stream_swirl: FixedVec3,
        stream_spread: i64,
        stream_undersaturation: i64,
        nearby_undersaturation: i64,
        /// The rank and root of the piece that keeps the body's name.
        heir: u64,
    }

    struct BodyCounts {
        bodies: u32,
        /// The particles that became liquid in this exchange, and the pieces that it has found.
        released: u32,
        pieces: u32,
    }

    /// What the liquid solver can bear of a hand.
    struct HandLimits {
        max_speed: f32,
        /// Over the solvent's density.
        max_pressure: f32,
    }

    struct Bodies {
        all: Buffer<Body>,
        counts: Buffer<BodyCounts>,
        loads: Buffer<Load>,
        sums: Buffer<BodySums>,
        solids: Buffer<Solid>,
        sites: Buffer<Site>,
        /// The roots of the pieces that an exchange has found.
        pieces: Buffer<u32>,
        hand_limits: HandLimits,
        /// The speed at which the liquid solver passes on a push. No contact parts faster than a share of it.
        signal_speed: f32,
        /// The size of a typical force on a particle, for fixed-point sums.
        force_unit: f32,
        any_soluble: u32,
        padding: u32,
    }
}
