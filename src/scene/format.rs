//! The tables and keys of a scene file. Their comments become `docs/reference.md` and the JSON Schema.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::{DVec3, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::body::{BodySpacing, Copies, Motion};
use super::formulation::{Coat, Disintegration, Powder, Region};
use super::material::{Concentration, Liquid, Material};
use super::motion::{Drive, Oscillation, Waypoint};
use super::placing::{MeshFile, Scale};
use super::scenery::{Camera, Lightning};
use super::shape::{Part, Placed, Shape, shaped};
use super::units::{
    Acceleration, Angle, FlowRate, Length, Mass, Speed, Spin, Time, Volume, vector,
};

/// A scene file. z is up.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    /// The size and length of the run.
    pub simulation: Settings,
    /// By default, water at 20 °C.
    #[serde(default)]
    pub liquid: Liquid,
    /// How fast solute moves.
    #[serde(default)]
    pub dissolution: Dissolution,
    /// It is closed: everything stays inside it.
    pub container: Wall,
    /// The liquid at the start.
    #[serde(default)]
    pub fill: Vec<Fill>,
    /// Solids, which may dissolve.
    #[serde(default)]
    pub body: Vec<Body>,
    /// Loose grains, which may dissolve.
    #[serde(default)]
    pub powder: Vec<Powder>,
    /// Walls inside the container.
    #[serde(default)]
    pub obstacle: Vec<Wall>,
    /// Nozzles that pour liquid.
    #[serde(default)]
    pub emitter: Vec<Emitter>,
    /// Shapes that remove the liquid that enters them.
    #[serde(default)]
    pub drain: Vec<Part>,
    /// The columns of `probes.csv`.
    #[serde(default)]
    pub probe: Vec<Probe>,
    /// Materials by name. A table with a built-in name changes only the keys that it gives.
    #[serde(default)]
    pub materials: BTreeMap<String, Material>,
    /// The view.
    #[serde(default)]
    pub camera: Camera,
    /// Bolts.
    #[serde(default)]
    pub lightning: Vec<Lightning>,
}

impl Scene {
    /// The container, then the obstacles, each with the key of its table.
    pub fn walls(&self) -> impl Iterator<Item = (String, &Wall)> {
        let obstacles =
            self.obstacle.iter().enumerate().map(|(n, wall)| (format!("obstacle.{n}"), wall));
        [("container".into(), &self.container)].into_iter().chain(obstacles)
    }

    /// Every mesh that it names.
    pub fn meshes(&mut self) -> Vec<&mut MeshFile> {
        let mut shapes = vec![&mut self.container.shape];
        shapes.extend(self.obstacle.iter_mut().map(|wall| &mut wall.shape));
        shapes.extend(self.fill.iter_mut().filter_map(|fill| fill.shape.as_mut()));
        shapes.extend(self.drain.iter_mut().map(|drain| &mut drain.shape));
        shapes.extend(self.powder.iter_mut().map(|powder| &mut powder.shape));
        for Body { shape, regions, coat, .. } in &mut self.body {
            let openings = coat.iter_mut().flat_map(|coat| &mut coat.openings);
            shapes.push(shape);
            shapes.extend(regions.iter_mut().map(|region| &mut region.shape));
            shapes.extend(openings.map(|opening| &mut opening.shape));
        }
        shapes.into_iter().flat_map(Shape::meshes).collect()
    }

    /// As the text of a scene file, in SI and with every default written out.
    pub fn to_toml(&self) -> anyhow::Result<String> {
        Ok(toml::to_string(&super::source::without_nulls(&serde_json::to_value(self)?))?)
    }

    /// In the same order as `walls`.
    pub fn wall_names(&self) -> Vec<String> {
        self.walls().map(|(key, wall)| wall.name.clone().unwrap_or(key.replace('.', "-"))).collect()
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The distance between particles. Halving it costs 11 to 16 times the time.
    pub spacing: Length,
    /// In simulated time.
    pub duration: Time,
    /// Its direction and strength.
    #[serde(default = "Settings::gravity")]
    pub gravity: [Acceleration; 3],
    /// The time between rows of the tables.
    #[serde(default = "Settings::sample_interval")]
    pub sample_interval: Time,
    /// By default `projection`, unless the scene sets one of the five keys below, which only SPH has.
    pub solver: Option<FlowSolver>,
    /// How pressure follows density. By default `tait`.
    pub equation_of_state: Option<EquationOfState>,
    /// The kernel's radius, from 2 to 4 spacings, and by default 2.6. Time and memory grow with its cube.
    pub support: Option<f64>,
    /// By default, ten times the fastest speed that the scene is likely to reach.
    pub sound_speed: Option<Speed>,
    /// The time step, over the time that sound takes to cross half the support. By default 0.35; at most 0.4.
    pub cfl: Option<f64>,
    /// Monaghan's α, added to the liquid's viscosity. By default, only what that lacks.
    pub artificial_viscosity: Option<f64>,
}

impl Settings {
    /// How far a particle reaches, in metres.
    pub fn support_radius(&self) -> f32 {
        (self.support() * self.spacing.0) as f32
    }

    /// In spacings.
    pub fn support(&self) -> f64 {
        self.support.unwrap_or(2.6)
    }

    /// The keys that it sets, of those that only SPH has.
    pub fn sph_keys(&self) -> Vec<&'static str> {
        let keys = [
            ("equation_of_state", self.equation_of_state.is_some()),
            ("support", self.support.is_some()),
            ("sound_speed", self.sound_speed.is_some()),
            ("cfl", self.cfl.is_some()),
            ("artificial_viscosity", self.artificial_viscosity.is_some()),
        ];
        keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect()
    }

    pub fn solver(&self) -> FlowSolver {
        let by_default =
            if self.sph_keys().is_empty() { FlowSolver::Projection } else { FlowSolver::Sph };
        self.solver.unwrap_or(by_default)
    }

    fn gravity() -> [Acceleration; 3] {
        [0.0, 0.0, -9.81].map(Acceleration)
    }

    fn sample_interval() -> Time {
        Time(0.01)
    }
}

/// How the liquid's flow is worked out.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FlowSolver {
    /// Incompressible, with pressure solved on a grid.
    Projection,
    /// Weakly compressible smoothed particle hydrodynamics.
    Sph,
}

impl FlowSolver {
    pub const ALL: [Self; 2] = [Self::Projection, Self::Sph];

    pub fn name(self) -> &'static str {
        match self {
            Self::Projection => "projection",
            Self::Sph => "sph",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EquationOfState {
    #[default]
    Tait,
    IdealGas,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Dissolution {
    /// How many times faster than in life solute moves from the solid and diffuses.
    pub speedup: f64,
    /// A fixed mass-transfer coefficient, in place of the one that follows the flow.
    pub transfer_coefficient: Option<Speed>,
}

impl Default for Dissolution {
    fn default() -> Self {
        Self { speedup: 1.0, transfer_coefficient: None }
    }
}

shaped! {
    /// The container or an obstacle.
    Wall {
        /// Its rows in `walls.csv`. By default `container`, `obstacle-0`, `obstacle-1` and so on.
        pub name: Option<String>,
        /// What an obstacle looks like, such as `glass`. By default `steel`. It never dissolves.
        pub material: Option<String>,
        /// About `position`. A path that tilts the wall tilts this axis too.
        #[serde(default)]
        pub spin: [Spin; 3],
    /// A shaking to and fro.
        pub oscillate: Option<Oscillation>,
        /// When its spin and oscillation begin. By default, at once.
        pub start: Option<Time>,
        /// When they end. The wall stays as they leave it.
        pub stop: Option<Time>,
        /// Poses that it moves through. Its spin and oscillation are added to them.
        pub path: Option<Vec<Waypoint>>,
    }
}

impl Wall {
    pub fn drive(&self) -> Drive<'_> {
        Drive {
            position: self.position,
            rotate_deg: self.rotate_deg,
            path: self.path.as_deref(),
            spin: self.spin,
            oscillate: self.oscillate.as_ref(),
            start: self.start,
            stop: self.stop,
        }
    }

    /// Where it is at time zero.
    pub fn pivoted(&self) -> Placed<'_> {
        let (position, rotate_deg) = self.drive().starting_pose();
        let is_pivot = self.spin != <[Spin; 3]>::default() || self.path.is_some();
        Placed { position, rotate_deg, is_pivot, ..self.placed() }
    }
}

/// Liquid: a shape or a volume, less walls, bodies and earlier fills.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Fill {
    /// Give this or `volume`.
    pub shape: Option<Shape>,
    /// This much liquid fills the container from the bottom, on top of earlier fills.
    pub volume: Option<Volume>,
    /// Where the shape's centre is.
    #[serde(default)]
    pub position: [Length; 3],
    /// Turns about x, then y, then z.
    #[serde(default)]
    pub rotate_deg: [Angle; 3],
    /// Enlarges it about its centre.
    #[serde(default)]
    pub scale: Scale,
    /// What is dissolved in it.
    #[serde(default)]
    pub concentration: Concentration,
    /// At the start.
    #[serde(default)]
    pub velocity: [Speed; 3],
}

impl Fill {
    /// `None` if it has no shape.
    pub fn placed(&self) -> Option<Placed<'_>> {
        let Self { position, rotate_deg, scale, .. } = *self;
        Some(Placed { shape: self.shape.as_ref()?, position, rotate_deg, scale, is_pivot: false })
    }
}

shaped! {
    Body {
    /// Its rows in `bodies.csv`. By default `body-0`, `body-1` and so on.
        pub name: Option<String>,
    /// Built in, or a table under `[materials]`.
        pub material: String,
        /// Its parts that are of other materials.
        #[serde(default)]
        pub regions: Vec<Region>,
        /// It is added outside the shape.
        pub coat: Option<Coat>,
        /// Makes it crumble once it is wet. That needs the projection solver.
        pub disintegrate: Option<Disintegration>,
        /// Scales the shape to have this mass, without its coat.
        pub mass: Option<Mass>,
        /// Of its own particles. By default it follows from the shape.
        pub spacing: Option<BodySpacing>,
    /// At the start.
        #[serde(default)]
        pub velocity: [Speed; 3],
    /// At the start.
        #[serde(default)]
        pub spin: [Spin; 3],
    /// A scene has at most one held body.
        #[serde(default)]
        pub motion: Motion,
    /// Where the hand holds a held body, from `position`.
        #[serde(default)]
        pub grip: [Length; 3],
    /// Makes it many.
        pub copies: Option<Copies>,
        /// When it enters the scene. By default, at once.
        pub start: Option<Time>,
        /// When a driven body's velocity, spin and oscillation end.
        pub stop: Option<Time>,
        /// Poses that a driven body moves through. It then spins about `position`.
        pub path: Option<Vec<Waypoint>>,
        /// A driven body's shaking to and fro. It then spins about `position`.
        pub oscillate: Option<Oscillation>,
    }
}

impl Body {
    pub fn drive(&self) -> Drive<'_> {
        let Self { position, rotate_deg, spin, start, stop, .. } = *self;
        let (path, oscillate) = (self.path.as_deref(), self.oscillate.as_ref());
        Drive { position, rotate_deg, path, spin, oscillate, start, stop }
    }

    /// Where it is as it enters the scene.
    pub fn pivoted(&self) -> Placed<'_> {
        let (position, rotate_deg) = self.drive().starting_pose();
        let is_pivot = self.path.is_some() || self.oscillate.is_some();
        Placed { position, rotate_deg, is_pivot, ..self.placed() }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Emitter {
    /// The middle of its mouth. It needs one support of room behind that.
    pub position: [Length; 3],
    /// Of the jet. Give this, or `flow_rate` and `direction`.
    pub velocity: Option<[Speed; 3]>,
    /// The volume that it pours in a given time.
    pub flow_rate: Option<FlowRate>,
    /// Of the jet, with `flow_rate`. Its length does not matter.
    pub direction: Option<[f64; 3]>,
    /// Of a round mouth. Give this or `size`.
    pub radius: Option<Length>,
    /// The level width and the height of an oblong mouth; x and y if it points up or down.
    pub size: Option<[Length; 2]>,
    /// What is dissolved in it.
    #[serde(default)]
    pub concentration: Concentration,
    /// When it opens.
    #[serde(default)]
    pub start: Time,
    /// When it closes. It also stops when the container is full.
    pub stop: Option<Time>,
}

impl Emitter {
    pub fn mouth_area(&self) -> f64 {
        let oblong = self.size.map_or(0.0, |[width, height]| width.0 * height.0);
        self.radius.map_or(oblong, |radius| PI * radius.0 * radius.0)
    }

    /// Zero unless it has a velocity, or a flow rate and a direction.
    pub fn jet(&self) -> Vec3 {
        let direction = DVec3::from(self.direction.unwrap_or_default()).normalize_or_zero();
        let speed =
            self.flow_rate.map_or(0.0, |rate| rate.0 / self.mouth_area().max(f64::MIN_POSITIVE));
        self.velocity.map_or((direction * speed.min(1e12)).as_vec3(), vector)
    }

    /// What it has poured by some time.
    pub fn volume_by(&self, time: f64) -> f64 {
        let open_for = self.stop.map_or(time, |stop| stop.0.min(time)) - self.start.0;
        (self.mouth_area() * f64::from(self.jet().length()) * open_for).max(0.0)
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// Of its column.
    pub name: String,
    /// A dry probe reads zero.
    pub measure: Measure,
    /// What a concentration is of. By default, all substances together.
    pub solute: Option<String>,
    pub position: [Length; 3],
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Pressure,
    Concentration,
    Speed,
    /// The depth of liquid above the probe, as a wire gauge reads it.
    Height,
}
