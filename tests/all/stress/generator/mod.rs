//! Makes a scene from a seed. It works in units in which the container's size and gravity are 1.

use std::fmt::Write;

use fastrand::Rng;
use glam::{DVec3, dvec3};

pub use self::probes::Immersion;
use super::frame::{Frame, GRAVITY, list};
use super::shapes::{self, between, log_between};

/// Every container holds a ball of this radius about its centre.
const ROOM: f64 = 0.42;
/// What stirs keeps within this of the centre, so that it cannot crush a body against the container.
const STIRRER_REACH: f64 = 0.16;
const SOLUBLES: [&str; 4] = ["salt", "sugar", "potassium-chloride", "benzoic-acid"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Everything starts in equilibrium.
    AtRest,
    /// Liquid, bodies and grains are let go, and nothing drives them.
    Released,
    /// Walls or bodies are driven, or liquid is poured.
    Driven,
}

pub struct RandomScene {
    pub text: String,
    pub kind: Kind,
    pub frame: Frame,
    /// Of the plain scene, over the container's size.
    pub spacing: f64,
    pub immersion: Option<Immersion>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Plain,
    /// The same scene, mirrored and far from the origin.
    Twin,
    /// The same scene, with its spacing multiplied by this.
    Respaced(f64),
}

struct Generator {
    random: Rng,
    frame: Frame,
    kind: Kind,
    spacing: f64,
    duration: f64,
    is_sph: bool,
    /// In kg/m³.
    liquid_density: f64,
    speedup: f64,
    /// The centres and radii of balls that hold the solids so far.
    taken: Vec<(DVec3, f64)>,
    /// The radius of the largest free body that may be added.
    max_radius: f64,
    materials: usize,
    /// Keys of the top table, which must come before all other tables.
    head: String,
    tables: String,
}

macro_rules! say {
    ($text:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($text, "{line}").unwrap()
    }};
}

// These follow the macro, so that they can use it.
mod at_rest;
mod driven;
mod probes;
mod released;

pub fn generate(seed: u64, variant: Variant) -> RandomScene {
    let is_twin = variant == Variant::Twin;
    let mut random = Rng::with_seed(seed);
    let offset = if is_twin { dvec3(317.3, -41.7, 1290.1) } else { DVec3::ZERO };
    let frame =
        Frame { length: log_between(&mut random, 0.004, 3.0), offset, is_mirrored: is_twin };
    let kind = [Kind::AtRest, Kind::Released, Kind::Released, Kind::Driven, Kind::Driven]
        [random.usize(..5)];
    let is_sph = random.f64() < 0.1;
    let mut generator = Generator {
        spacing: 1.0 / between(&mut random, 16.0, if is_sph { 20.0 } else { 30.0 }),
        duration: if is_sph { 4.0 } else { 10.0 },
        random,
        frame,
        kind,
        is_sph,
        liquid_density: 998.2,
        speedup: 1.0,
        taken: Vec::new(),
        max_radius: 0.28,
        materials: 0,
        head: String::new(),
        tables: String::new(),
    };
    generator.settings(if let Variant::Respaced(factor) = variant { factor } else { 1.0 });
    generator.container();
    let immersion = if kind == Kind::AtRest {
        generator.equilibrium()
    } else {
        if kind == Kind::Driven {
            generator.drive();
        }
        generator.loose_things();
        generator.probes_anywhere();
        None
    };
    RandomScene {
        text: generator.head + &generator.tables,
        kind,
        frame,
        spacing: generator.spacing,
        immersion,
    }
}

impl Generator {
    fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        between(&mut self.random, low, high)
    }

    fn log_between(&mut self, low: f64, high: f64) -> f64 {
        log_between(&mut self.random, low, high)
    }

    /// Each component is within `limit` of zero.
    fn vector(&mut self, limit: f64) -> DVec3 {
        DVec3::from_array([(); 3].map(|()| self.between(-limit, limit)))
    }

    fn turn(&mut self, limit: f64) -> String {
        let degrees = self.vector(limit);
        self.frame.turn(degrees)
    }

    fn soluble(&mut self) -> &'static str {
        SOLUBLES[self.random.usize(..SOLUBLES.len())]
    }

    /// A new insoluble material.
    fn material(&mut self, relative_density: f64) -> String {
        self.materials += 1;
        let (name, friction) = (format!("solid-{}", self.materials), self.between(0.1, 0.9));
        let density = relative_density * self.liquid_density;
        say!(self.head, "materials.{name} = {{ density = {density:?}, friction = {friction:?} }}");
        name
    }

    /// Takes room for a ball at one of the places that `choose` offers, if any is free.
    fn place(&mut self, radius: f64, choose: impl Fn(&mut Self) -> Option<DVec3>) -> Option<DVec3> {
        for _ in 0..50 {
            let Some(centre) = choose(self) else { continue };
            if self.taken.iter().all(|&(other, reach)| centre.distance(other) > radius + reach) {
                self.taken.push((centre, radius));
                return Some(centre);
            }
        }
        None
    }

    fn place_anywhere(&mut self, radius: f64) -> Option<DVec3> {
        self.place(radius, |this| Some(this.vector(ROOM)).filter(|at| at.length() + radius < ROOM))
    }

    fn place_at_height(&mut self, radius: f64, z: f64) -> Option<DVec3> {
        let is_inside = |at: &DVec3| at.truncate().length() + radius < ROOM;
        self.place(radius, |this| Some(this.vector(ROOM).with_z(z)).filter(is_inside))
    }

    fn settings(&mut self, spacing_factor: f64) {
        let (length, time) = (self.frame.length, self.frame.time());
        say!(self.head, "simulation.spacing = {:?}", spacing_factor * self.spacing * length);
        say!(self.head, "simulation.duration = {:?}", self.duration * time);
        say!(self.head, "simulation.sample_interval = {:?}", time / 2.0);
        if self.is_sph {
            say!(self.head, "simulation.solver = 'sph'");
            if self.chance(0.2) {
                say!(self.head, "simulation.support = {:?}", self.between(2.3, 3.0));
            }
            if self.chance(0.15) {
                say!(self.head, "simulation.equation_of_state = 'ideal-gas'");
            }
            if self.chance(0.15) {
                say!(self.head, "simulation.cfl = {:?}", self.between(0.2, 0.4));
            }
        }
        if self.kind != Kind::AtRest && self.chance(0.2) {
            let down = self.vector(0.6).with_z(-1.0).normalize();
            say!(self.head, "simulation.gravity = {}", list(self.frame.reflect(down) * GRAVITY));
        }
        if self.chance(0.4) {
            self.liquid_density = self.between(700.0, 1050.0);
            let reynolds = self.log_between(10.0, 1e5);
            let viscosity = self.liquid_density * length * self.frame.speed() / reynolds;
            say!(self.head, "liquid.density = {:?}", self.liquid_density);
            say!(self.head, "liquid.viscosity = {:?}", viscosity.clamp(3e-4, 100.0));
        } else if self.kind != Kind::AtRest && self.chance(0.3) {
            say!(self.head, "liquid.temperature = '{} °C'", self.random.u8(20..=40));
        }
        if self.kind != Kind::AtRest {
            self.speedup = self.log_between(1.0, 300.0 * self.frame.speed());
            say!(self.head, "dissolution.speedup = {:?}", self.speedup);
            if self.chance(0.25) {
                let rate = self.log_between(1e-4, 0.03) * self.frame.speed() / self.speedup;
                say!(self.head, "dissolution.transfer_coefficient = {rate:?}");
            }
        }
    }

    /// At rest, it has a flat floor.
    fn container(&mut self) {
        let size = self.frame.length;
        let cube = shapes::cuboid(dvec3(self.between(1.0, 1.3), 0.9, 1.0) * size);
        let jar = shapes::cylinder(0.5 * size, size);
        let shape = match self.random.u8(0..if self.kind == Kind::AtRest { 4 } else { 7 }) {
            0 => cube,
            1 => jar,
            2 => shapes::frustum(size) + "\nscale = [1.1, 1.1, 1]",
            3 => {
                let arm = shapes::cuboid(dvec3(1.4, 0.3, 0.5) * size);
                shapes::join("union", &jar, &arm, -0.25 * size)
            }
            4 => shapes::sphere(0.55 * size),
            5 => shapes::capsule(0.45 * size, 1.3 * size),
            _ => format!("{cube}\nrotate_deg = {}", self.turn(45.0)),
        };
        say!(self.tables, "[container]\n{shape}\nposition = {}", self.frame.point(DVec3::ZERO));
    }

    fn brine(&mut self) -> String {
        format!("concentration = {{ salt = {:?} }}", self.log_between(1.0, 250.0))
    }

    /// Fills all below a level, and beyond some x.
    fn fill(&mut self, level: f64, from_x: f64) {
        let shape = shapes::cuboid(DVec3::splat(4.0 * self.frame.length));
        let position = self.frame.point(dvec3(from_x + 2.0, 0.0, level - 2.0));
        say!(self.tables, "[[fill]]\n{shape}\nposition = {position}");
    }

    /// Starts the table of an obstacle or a body of any shape, turned anyhow.
    fn solid(&mut self, table: &str, radius: f64, centre: DVec3) {
        let shape = shapes::any(&mut self.random, radius * self.frame.length);
        let (position, turn) = (self.frame.point(centre), self.turn(180.0));
        say!(self.tables, "[[{table}]]\n{shape}\nposition = {position}\nrotate_deg = {turn}");
    }

    fn still_obstacles(&mut self) {
        while self.chance(0.3) {
            let radius = self.between(0.08, 0.25);
            let Some(centre) = self.place_anywhere(radius) else { continue };
            self.solid("obstacle", radius, centre);
        }
    }

    fn coat(&mut self, radius: f64) {
        let material = if self.chance(0.5) { self.soluble() } else { "glass" };
        let thickness = 0.01 * radius * self.frame.length;
        say!(self.tables, "coat.material = '{material}'\ncoat.thickness = {thickness:?}");
        if self.chance(0.6) {
            // This slice through the middle meets the surface of any shape.
            let width = self.log_between(0.1, 1.0);
            let slice = shapes::cuboid(dvec3(width, 3.0, 3.0) * radius * self.frame.length);
            say!(self.tables, "coat.openings = [{{ {slice} }}]");
        }
    }

    /// A time in the run, between these shares of it.
    fn moment(&mut self, earliest: f64, latest: f64) -> f64 {
        self.between(earliest, latest) * self.duration * self.frame.time()
    }

    /// For the table that is open.
    fn perhaps_late(&mut self) {
        if self.chance(0.25) {
            say!(self.tables, "start = {:?}", self.moment(0.02, 0.18));
        }
    }

    /// The keys of a soluble body.
    fn formulation(&mut self, radius: f64) {
        let frame = self.frame;
        say!(self.tables, "material = '{}'", self.soluble());
        match self.random.u8(0..8) {
            0 | 3 => self.coat(radius),
            1 => {
                let half = shapes::cuboid(DVec3::splat(2.0 * radius * frame.length));
                let (position, material) = (frame.lever(DVec3::Z * radius), self.soluble());
                say!(
                    self.tables,
                    "regions = [{{ {half}, position = {position}, material = '{material}' }}]"
                );
            }
            2 if !self.is_sph => {
                let time = self.moment(0.3, 2.0) * self.speedup;
                let diameter = self.log_between(0.02, 0.5) * self.spacing * frame.length;
                say!(self.tables, "disintegrate = {{ time = {time:?}, diameter = {diameter:?} }}");
            }
            _ => {}
        }
    }
}
