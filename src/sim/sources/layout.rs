use glam::{Quat, Vec3};

use crate::device::{Buffer, shared};

shared! {
    ---
    /// A round or oblong nozzle that pours layers of particles.
    struct Emitter {
        /// The nozzle pours along its own z.
        rotation: Quat,
        position: Vec3,
        speed: f32,
        start: f64,
        stop: f64,
        /// In each particle.
        mixture: [i64; 8],
        /// The half extents of its mouth.
        half_width: f32,
        half_height: f32,
        is_round: u32,
        /// The distance between layers, chosen so that the flow rate is exact.
        pitch: f32,
        /// Its layer's points in `nozzle_points`.
        first_point: u32,
        point_count: u32,
        /// How far behind its mouth it moves the liquid.
        nozzle_length: f32,
        padding: f32,
    }

    /// What an emitter has done so far.
    struct Outflow {
        /// The layers that have fallen due.
        layers: u32,
        /// Whether the container was too full for the latest of them.
        is_choked: u32,
    }

    /// The solute that has come in and gone out.
    struct SourceTotals {
        poured: [i64; 8],
        drained: [i64; 8],
        /// The particles that emitters have poured and that are still in the scene, where they are renewed.
        resident: i64,
        /// When they were last renewed, and by what share.
        renewal_time: f64,
        renewal: f32,
        has_drained: u32,
    }

    struct Sources {
        emitters: Buffer<Emitter>,
        outflows: Buffer<Outflow>,
        nozzle_points: Buffer<Vec3>,
        totals: Buffer<SourceTotals>,
        /// For each particle, one more than the emitter that poured it, or zero. It is empty unless
        /// a flow through the scene is renewed.
        inlets: Buffer<u32>,
        /// The drains' shapes follow the walls'.
        drain_count: u32,
        /// `speedup` less one.
        extra_renewals: f32,
    }
}
