//! The materials of a scene that dissolve, and the integer amounts that they are counted in.

use serde::{Deserialize, Serialize};

use super::materials::Mention;
use crate::scene::{Concentration, Scene, SceneError, require};

pub const MAX_SUBSTANCES: usize = 8;
/// The least amount in a liquid particle's volume of solid. Amounts are integers, so that exchanges
/// are exact.
pub const WHOLE: i64 = 1 << 36;
/// A substance that hardly dissolves is counted more finely, until a saturated particle holds this
/// much. Neither one particle's volume of solid nor all of its solid may hold more than these.
const FINE_SATURATION: f64 = (1_u64 << 32) as f64;
const MAX_WHOLE: i64 = 1 << 52;
const MAX_AMOUNT: f64 = (1_u64 << 61) as f64;
/// The diffusivity of a typical small molecule in water, for scenes that fix the mass-transfer
/// coefficient.
const DEFAULT_DIFFUSIVITY: f64 = 1e-9;

/// The amount of each substance in a liquid particle.
pub type Mixture = [i64; MAX_SUBSTANCES];

/// A material that dissolves. Substances do not react, and do not change one another's solubility.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Substance {
    pub name: String,
    pub density: f64,
    pub solubility: f64,
    pub diffusivity: f64,
    pub saturated_density: f64,
    pub log_viscosities: Vec<f32>,
    #[serde(default)]
    pub log_diffusivities: Vec<f32>,
    /// The amount in a liquid particle's volume of solid.
    #[serde(default = "min_whole")]
    pub whole: i64,
    /// In a liquid particle, when all has dissolved and mixed.
    #[serde(default)]
    pub mean_amount: i64,
}

fn min_whole() -> i64 {
    WHOLE
}

/// In the order in which the scene first names them.
pub fn find(scene: &mut Scene, mentions: &[Mention]) -> Result<Vec<Substance>, SceneError> {
    let mut substances: Vec<Substance> = Vec::new();
    for Mention { key, name, .. } in mentions {
        let is_known = substances.iter().any(|substance| substance.name == *name);
        if scene.materials[name].solubility.is_some() && !is_known {
            require!(
                substances.len() < MAX_SUBSTANCES,
                "{key}",
                "a scene may have {MAX_SUBSTANCES} soluble materials, and `{name}` is one more"
            );
            substances.push(Substance::new(scene, name)?);
        }
    }
    if let [only] = &substances[..] {
        scene.liquid.solute = Some(only.name.clone());
    }
    let fills = scene.fill.iter().enumerate().map(|(n, it)| ("fill", n, &it.concentration));
    let emitters =
        scene.emitter.iter().enumerate().map(|(n, it)| ("emitter", n, &it.concentration));
    for (table, index, concentration) in fills.chain(emitters) {
        let is_named = matches!(concentration, Concentration::ByName(_));
        require!(
            is_named || scene.liquid.solute.is_some() || *concentration == Concentration::default(),
            "{table}.{index}.concentration",
            "name what it is of with `solute` under [liquid], or give a table such as {{ salt = 5 }}"
        );
        for Substance { name, solubility, .. } in &substances {
            require!(
                (0.0..=*solubility).contains(&concentration_of(scene, concentration, name)),
                "{table}.{index}.concentration",
                "it must be from 0 to the solubility of {name}, {solubility} kg/m³"
            );
        }
    }
    Ok(substances)
}

/// In kg/m³.
fn concentration_of(scene: &Scene, concentration: &Concentration, name: &str) -> f64 {
    match concentration {
        Concentration::Bare(value) if scene.liquid.solute.as_deref() == Some(name) => value.0,
        Concentration::Bare(_) => 0.0,
        Concentration::ByName(values) => values.get(name).map_or(0.0, |value| value.0),
    }
}

pub fn mixture(scene: &Scene, substances: &[Substance], concentration: &Concentration) -> Mixture {
    let mut mixture = Mixture::default();
    for (amount, substance) in mixture.iter_mut().zip(substances) {
        let given = concentration_of(scene, concentration, &substance.name);
        *amount = substance.nearest_amount(given).min(substance.saturation());
    }
    mixture
}

/// A solution's density over its solvent's.
pub fn relative_density(scene: &Scene, substances: &[Substance], mixture: &Mixture) -> f32 {
    let gain = |(substance, &amount): (&Substance, &i64)| {
        substance.density_slope(scene.liquid.density()) * substance.concentration(amount)
    };
    1.0 + substances.iter().zip(mixture).map(gain).sum::<f64>() as f32
}

impl Substance {
    fn new(scene: &Scene, name: &str) -> Result<Self, SceneError> {
        let material = &scene.materials[name];
        require!(
            material.diffusivity.is_some() || scene.dissolution.transfer_coefficient.is_some(),
            "materials.{name}",
            "a soluble material needs a `diffusivity`, unless [dissolution] gives a `transfer_coefficient`"
        );
        let (density, solubility) = (material.density.0, material.solubility.unwrap_or_default().0);
        let solvent = scene.liquid.density();
        let gain = material.gain_in(solvent).unwrap_or_default();
        require!(
            gain > -solvent,
            "materials.{name}.density_gain",
            "the solution would have no mass"
        );
        let logs = |ratios: &[f64]| ratios.iter().map(|ratio| ratio.ln() as f32).collect();
        Ok(Self {
            name: name.into(),
            density,
            solubility,
            diffusivity: material.diffusivity.map_or(DEFAULT_DIFFUSIVITY, f64::from),
            saturated_density: solvent + gain,
            log_viscosities: logs(&material.relative_viscosity),
            log_diffusivities: logs(&material.relative_diffusivity),
            whole: WHOLE,
            mean_amount: 0,
        })
    }

    /// Chooses `whole`, for solid that would fill this many liquid particles.
    pub(super) fn choose_unit(&mut self, solid_particles: f64) {
        while (self.saturation() as f64) < FINE_SATURATION
            && self.whole < MAX_WHOLE
            && 2.0 * solid_particles * self.whole as f64 <= MAX_AMOUNT
        {
            self.whole *= 2;
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.solubility > 0.0
            && self.solubility < self.density
            && (WHOLE..=MAX_WHOLE).contains(&self.whole)
            && self.saturation() <= WHOLE
    }

    /// The amount in a saturated liquid particle.
    pub fn saturation(&self) -> i64 {
        (self.solubility / self.density * self.whole as f64) as i64
    }

    /// The concentration of a particle that holds an amount, in kg/m³.
    pub fn concentration(&self, amount: i64) -> f64 {
        amount as f64 / self.whole as f64 * self.density
    }

    /// The reverse.
    pub fn nearest_amount(&self, concentration: f64) -> i64 {
        (concentration / self.density * self.whole as f64).round() as i64
    }

    /// What each kg/m³ adds to a solution's density over its solvent's.
    pub fn density_slope(&self, solvent_density: f64) -> f64 {
        (self.saturated_density / solvent_density - 1.0) / self.solubility
    }

    /// The volume that a unit takes up in solution, where a particle's is `WHOLE`. That is never more
    /// than it did as a solid.
    pub fn swelling(&self, scene: &Scene) -> f64 {
        let solvent = scene.liquid.density();
        let shrinkage = (1.0 / solvent - self.density_slope(solvent)) * self.density;
        shrinkage.clamp(1e-3, 1.0) * WHOLE as f64 / self.whole as f64
    }
}
