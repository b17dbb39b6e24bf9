//! The tables and keys of a scene file. Their doc comments, and those of the types that they
//! contain, become `docs/reference.md` and the JSON Schema.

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
use super::settings::{Dissolution, Settings};
use super::shape::{Part, Placed, Shape, shaped};
use super::units::{Angle, FlowRate, Length, Mass, Speed, Spin, Time, Volume, vector};

/// A scene describes one experiment, and these are the top-level keys of its file. The z axis
/// points up. Positions are in the scene's own coordinates, unless a section says otherwise.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    /// The resolution and duration of the run, gravity, and the choice of flow solver.
    pub simulation: Settings,
    /// The temperature and the properties of the solvent. By default the liquid is water at 20 °C.
    #[serde(default)]
    pub liquid: Liquid,
    /// The settings for the rate of mass transfer from the solids to the liquid.
    #[serde(default)]
    pub dissolution: Dissolution,
    /// The closed vessel that holds the whole scene. Nothing can pass through it, so model an open
    /// cup as an obstacle inside a larger container.
    pub container: Wall,
    /// The liquid that is present at the start. A scene may have up to 100 fills.
    #[serde(default)]
    pub fill: Vec<Fill>,
    /// The rigid solids, such as tablets, which dissolve if their material is soluble. A scene may
    /// have up to 20,000 bodies, counting copies.
    #[serde(default)]
    pub body: Vec<Body>,
    /// The powders, whose loose grains dissolve if their material is soluble. A scene may have up
    /// to 100 powders.
    #[serde(default)]
    pub powder: Vec<Powder>,
    /// The fixed or moving walls inside the container, such as paddles, baffles and cups. A scene
    /// may have up to 500 obstacles.
    #[serde(default)]
    pub obstacle: Vec<Wall>,
    /// The inlets that pour liquid into the scene. A scene may have up to 1,000 emitters.
    #[serde(default)]
    pub emitter: Vec<Emitter>,
    /// The outlets, each of which is a shape that removes any liquid or grains that enter it. A
    /// scene may have up to 100 drains.
    #[serde(default)]
    pub drain: Vec<Part>,
    /// The points at which the liquid is measured, each of which gives one column of `probes.csv`.
    /// A scene may have up to 1,000 probes.
    #[serde(default)]
    pub probe: Vec<Probe>,
    /// The scene's own materials, each in a table such as `[materials.drug]`. A table with the name
    /// of a built-in material changes only the keys that it gives. A scene may use up to eight
    /// soluble materials.
    #[serde(default)]
    pub materials: BTreeMap<String, Material>,
    /// The viewpoint and the surroundings in pictures and in the viewer.
    #[serde(default)]
    pub camera: Camera,
    /// The bolts of lightning, which are only a visual effect. A scene may have up to 256 bolts.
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

shaped! {
    /// A wall is the container or an obstacle. It never dissolves, and it moves only as these keys
    /// prescribe.
    Wall {
        /// The wall's name in `walls.csv`, which no other wall may share. The default names are
        /// `container`, `obstacle-0`, `obstacle-1` and so on.
        pub name: Option<String>,
        /// The material that an obstacle is drawn as, such as `glass`, which has no effect on the
        /// physics. The default is `steel`. The container does not accept this key, because
        /// `camera.vessel` sets how it is drawn.
        pub material: Option<String>,
        /// The wall's angular velocity about its `position`, such as `[0, 0, "50 rpm"]`. If a path
        /// tilts the wall, the axis of the spin tilts with it.
        #[serde(default)]
        pub spin: [Spin; 3],
        /// A sinusoidal motion of the wall to and fro along a straight line.
        pub oscillate: Option<Oscillation>,
        /// The simulated time at which the wall's spin and oscillation begin. The default is 0. It
        /// does not delay a path, which has its own times.
        pub start: Option<Time>,
        /// The simulated time at which the wall's spin and oscillation end, which must be later
        /// than `start`. The wall then keeps the angle and the displacement that it has reached. By
        /// default they never end.
        pub stop: Option<Time>,
        /// The positions and orientations that the wall moves through, as up to 100,000 points in
        /// order of time. The wall's spin and oscillation are added to this motion.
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

/// A fill is liquid that is present at the start, given as either a shape or a volume. It takes up
/// only the space in the container that obstacles, bodies and earlier fills leave free.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Fill {
    /// The shape that is filled with liquid. Give either this key or `volume`.
    pub shape: Option<Shape>,
    /// The volume of liquid, which fills the container from the bottom and lies on top of earlier
    /// fills. A fill with a volume needs gravity, and cannot have a `shape`, `position`,
    /// `rotate_deg` or `scale`.
    pub volume: Option<Volume>,
    /// The position of the shape's centre. For a union, an intersection or a difference, it is the
    /// point from which the parts are placed.
    #[serde(default)]
    pub position: [Length; 3],
    /// The angles in degrees by which the shape is rotated about its `position`: first about the x
    /// axis, then about y, then about z. The axes do not turn with the shape.
    #[serde(default)]
    pub rotate_deg: [Angle; 3],
    /// The factor by which the shape is resized about its `position`, or one factor for each of its
    /// own axes.
    #[serde(default)]
    pub scale: Scale,
    /// The concentration of solute in this liquid at the start.
    #[serde(default)]
    pub concentration: Concentration,
    /// The velocity of this liquid at the start.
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
    /// A body is a rigid solid, such as a tablet or a crystal. It dissolves if its material is
    /// soluble.
    Body {
        /// The body's name in `bodies.csv`, which no other body may share. The default names are
        /// `body-0`, `body-1` and so on.
        pub name: Option<String>,
        /// The name of the body's material, which is either built in or defined under
        /// `[materials]`.
        pub material: String,
        /// The parts of the body that are made of other materials, such as the layers of a tablet.
        /// A body may have up to six materials, counting its coat, and up to 64 regions and coat
        /// openings in all.
        #[serde(default)]
        pub regions: Vec<Region>,
        /// A layer of material that is added outside the body's shape, such as a tablet's film
        /// coat.
        pub coat: Option<Coat>,
        /// The time and the grain size with which the body crumbles into powder once it is wet. By
        /// default it does not disintegrate. Disintegration needs the projection solver.
        pub disintegrate: Option<Disintegration>,
        /// The body's mass, not counting its coat. If this key is given, the shape is resized to
        /// have this mass, so only its proportions matter. By default the mass follows from the
        /// shape's volume and the densities of its materials.
        pub mass: Option<Mass>,
        /// The spacing of the lattice of solid particles on which the body's shape is stored. By
        /// default Noyes chooses a spacing that resolves the shape, and is no coarser than the
        /// liquid's.
        pub spacing: Option<BodySpacing>,
        /// The body's velocity at the start, which a driven body keeps until `stop`. It must be
        /// zero for a fixed body, and for a body with a `path` or an `oscillate`.
        #[serde(default)]
        pub velocity: [Speed; 3],
        /// The body's angular velocity at the start, which a driven body keeps until `stop`. It
        /// must be zero for a fixed body.
        #[serde(default)]
        pub spin: [Spin; 3],
        /// The way in which the body is moved: by the forces on it, by a prescribed motion, by your
        /// hand, or not at all. A scene may have at most one held body.
        #[serde(default)]
        pub motion: Motion,
        /// The point at which the hand grips a held body, as an offset from the body's `position`.
        #[serde(default)]
        pub grip: [Length; 3],
        /// A rectangular grid of identical bodies, which takes the place of this single body.
        pub copies: Option<Copies>,
        /// The simulated time at which the body enters the scene, although its mass counts as
        /// undissolved from the beginning. The default is 0, and a held body cannot start later.
        pub start: Option<Time>,
        /// The simulated time at which a driven body's velocity, spin and oscillation end, which
        /// must be later than `start`. By default they never end. Only a driven body accepts this
        /// key.
        pub stop: Option<Time>,
        /// The positions and orientations that a driven body moves through, as up to 100,000 points
        /// in order of time. With a path, the body spins about its `position` and not about its
        /// centre of mass.
        pub path: Option<Vec<Waypoint>>,
        /// A sinusoidal motion of a driven body to and fro along a straight line. With an
        /// oscillation, the body spins about its `position` and not about its centre of mass.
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

/// An emitter is an inlet: a nozzle that pours a steady jet of liquid into the scene, either in the
/// air or under the surface.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Emitter {
    /// The position of the centre of the nozzle's mouth. The space behind the mouth must be clear
    /// of walls for 2.6 particle spacings, or for `simulation.support` spacings if the SPH solver
    /// is given that key.
    pub position: [Length; 3],
    /// The velocity of the jet. Give either this key, or both `flow_rate` and `direction`.
    pub velocity: Option<[Speed; 3]>,
    /// The volume of liquid that the emitter pours per unit of simulated time. Give it together
    /// with `direction`, in place of `velocity`.
    pub flow_rate: Option<FlowRate>,
    /// The direction of a jet that is given by its `flow_rate`, as a vector of any length but zero.
    pub direction: Option<[f64; 3]>,
    /// The radius of a round mouth, which must be at least half of the particle spacing. Give
    /// either this key or `size`.
    pub radius: Option<Length>,
    /// The horizontal width and the height of a rectangular mouth, each of which must be at least
    /// the particle spacing. If the jet points straight up or down, they are the mouth's lengths
    /// along x and y. Give either this key or `radius`.
    pub size: Option<[Length; 2]>,
    /// The concentration of solute in the liquid that the emitter pours.
    #[serde(default)]
    pub concentration: Concentration,
    /// The simulated time at which the emitter starts to pour.
    #[serde(default)]
    pub start: Time,
    /// The simulated time at which the emitter stops pouring. By default it pours until the end of
    /// the run. It also pauses for as long as the container is nearly full.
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

/// A probe measures the liquid at a fixed point at every sample, without disturbing the flow.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The heading of the probe's column in `probes.csv`. It must differ from the names of the
    /// other probes, and from `time_s`.
    pub name: String,
    /// The quantity that the probe measures. A probe with no liquid near it reads zero.
    pub measure: Measure,
    /// The name of the soluble material that a concentration probe measures. By default it measures
    /// the sum of all solutes. Other kinds of probe do not accept this key.
    pub solute: Option<String>,
    /// The position of the probe, which must be inside the container or on its wall.
    pub position: [Length; 3],
}

/// The quantity that a probe measures. Pressure, concentration and speed are weighted means over
/// the liquid particles near the probe.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// The probe measures the liquid's gauge pressure, in Pa.
    Pressure,
    /// The probe measures the mass of solute per volume of solution, in kg/m³.
    Concentration,
    /// The probe measures the magnitude of the liquid's velocity, in m/s.
    Speed,
    /// The probe measures the total depth of liquid above it, in m, as a wire wave gauge does. It
    /// measures against gravity, or along z in a scene with no gravity.
    Height,
}
