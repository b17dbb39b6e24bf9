//! The `[simulation]` and `[dissolution]` tables of a scene file.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::units::{Acceleration, Length, Speed, Time, vector};

/// The `[simulation]` table sets the resolution and duration of the run, and how the flow is
/// computed.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The distance between liquid particles, which sets the resolution. Halving it gives eight
    /// times as many particles, and the run takes about 11 to 16 times as long. It must be from
    /// 1 µm to 1,000 m, and at most half of the container's shortest side.
    pub spacing: Length,
    /// The length of the run in simulated time. The run stands for a lab time of this duration
    /// multiplied by `dissolution.speedup`.
    pub duration: Time,
    /// The acceleration due to gravity, as a vector.
    #[serde(default = "Settings::gravity")]
    pub gravity: [Acceleration; 3],
    /// The simulated time between samples, which become the rows of `series.csv` and the other
    /// tables of results.
    #[serde(default = "Settings::sample_interval")]
    pub sample_interval: Time,
    /// The method that computes the flow. The default is `projection`, or `sph` if the scene sets
    /// any of `equation_of_state`, `support`, `sound_speed`, `cfl` and `artificial_viscosity`. If
    /// you choose `projection` yourself, Noyes ignores those five keys and prints a note.
    pub solver: Option<FlowSolver>,
    /// The law by which the SPH solver computes pressure from density. The default is `tait`.
    pub equation_of_state: Option<EquationOfState>,
    /// The radius of the SPH smoothing kernel, as a multiple of `spacing`. It must be from 2 to 4,
    /// and the default is 2.6. The number of neighbours of each particle, and so the work in each
    /// step, grows with its cube.
    pub support: Option<f64>,
    /// The artificial speed of sound in the SPH solver. A higher value makes the liquid less
    /// compressible, but shortens the time step. The default is ten times the fastest speed that
    /// the scene is likely to reach, and at least 1 m/s.
    pub sound_speed: Option<Speed>,
    /// The Courant (CFL) number of the SPH solver, which must be above 0 and at most 0.4. The time
    /// step is at most `cfl`·h/(c + v), where h is half the kernel's radius, c is `sound_speed` and
    /// v is the fastest speed in the scene. The default is 0.35.
    pub cfl: Option<f64>,
    /// Monaghan's coefficient α for the SPH solver, which adds α·h·c/10 to the liquid's kinematic
    /// viscosity, where h is half the kernel's radius and c is `sound_speed`. Without this key, the
    /// solver stays stable by using either the liquid's own viscosity or the viscosity that α =
    /// 0.02 gives, whichever is greater.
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

    /// The direction against gravity, or z if there is no gravity.
    pub fn up(&self) -> Vec3 {
        (-vector(self.gravity)).normalize_or(Vec3::Z)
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

/// The method that computes the flow of the liquid.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FlowSolver {
    /// The liquid is incompressible. Particles carry it, and its pressure is solved on a grid. This
    /// is the faster solver, and the only one that supports powders and disintegration.
    Projection,
    /// The liquid is simulated by weakly compressible smoothed particle hydrodynamics (SPH), as in
    /// Kim & Park 2017.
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

/// The law by which the SPH solver computes the pressure p from the density ρ. Here ρ₀ is the
/// density at rest, and c is `simulation.sound_speed`.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EquationOfState {
    /// Tait's equation, p = ρ₀c²/7·((ρ/ρ₀)⁷ − 1), makes the liquid stiffer the more it is
    /// compressed. This is the default.
    #[default]
    Tait,
    /// The ideal-gas law, p = c²·(ρ − ρ₀), makes the pressure proportional to the compression.
    IdealGas,
}

/// The `[dissolution]` table controls the rate of mass transfer from the solids to the liquid.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Dissolution {
    /// The factor by which dissolution and diffusion are accelerated, so that a long experiment
    /// fits in a short run. The flow is not accelerated. Lab time is simulated time multiplied by
    /// this factor.
    pub speedup: f64,
    /// A fixed mass-transfer coefficient k for the Noyes–Whitney equation, which then applies to
    /// every dissolving surface. By default Noyes computes k at each part of a surface from the
    /// flow there.
    pub transfer_coefficient: Option<Speed>,
}

impl Default for Dissolution {
    fn default() -> Self {
        Self { speedup: 1.0, transfer_coefficient: None }
    }
}
