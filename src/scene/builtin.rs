//! The scenes and materials that are part of the program.

use std::collections::BTreeMap;

use super::Material;

macro_rules! scenes {
    ($($folder:literal: $($name:literal),*;)*) => {
        &[$($(($name, include_str!(concat!("../../scenes/", $folder, $name, ".toml"))),)*)*]
    };
}

/// Names and texts.
pub const BUILT_IN_SCENES: &[(&str, &str)] = scenes! {
    "": "default", "dam-break", "paper", "tablet", "plume", "sugar-cubes", "pillar", "grains", "stir", "storm", "pour",
        "candy", "pinnacle", "two-layer", "disintegrating", "stirred-tank";
    "validation/": "still-water", "floating", "sloshing", "spin-up", "diffusion", "sphere", "cube", "saturation",
        "column", "kleefsman", "heave", "drop", "stream", "beaker", "settling", "couette", "orifice", "pipe", "lock",
        "layers", "vessel", "small-tank", "stirred-box", "inlet", "cup", "disc", "still-tank", "ceiling", "towed-candy",
        "excess", "dilute-powder", "coated", "rushton";
};

/// Those that are there to be looked at, and not for `validate`.
pub fn example_scenes() -> impl Iterator<Item = &'static str> {
    BUILT_IN_SCENES.iter().map(|&(name, _)| name).take_while(|&name| name != "still-water")
}

/// What two cores run in about real time, or the coarsest that still shows the scene. `paper` and
/// `dam-break` stand for published sizes, and keep theirs.
pub fn spacing_on_cpu(name: &str) -> Option<&'static str> {
    Some(match name {
        "default" | "tablet" | "stir" | "two-layer" | "disintegrating" => "4.5 mm",
        "plume" | "pinnacle" => "5 mm",
        "candy" => "4 mm",
        "sugar-cubes" | "pillar" | "grains" => "3 mm",
        "pour" => "2.5 mm",
        "stirred-tank" => "9 mm",
        "storm" => "42 mm",
        _ => return None,
    })
}

pub(super) const MATERIALS: &str = include_str!("materials.toml");

pub fn built_in_materials() -> BTreeMap<String, Material> {
    toml::from_str(MATERIALS).expect("materials.toml is valid")
}
