//! Grows a scene's bolts round its bodies and obstacles.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::bolt::Bolt;
use super::{BoltError, Settings};
use crate::error::{Result, SceneError};
use crate::model::Model;
use crate::scene::units::exact_vector;
use crate::scene::{Lightning, Solver, require};
use crate::sim::Simulation;
use crate::sim::geometry::WallField;
use crate::sim::geometry::layout::Wall;

/// The radius that covers a solid particle's cell, in spacings.
const COVER: f32 = 0.9;

/// What is closed to a bolt at one time: the obstacles and the bodies, but not the container.
#[derive(Clone)]
pub struct Obstruction {
    field: Arc<WallField>,
    /// The container, then the obstacles.
    walls: Vec<Wall>,
    spacing: f32,
    /// Solid particles by the cube of one spacing that they are in, and the least and greatest cube.
    solids: Arc<HashMap<IVec3, Vec<Vec3>>>,
    extent: (IVec3, IVec3),
}

impl Obstruction {
    pub fn at_start(model: &Model) -> Result<Self> {
        let field = WallField::new(model)?;
        let walls = field.at_start[..model.walls.len()].to_vec();
        Ok(Self::new(
            model,
            field,
            walls,
            model.bodies.iter().flat_map(|body| body.positions.iter().copied()),
        ))
    }

    pub fn now(simulation: &Simulation) -> Result<Self> {
        let (model, particles) = (simulation.model(), simulation.particles()?);
        let solid =
            particles.position.iter().zip(&particles.body).filter(|(_, body)| body.is_some());
        Ok(Self::new(
            model,
            WallField::new(model)?,
            simulation.walls()?,
            solid.map(|(&at, _)| model.to_local(at)),
        ))
    }

    fn new(
        model: &Model,
        field: WallField,
        walls: Vec<Wall>,
        points: impl Iterator<Item = Vec3>,
    ) -> Self {
        let (spacing, mut solids) = (model.spacing(), HashMap::<_, Vec<_>>::new());
        points.for_each(|point| {
            solids.entry((point / spacing).floor().as_ivec3()).or_default().push(point)
        });
        let extent = solids
            .keys()
            .fold((IVec3::MAX, IVec3::MIN), |(low, high), &cube| (low.min(cube), high.max(cube)));
        Self { field: field.into(), walls, spacing, solids: solids.into(), extent }
    }

    /// With the walls that have a path where they will be at some time.
    fn with_walls_at(&self, model: &Model, time: f64) -> Self {
        let pose = |(index, &wall): (usize, &Wall)| {
            if model.walls[index].trajectory.has_path() {
                self.field.pose(index, time)
            } else {
                wall
            }
        };
        let walls = self.walls.iter().enumerate().map(pose).collect();
        Self { walls, ..self.clone() }
    }

    pub fn is_near_obstacle(&self, point: Vec3, reach: f32) -> bool {
        let is_near = |(index, wall): (usize, &Wall)| {
            point.distance(wall.position) < wall.radius + reach
                && self.field.distance(index, wall, point) < reach
        };
        self.walls.iter().enumerate().skip(1).any(is_near)
    }

    pub fn is_near_body(&self, point: Vec3, reach: f32) -> bool {
        let reach = reach + COVER * self.spacing;
        let [low, high] =
            [-reach, reach].map(|offset| ((point + offset) / self.spacing).floor().as_ivec3());
        let (low, high) = (low.max(self.extent.0), high.min(self.extent.1));
        let cubes = (low.z..=high.z).flat_map(|z| {
            (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec3::new(x, y, z)))
        });
        low.cmple(high).all()
            && cubes
                .filter_map(|cube| self.solids.get(&cube))
                .flatten()
                .any(|solid| solid.distance(point) < reach)
    }

    /// A body's particles stand a little proud of its shape, so they give way round a target on it.
    pub fn towards(&self, target: Vec3) -> impl Fn(Vec3, f32) -> bool {
        move |point, reach| {
            self.is_near_obstacle(point, reach)
                || point.distance(target) > 1.5 * self.spacing && self.is_near_body(point, reach)
        }
    }

    /// The bolt's plane faces the scene's camera.
    pub fn grow(&self, model: &Model, bolt: &Lightning) -> Result<Bolt, BoltError> {
        let local = |point| model.to_local(exact_vector(point));
        let (from, to) = (local(bolt.from), local(bolt.to));
        let facing =
            model.scene.camera.position.map_or(Settings::default().facing, |eye| to - local(eye));
        let settings = Settings {
            eta: bolt.eta as f32,
            seed: bolt.seed,
            grid: bolt.grid,
            is_exact: bolt.solver == Solver::Exact,
            facing,
        };
        Bolt::grow(from, bolt.via.map(local), to, settings, &self.towards(to))
    }
}

pub fn grow_all(model: &Model, obstruction: &Obstruction) -> Result<Vec<Bolt>, SceneError> {
    let bolts = &model.scene.lightning;
    let grow = |(index, bolt): (usize, &Lightning)| {
        require!(bolt.at.0 >= 0.0, "lightning.{index}.at", "it must be zero or more");
        require!(bolt.descent.0 >= 0.0, "lightning.{index}.descent", "it must be zero or more");
        obstruction.with_walls_at(model, bolt.at.0).grow(model, bolt).map_err(|error| {
            let key = match error {
                BoltError::NoLength | BoltError::WalledIn(_) => "to",
                BoltError::NoGuide => "via",
                BoltError::Eta | BoltError::Overgrown(_) => "eta",
                BoltError::Grid => "grid",
            };
            let error = match error {
                BoltError::WalledIn(point) => BoltError::WalledIn(model.to_scene(point).as_vec3()),
                other => other,
            };
            SceneError::new(format!("lightning.{index}.{key}"), error.to_string())
        })
    };
    bolts.par_iter().enumerate().map(grow).collect()
}
