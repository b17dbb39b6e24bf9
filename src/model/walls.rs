//! Compiles the shapes of walls and drains into the nodes that kernels and shaders evaluate.

use glam::{Quat, UVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::millimetres;
use super::shapes::Geometry;
use super::trajectory::Trajectory;
use crate::columns::as_column;
use crate::geometry::{Bounds, Form, Lattice, Mesh, NarrowBand, Placement, Shape};
use crate::scene::{Scene, SceneError, Settings, require};

/// About the most points in one mesh's baked grid.
const MAX_GRID_POINTS: f32 = 32e6;
/// How far a baked grid reaches past its mesh, in supports: as far as any solver looks for a wall.
const GRID_MARGIN: f32 = 1.0 + 2.0 * 0.13;
/// A baked grid is exact within this many spacings of its mesh, which is as far as a particle moves
/// in a step.
const EXACT_BAND: f32 = 4.0;

/// The container, an obstacle or a drain, as it starts.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Wall {
    /// Its shape about its pivot, in postfix order.
    pub nodes: Vec<Node>,
    /// The bounds of the shape, about its pivot.
    pub bounds: Bounds,
    pub trajectory: Trajectory,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Primitive {
        primitive: Primitive,
        /// Half extents of a box or a mesh's grid; else the radius, then the half height or the tube's radius.
        size: Vec3,
        position: Vec3,
        rotation: Quat,
        /// 1 where open space is outside the primitive, -1 where it is inside.
        side: f32,
    },
    /// Open space is where both of the last two operands are open.
    CsgMin,
    /// Open space is where either of them is.
    CsgMax,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Primitive {
    Sphere,
    Box,
    Cylinder,
    Capsule,
    Torus,
    Mesh(DistanceGrid),
}

/// A signed distance field (SDF), sampled with x running fastest.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct DistanceGrid {
    pub points: UVec3,
    pub cell_size: f32,
    #[serde(with = "as_column")]
    pub distances: Vec<f32>,
}

/// The container, then the obstacles.
pub fn compile_walls(scene: &Scene, geometry: &Geometry) -> Result<Vec<Wall>, SceneError> {
    let wall =
        |(index, ((key, _), (shape, trajectory))): (usize, ((String, _), (_, &Trajectory)))| {
            let side = if index == 0 { -1.0 } else { 1.0 };
            compile(&scene.simulation, &key, shape, side, trajectory.clone())
        };
    scene.walls().zip(geometry.walls()).enumerate().map(wall).collect()
}

/// `container` is the box that the container stays in.
pub fn compile_drains(
    scene: &Scene,
    geometry: &Geometry,
    container: Bounds,
) -> Result<Vec<Wall>, SceneError> {
    let drain = |(index, shape): (usize, &Shape)| {
        let reachable = !shape.bounds().intersection(container).is_empty();
        require!(reachable, "drain.{index}.position", "this drain is outside the container");
        let at_rest = Trajectory { position: shape.placement.position, ..Trajectory::default() };
        compile(&scene.simulation, &format!("drain.{index}"), shape, 1.0, at_rest)
    };
    geometry.drains.iter().enumerate().map(drain).collect()
}

/// `side` is 1 where open space is outside the shape, and -1 where it is inside.
fn compile(
    settings: &Settings,
    key: &str,
    shape: &Shape,
    side: f32,
    trajectory: Trajectory,
) -> Result<Wall, SceneError> {
    let about_pivot = Placement { position: Vec3::ZERO, ..shape.placement };
    let mut compiler = Compiler { nodes: Vec::new(), settings, key };
    compiler.form(&shape.form, about_pivot, side)?;
    Ok(Wall { nodes: compiler.nodes, bounds: shape.form.bounds(about_pivot), trajectory })
}

struct Compiler<'a> {
    nodes: Vec<Node>,
    settings: &'a Settings,
    key: &'a str,
}

impl Compiler<'_> {
    /// Complements are pushed down to the primitives, so only two joins are left.
    fn form(&mut self, form: &Form, placement: Placement, side: f32) -> Result<(), SceneError> {
        let (kind, size) = match *form {
            Form::Sphere { radius } => (Primitive::Sphere, Vec3::new(radius, 0.0, 0.0)),
            Form::Box { half } => (Primitive::Box, half),
            Form::Cylinder { radius, half_height } => {
                (Primitive::Cylinder, Vec3::new(radius, half_height, 0.0))
            }
            Form::Capsule { radius, half_length } => {
                (Primitive::Capsule, Vec3::new(radius, half_length, 0.0))
            }
            Form::Torus { major_radius, minor_radius } => {
                (Primitive::Torus, Vec3::new(major_radius, minor_radius, 0.0))
            }
            Form::Mesh(ref mesh) => return self.bake(mesh, placement, side),
            Form::Union(ref parts)
            | Form::Intersection(ref parts)
            | Form::Difference(ref parts) => {
                let join = if matches!(form, Form::Union(_)) == (side > 0.0) {
                    Node::CsgMin
                } else {
                    Node::CsgMax
                };
                let later_side = if matches!(form, Form::Difference(_)) { -side } else { side };
                self.form(&parts[0].form, placement.of(parts[0].placement), side)?;
                for part in &parts[1..] {
                    self.form(&part.form, placement.of(part.placement), later_side)?;
                    self.nodes.push(join.clone());
                }
                return Ok(());
            }
        };
        self.nodes.push(primitive(kind, size, placement, side));
        Ok(())
    }

    /// Samples a mesh's distances at half a spacing, or finer than its thinnest wall. If that makes
    /// too many points, the grid is as fine as it can be, and must still resolve the walls.
    fn bake(&mut self, mesh: &Mesh, placement: Placement, side: f32) -> Result<(), SceneError> {
        let (key, scale) = (&self.key, placement.scale);
        let spacing = self.settings.spacing.f32() / scale;
        let margin = self.settings.support_radius() * GRID_MARGIN / scale;
        let size = mesh.bounds().padded(margin).size();
        let finest = (size.element_product() / MAX_GRID_POINTS).cbrt();
        let thinnest = mesh.thinnest_wall(spacing.max(2.0 * finest));
        let cell = thinnest / 2.0;
        require!(
            cell >= finest,
            "{key}.shape",
            "this mesh is {} long with walls of {}, which needs a grid of over {MAX_GRID_POINTS} \
             points; a wall's mesh must enclose a volume, not be a bare sheet",
            millimetres(scale),
            millimetres(thinnest * scale)
        );
        let counts = (size / cell).ceil() + 1.0;
        let lattice = Lattice {
            corner: -counts * cell / 2.0,
            cell: Vec3::splat(cell),
            counts: counts.as_uvec3(),
        };
        let band = NarrowBand::new(lattice, EXACT_BAND * spacing, |point| mesh.distance(point));
        let sites = (0..lattice.site_count()).into_par_iter();
        let distances = sites.map(|index| band.at(index) * scale).collect();
        let grid = DistanceGrid { points: lattice.counts, cell_size: cell * scale, distances };
        self.nodes.push(primitive(
            Primitive::Mesh(grid),
            (counts - 1.0) * cell / 2.0,
            placement,
            side,
        ));
        Ok(())
    }
}

fn primitive(primitive: Primitive, size: Vec3, placement: Placement, side: f32) -> Node {
    let Placement { position, rotation, scale } = placement;
    Node::Primitive { primitive, size: size * scale, position, rotation, side }
}
