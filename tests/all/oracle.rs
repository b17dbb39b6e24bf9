//! SPH against its published equations, summed over all pairs in 64 bits.
//!
//! The liquid is a disordered block in mid-air, where no wall, body or pool adds anything to them:
//! Monaghan's momentum equation with the laminar term of Monaghan & Gingold, the continuity equation
//! with the density diffusion of Fourtakas et al., and Cleary & Monaghan's diffusion.

use std::collections::HashMap;

use glam::{DVec3, IVec3, Vec3};
use noyes::sim::{Backend, Particles, Simulation};

use crate::support::{on_both_back_ends, random_numbers, start};

on_both_back_ends!(rates_match_a_sum_over_all_pairs, diffusion_matches_a_sum_over_all_pairs);

const SPACING: f64 = 0.01;
const SOUND_SPEED: f64 = 20.0;
const SOLVENT_DENSITY: f64 = 998.2;
const SOLUTE_DENSITY: f64 = 2000.0;
const GRAVITY: DVec3 = DVec3::new(0.0, 0.0, -9.81);
const VISCOSITY: f64 = 0.4;
/// Of the saturated solution, whose concentration is `SOLUBILITY`, over the solvent's.
const VISCOSITY_RATIO: f64 = 3.0;
const SOLUBILITY: f64 = 300.0;
const DIFFUSIVITY: f64 = 1e-3;
/// Monaghan's α and β, Fourtakas's δ, and the share of |v·r| that mixes solute.
const ALPHA: f64 = 0.05;
const BETA: f64 = 2.0;
const DELTA: f64 = 0.1;
const MIXING: f64 = 0.1;

/// `more` is added to the scene.
fn disordered_block(settings: &str, container: f64, more: &str, backend: &Backend) -> Simulation {
    let scene = format!(
        "simulation = {{ solver = 'sph', spacing = {SPACING}, duration = 1, sound_speed = {SOUND_SPEED}, artificial_viscosity = {ALPHA}, {settings} }}
         liquid = {{ viscosity = {VISCOSITY}, solute = 'dye' }}
         materials.dye = {{ density = {SOLUTE_DENSITY}, solubility = {SOLUBILITY}, diffusivity = {DIFFUSIVITY}, relative_viscosity = [1, {VISCOSITY_RATIO}] }}
         container.shape.box.size = [{container}, {container}, {container}]
         fill = [{{ shape.box.size = [0.12, 0.12, 0.12] }}]
         {more}"
    );
    let (mut simulation, mut random) = (start(&scene, backend), random_numbers(7));
    let mut particles = simulation.particles().unwrap();
    for i in 0..particles.len() {
        let mut vector = || Vec3::new(random(), random(), random()) - 0.5;
        particles.position[i] += (vector() * 0.006).as_dvec3();
        particles.velocity[i] = vector() * 0.4;
        particles.pressure[i] = 5000.0 * random();
        particles.concentration[i] = 0.6 * SOLUBILITY * f64::from(random());
    }
    simulation.edit_particles(&particles).unwrap();
    simulation
}

struct Oracle {
    particles: Particles,
    support: f64,
    /// The factor that makes Σ V·F·x² over a cubic lattice 1.
    normalisation: f64,
}

impl Oracle {
    fn of(simulation: &Simulation) -> Self {
        let support = simulation.model().scene.simulation.support() * SPACING;
        let mut oracle =
            Self { particles: simulation.particles().unwrap(), support, normalisation: 1.0 };
        let sites =
            (0..9 * 9 * 9).map(|n| (IVec3::new(n % 9, n / 9 % 9, n / 81) - 4).as_dvec3() * SPACING);
        oracle.normalisation /= sites.map(|r| oracle.gradient(r) * r.x * r.x).sum::<f64>();
        oracle
    }

    /// V·F, where the gradient of Wendland's kernel is -F·r.
    fn gradient(&self, r: DVec3) -> f64 {
        self.normalisation * (1.0 - r.length() / self.support).max(0.0).powi(3)
    }

    /// Each other particle, with r, v and V·F.
    fn pairs(&self, i: usize) -> impl Iterator<Item = (usize, DVec3, DVec3, f64)> {
        let Particles { position, velocity, .. } = &self.particles;
        (0..position.len()).filter(move |&j| j != i).map(move |j| {
            let r = position[i] - position[j];
            (j, r, (velocity[i] - velocity[j]).as_dvec3(), self.gradient(r))
        })
    }

    /// Volumes add.
    fn density(&self, i: usize) -> f64 {
        let concentration = self.particles.concentration[i];
        concentration + SOLVENT_DENSITY * (1.0 - concentration / SOLUTE_DENSITY)
    }

    /// Monaghan's α is a kinematic viscosity of α·h·c/10, with h half the support.
    fn viscosity(&self, i: usize) -> f64 {
        let physical =
            VISCOSITY * VISCOSITY_RATIO.powf(self.particles.concentration[i] / SOLUBILITY);
        physical + SOLVENT_DENSITY * ALPHA * (self.support / 2.0) * SOUND_SPEED / 10.0
    }

    fn pressure(&self, i: usize) -> f64 {
        self.particles.pressure[i].into()
    }

    fn acceleration(&self, i: usize) -> DVec3 {
        let force = self.pairs(i).map(|(j, r, v, gradient)| {
            let strain_rate = v.dot(r) / r.length_squared();
            let pressure = self.pressure(i) + self.pressure(j);
            let laminar = -5.0 * (self.viscosity(i) + self.viscosity(j)) * strain_rate;
            let impact = BETA * SOLVENT_DENSITY * v.dot(r).min(0.0) * strain_rate;
            gradient * (pressure + laminar + impact) * r
        });
        force.sum::<DVec3>() / self.density(i) + GRAVITY
    }

    /// Of ρ/ρ₀. Only the pressure that is not hydrostatic diffuses.
    fn compression_rate(&self, i: usize, mean_density: f64) -> f64 {
        let terms = self.pairs(i).map(|(j, r, v, gradient)| {
            let excess = self.pressure(j) - self.pressure(i) + mean_density * GRAVITY.dot(r);
            gradient * (-v.dot(r) + DELTA * self.support / SOUND_SPEED * excess / SOLVENT_DENSITY)
        });
        terms.sum()
    }

    fn concentration_rate(&self, i: usize) -> f64 {
        let concentration = &self.particles.concentration;
        let terms = self.pairs(i).map(|(j, r, v, gradient)| {
            2.0 * gradient
                * (DIFFUSIVITY + MIXING * v.dot(r).abs())
                * (concentration[j] - concentration[i])
        });
        terms.sum()
    }
}

#[track_caller]
fn assert_field(name: &str, pairs: impl Iterator<Item = (DVec3, DVec3)>) {
    let (error, largest) = pairs.fold((0.0, 0.0), |(error, largest), (found, exact)| {
        (found.distance(exact).max(error), exact.length().max(largest))
    });
    assert!(largest > 0.0 && error <= 1e-4 * largest, "{name} is off by {error} in {largest}");
}

fn rates_match_a_sum_over_all_pairs(backend: &Backend) {
    // The second container is so large that the grid wraps round. In the third, an emitter that has
    // yet to open makes room for so many particles that they are laid out as in a large scene.
    let tap =
        "emitter = [{ position = [0, 0, 0.45], velocity = [0, 0, -2], radius = 0.3, start = 0.1 }]";
    let variants = [
        ("", 0.4, ""),
        ("equation_of_state = 'ideal-gas', support = 3.4", 40.0, ""),
        ("", 1.0, tap),
    ];
    for (settings, container, more) in variants {
        let mut simulation = disordered_block(settings, container, more, backend);
        assert!(more.is_empty() || simulation.model().particle_capacity > 400_000);
        let oracle = Oracle::of(&simulation);
        let integrated = |simulation: &Simulation| -> (Vec<Vec3>, Vec<f32>) {
            let velocity = simulation.particle_field("sph.half_step_velocity").unwrap();
            (velocity, simulation.particle_field("sph.compression").unwrap())
        };
        let before = integrated(&simulation);
        simulation.step(1).unwrap();
        // Leapfrog's first kick is half a step long.
        let (after, kick) = (integrated(&simulation), simulation.time() / 2.0);
        assert_eq!(simulation.particles().unwrap().id, oracle.particles.id);

        let all = || 0..oracle.particles.len();
        let mean_density = all().map(|i| oracle.density(i)).sum::<f64>() / all().len() as f64;
        let acceleration =
            |i: usize| ((after.0[i] - before.0[i]).as_dvec3() / kick, oracle.acceleration(i));
        assert_field("acceleration", all().map(acceleration));
        let compression_rate = |i: usize| {
            let found = f64::from(after.1[i] - before.1[i]) / kick;
            (DVec3::X * found, DVec3::X * oracle.compression_rate(i, mean_density))
        };
        assert_field("the rate of compression", all().map(compression_rate));
    }
}

fn diffusion_matches_a_sum_over_all_pairs(backend: &Backend) {
    // The step is so short that no pair reaches the limit on what it may exchange at once.
    let mut simulation = disordered_block("cfl = 1e-3", 0.4, "", backend);
    let mut oracle = Oracle::of(&simulation);
    let (elapsed, after) = loop {
        let time = simulation.time();
        simulation.step(1).unwrap();
        let now = Oracle::of(&simulation);
        if now.particles.concentration != oracle.particles.concentration {
            break (time, now.particles);
        }
        assert!(simulation.steps() < 1000, "no solute has moved");
        oracle = now;
    };
    let by_id: HashMap<u32, f64> = after.id.into_iter().zip(after.concentration).collect();
    let rate = |i: usize| {
        let found = (by_id[&oracle.particles.id[i]] - oracle.particles.concentration[i]) / elapsed;
        (DVec3::X * found, DVec3::X * oracle.concentration_rate(i))
    };
    assert_field("the rate of concentration", (0..oracle.particles.len()).map(rate));
}
