//! What the kernels take for granted of a model. A plan builds only such models, but one may also
//! come from a checkpoint, or have been changed by a program.

use super::bodies::Body;
use super::powders::{MAX_PARCELS, PowderSource};
use super::reader::MAX_NESTING;
use super::shapes::MAX_BODIES;
use super::walls::{Node, Primitive, Wall};
use super::{MAX_PARTICLES, MAX_SUBSTANCES, Model, Substance, checks};
use crate::error::{BadInput, check};
use crate::geometry::{Bounds, DistanceField};
use crate::scene::FlowSolver;

impl Model {
    pub(crate) fn check(&self) -> Result<(), BadInput> {
        let scene = &self.scene;
        checks::check_counts(scene)
            .and(checks::check_settings(scene))
            .map_err(|error| BadInput(error.to_string()))?;
        check!(
            scene.simulation.sound_speed.is_some() && scene.simulation.cfl.is_some(),
            "the scene lacks its sound speed or cfl"
        );
        check!(
            self.walls.len() == 1 + scene.obstacle.len() && self.probes.len() == scene.probe.len(),
            "the walls or probes are not the scene's"
        );
        check!(
            self.origin.is_finite() && is_sound(self.bounds),
            "the container's bounds are out of range"
        );
        self.walls.iter().chain(&self.drains).try_for_each(check_wall)?;
        check!(
            self.fields.iter().all(DistanceField::is_sound),
            "a body's distance field is malformed"
        );
        let substances = self.substances.len();
        check!(
            substances <= MAX_SUBSTANCES && self.substances.iter().all(Substance::is_sound),
            "a substance's solubility is out of range"
        );
        check!(
            self.makeups.len() == self.fields.len()
                && self.makeups.iter().all(|makeup| makeup.is_sound(substances))
                && self.probes.iter().all(|probe| probe.substance.is_none_or(|n| n < substances)),
            "a body's materials or a probe's substance are malformed"
        );
        self.bodies.iter().try_for_each(|body| self.check_body(body))?;
        check!(self.bodies.len() <= MAX_BODIES, "there are too many bodies");
        let capacity = self.particle_capacity as usize;
        // A plan's estimate may be a little under the count.
        check!(
            (self.liquid_particles..=capacity).contains(&self.starting_particles)
                && (1.0..1.03 * MAX_PARTICLES).contains(&(capacity as f64)),
            "the numbers of particles do not agree"
        );
        for emitter in &self.emitters {
            let is_pouring =
                emitter.speed > 0.0 && emitter.pitch > 0.0 && !emitter.points.is_empty();
            let mut amounts = self.substances.iter().zip(emitter.mixture);
            let is_held = amounts.all(|(it, amount)| (0..=it.saturation()).contains(&amount));
            check!(is_pouring && is_held, "an emitter's values are out of range");
        }
        for powder in &self.powders {
            let has_source = match powder.source {
                PowderSource::Poured(start) => start >= 0.0,
                PowderSource::Crumbs { body, part } => self
                    .bodies
                    .get(body)
                    .is_some_and(|body| part < self.makeups[body.field].parts.len()),
            };
            check!(
                has_source && powder.parcels > 0 && powder.part.is_sound(self.substances.len()),
                "the powder `{}` is malformed",
                powder.name
            );
        }
        check!(
            self.parcels() <= MAX_PARCELS
                && (self.powders.is_empty() || scene.simulation.solver() == FlowSolver::Projection),
            "its powders cannot be carried"
        );
        Ok(())
    }

    fn check_body(&self, body: &Body) -> Result<(), BadInput> {
        let particles = body.volume / self.scene.simulation.spacing.0.powi(3);
        check!(
            body.field < self.fields.len()
                && particles > 0.0
                && particles <= self.starting_particles as f64 + 1.0
                && body.trajectory.is_sound(),
            "the shape or motion of `{}` is malformed",
            body.name
        );
        Ok(())
    }

    /// Also that it has the particles to start from.
    pub(crate) fn check_start(&self) -> Result<(), BadInput> {
        self.check()?;
        let poured = self.powders.iter().filter(|it| matches!(it.source, PowderSource::Poured(_)));
        let parcels: usize = poured.map(|powder| powder.parcels as usize).sum();
        check!(
            self.liquid.len() == self.liquid_particles()
                && self.pooled_particles() <= self.liquid.len()
                && self.liquid.iter().all(|drop| (drop.fill as usize) < self.mixtures.len())
                && self.parcel_places.len() == parcels,
            "this model lacks the particles to start from, as a checkpoint's does; restore its state instead"
        );
        Ok(())
    }
}

fn is_sound(bounds: Bounds) -> bool {
    !bounds.is_empty() && bounds.reach().max_element() < 1e20
}

fn check_wall(wall: &Wall) -> Result<(), BadInput> {
    check!(is_sound(wall.bounds), "a wall's bounds are out of range");
    check!(wall.trajectory.is_sound(), "a wall's motion is out of range");
    let mut depth = 0_usize;
    for node in &wall.nodes {
        depth = match node {
            Node::Primitive { .. } => depth + 1,
            Node::CsgMin | Node::CsgMax => depth.saturating_sub(1),
        };
        // The top of the kernels' stack is in a register.
        check!((1..=MAX_NESTING + 1).contains(&depth), "a wall's shape is malformed");
        if let Node::Primitive { primitive: Primitive::Mesh(grid), .. } = node {
            let points = grid.points.as_dvec3();
            check!(
                points.min_element() >= 2.0
                    && points.element_product() == grid.distances.len() as f64,
                "a wall's distance field has the wrong size"
            );
        }
    }
    check!(depth == 1, "a wall's shape is malformed");
    Ok(())
}
