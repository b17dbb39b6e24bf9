//! The runs of a sweep: each combination of its values, and the refinements of each.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{BadInput, Result, check};
use crate::run::{Overrides, Setup};
use crate::scene::Scene;
use crate::scene::units::count;
use crate::sim::Backend;

const MAX_MEMBERS: usize = 10_000;
/// `--converge` multiplies the spacing by these, and divides the speed-up by the next.
const FINER: [f64; 2] = [0.8, 0.64];
const SLOWER: [f64; 2] = [2.0, 4.0];

/// A key of the scene, or `particles`, `solver` or `material`, and the values that it takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Variation {
    pub key: String,
    pub values: Vec<String>,
}

impl std::str::FromStr for Variation {
    type Err = String;

    /// Commas in brackets or in quotation marks do not part values.
    fn from_str(text: &str) -> Result<Self, String> {
        let advice = "it must be KEY=A,B,C, as in obstacle.0.spin.2=50rpm,100rpm";
        let (key, list) = text.split_once('=').ok_or(advice)?;
        let (mut depth, mut quote) = (0, None);
        let parts = list.split(|c: char| {
            match (c, quote) {
                ('"' | '\'', None) => quote = Some(c),
                (_, Some(open)) if c == open => quote = None,
                ('[' | '{', None) => depth += 1,
                (']' | '}', None) => depth -= 1,
                _ => {}
            }
            c == ',' && depth == 0 && quote.is_none()
        });
        let values: Vec<String> = parts.map(|value| value.trim().into()).collect();
        if key.trim().is_empty() || values.iter().any(String::is_empty) {
            return Err(advice.into());
        }
        Ok(Self { key: key.trim().into(), values })
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Refinement {
    /// The spacing is multiplied by this.
    Spacing(f64),
    /// The speed-up is divided by this, and the run is longer to match.
    Speedup(f64),
}

impl std::fmt::Display for Refinement {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Spacing(factor) => write!(formatter, "spacing × {factor}"),
            Self::Speedup(divisor) => {
                write!(formatter, "speedup ÷ {}", (divisor * 100.0).round() / 100.0)
            }
        }
    }
}

/// One run. A sweep goes on in a folder only if all of these are as they were.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Member {
    /// The name of its folder.
    pub name: String,
    /// Each varied key, with its value.
    pub values: Vec<(String, String)>,
    /// With the index of the member that it refines.
    pub refinement: Option<(Refinement, usize)>,
    /// A hash of its scene, its mesh files and its size.
    fingerprint: String,
}

fn with_values(
    mut overrides: Overrides,
    values: &[(String, String)],
) -> Result<Overrides, BadInput> {
    for (key, value) in values {
        match key.to_lowercase().as_str() {
            "particles" => {
                let refuse = |cause| BadInput(format!("--vary particles={value}: {cause}"));
                overrides.particles = Some(count(value).map_err(refuse)?);
            }
            "material" => overrides.material = Some(value.clone()),
            "solver" => overrides = overrides.with("simulation.solver", value),
            _ => overrides = overrides.with(key, value),
        }
    }
    Ok(overrides)
}

/// Each way to give every key one of its values. The last key changes fastest.
fn combinations(base: &Overrides, variations: &[Variation]) -> Result<Vec<Vec<(String, String)>>> {
    let mut combinations: Vec<Vec<(String, String)>> = vec![Vec::new()];
    for (index, Variation { key, values }) in variations.iter().enumerate() {
        check!(
            variations[..index].iter().all(|other| !other.key.eq_ignore_ascii_case(key)),
            "--vary has `{key}` twice"
        );
        check!(
            base.particles.is_none() && variations.iter().all(|other| other.key != "particles")
                || !key.eq_ignore_ascii_case("simulation.spacing"),
            "the number of particles sets the spacing, so `{key}` cannot vary too"
        );
        check!(
            combinations.len() * values.len() <= MAX_MEMBERS,
            "this makes over {MAX_MEMBERS} runs, which is the limit"
        );
        let longer = |earlier: &Vec<(String, String)>| {
            let with = |value: &String| [&earlier[..], &[(key.clone(), value.clone())]].concat();
            values.iter().map(with).collect::<Vec<_>>()
        };
        combinations = combinations.iter().flat_map(longer).collect();
    }
    Ok(combinations)
}

/// The hash of each mesh file, which is read only once. A file that cannot be read has none.
#[derive(Default)]
struct MeshHashes(HashMap<PathBuf, Option<u64>>);

impl MeshHashes {
    fn of(&mut self, scene: &mut Scene, folder: &Path) -> Vec<Option<u64>> {
        let hash_file = |path: &PathBuf| Some(xxh3_64(&fs::read(path).ok()?));
        let paths = scene.meshes().into_iter().map(|mesh| folder.join(&mesh.file));
        paths.map(|path| *self.0.entry(path).or_insert_with_key(hash_file)).collect()
    }
}

/// The refinements that `--converge` makes of a run with this speed-up.
fn refinements(speedup: f64) -> impl Iterator<Item = Refinement> {
    let mut slower: Vec<f64> =
        SLOWER.iter().map(|divisor| divisor.min(speedup)).filter(|&it| it > 1.0).collect();
    slower.dedup();
    FINER.map(Refinement::Spacing).into_iter().chain(slower.into_iter().map(Refinement::Speedup))
}

/// It is refused if no member's scene can be read.
pub fn list(
    base: &Overrides,
    variations: &[Variation],
    converge: bool,
    backend: &Backend,
) -> Result<Vec<Member>> {
    let combinations = combinations(base, variations)?;
    let (mut members, mut errors) = (Vec::new(), Vec::new());
    let mut mesh_hashes = MeshHashes::default();
    for values in &combinations {
        let overrides = with_values(base.clone(), values)?;
        let scene =
            overrides.source(backend).and_then(|source| Ok((source.scene()?, source.folder)));
        let mut scene = scene.map_err(|error| errors.push(error)).ok();
        let meshes =
            scene.as_mut().map_or(Vec::new(), |(scene, folder)| mesh_hashes.of(scene, folder));
        let scene = scene.map(|(scene, _)| scene);
        let contents = serde_json::json!([scene, overrides.particles, meshes]).to_string();
        let fingerprint = format!("{:016x}", xxh3_64(contents.as_bytes()));
        let refinements = refinements(scene.map_or(1.0, |it| it.dissolution.speedup));
        let first = members.len();
        for refinement in
            [None].into_iter().chain(refinements.filter(|_| converge).map(|it| Some((it, first))))
        {
            let name = format!("run-{:03}", members.len());
            members.push(Member {
                name,
                values: values.clone(),
                refinement,
                fingerprint: fingerprint.clone(),
            });
        }
    }
    if errors.len() == combinations.len() {
        return Err(errors.swap_remove(0).into());
    }
    Ok(members)
}

impl Member {
    pub fn setup(&self, base: &Overrides, backend: &Backend) -> Result<Setup> {
        let overrides = with_values(base.clone(), &self.values)?;
        let setup = Setup::new(&overrides, backend)?;
        let Some((refinement, _)) = self.refinement else { return Ok(setup) };
        let (settings, speedup) = (&setup.scene().simulation, setup.scene().dissolution.speedup);
        let changes = match refinement {
            Refinement::Spacing(factor) => {
                vec![("simulation.spacing", settings.spacing.0 * factor)]
            }
            Refinement::Speedup(divisor) => vec![
                ("simulation.spacing", settings.spacing.0),
                ("dissolution.speedup", speedup / divisor),
                ("simulation.duration", settings.duration.0 * divisor),
                ("simulation.sample_interval", settings.sample_interval.0 * divisor),
            ],
        };
        let refined = Overrides { particles: None, ..overrides };
        let change = |refined: Overrides, (key, value): (&str, f64)| {
            refined.with(key, &format!("{value:e}"))
        };
        Setup::new(&changes.into_iter().fold(refined, change), backend)
    }

    /// What tells it from the others.
    pub fn label(&self) -> String {
        let describe = |(key, value): &(String, String)| match value
            .starts_with(|c: char| c.is_ascii_digit())
            && value.parse::<f64>().is_ok()
        {
            true => format!(
                "{} {value}",
                key.rsplit('.').find(|part| part.parse::<u32>().is_err()).unwrap_or(key)
            ),
            false => value.clone(),
        };
        let parts =
            self.values.iter().map(describe).chain(self.refinement.map(|it| it.0.to_string()));
        Some(parts.collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
            .unwrap_or("as given".into())
    }
}
