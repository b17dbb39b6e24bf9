//! Grows a scene's bolts round its bodies and obstacles.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::bolt::Bolt;
use super::{BoltError, Settings};
use crate::error::{Result, SceneError};
use crate::geometry::{Bounds, DistanceField, Placement};
use crate::model::Model;
use crate::scene::units::exact_vector;
use crate::scene::{Lightning, Solver, require};
use crate::sim::geometry::WallField;
use crate::sim::geometry::layout::Wall;
use crate::sim::{BodyView, Simulation};

/// What is closed to a bolt at one time: the obstacles and the bodies, but not the container.
#[derive(Clone)]
pub struct Obstruction {
    field: Arc<WallField>,
    /// The container, then the obstacles.
    walls: Vec<Wall>,
    spacing: f32,
    bodies: Vec<(Arc<DistanceField>, Placement)>,
    /// The box round each body.
    boxes: Vec<Bounds>,
}

impl Obstruction {
    pub fn at_start(model: &Model) -> Result<Self> {
        let field = WallField::new(model)?;
        let walls = field.at_start[..model.walls.len()].to_vec();
        let fields: Vec<_> = model.fields.iter().cloned().map(Arc::new).collect();
        let present = model.bodies.iter().filter(|body| body.is_present());
        let bodies = present.map(|body| (fields[body.field].clone(), body.placement()));
        Ok(Self::new(model, field, walls, bodies.collect()))
    }

    pub fn now(simulation: &Simulation) -> Result<Self> {
        let model = simulation.model();
        let placed = |view: BodyView| {
            (
                view.field,
                Placement { position: view.translation, rotation: view.orientation, scale: 1.0 },
            )
        };
        let bodies = simulation.body_views()?.into_iter().map(placed).collect();
        Ok(Self::new(model, WallField::new(model)?, simulation.walls()?, bodies))
    }

    fn new(
        model: &Model,
        field: WallField,
        walls: Vec<Wall>,
        bodies: Vec<(Arc<DistanceField>, Placement)>,
    ) -> Self {
        let boxes =
            bodies.iter().map(|(field, placement)| field.placed_bounds(placement)).collect();
        Self { field: field.into(), walls, spacing: model.spacing(), bodies, boxes }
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
        self.bodies.iter().zip(&self.boxes).any(|((field, placement), bounds)| {
            bounds.distance_squared(point) <= reach * reach
                && field.distance(placement.undo(point)) < reach
        })
    }

    /// A body gives way round a target that is on it, or just in it.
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
