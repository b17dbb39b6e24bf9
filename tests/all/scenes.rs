//! Reading scenes: units, overrides, and what is said of a bad one.

use noyes::scene::units::{Density, Length, Spin, Viscosity};
use noyes::scene::{BUILT_IN_SCENES, Source, built_in_materials};

use crate::support::{assert_near, try_model};

const SCENE: &str = r#"[simulation]
spacing = "5 mm"
duration = "1 s"

[container]
shape.box = { size = [0.1, 0.1, 0.1] }

[[fill]]
shape.box = { size = [0.1, 0.1, 0.05] }

[[body]]
name = "lump"
material = "salt"
shape.sphere = { radius = "12 mm" }
position = [0, 0, 0]
"#;

#[apply(test_case)]
fn units_are_read_however_they_are_typed() {
    for text in
        ["2.5 mm", "2.5mm", " 2.5  MM ", "2500 µm", "2500 μm", "2.5e3um", "0.25 cm", "0.0025"]
    {
        assert_near(Length::DIMENSION.parse(text).unwrap(), 0.0025, 1e-12);
    }
    assert_near(Spin::DIMENSION.parse("120 rpm").unwrap(), 4.0 * std::f64::consts::PI, 1e-12);
    assert_near(Viscosity::DIMENSION.parse("1.5 mPa·s").unwrap(), 0.0015, 1e-12);
    assert_near(Density::DIMENSION.parse("1.2 g/cm^3").unwrap(), 1200.0, 1e-12);
}

#[apply(test_case)]
fn a_bad_scene_is_refused_with_its_file_line_and_cause() {
    let cases = [
        ("spacing =", "spaceing =", 2, "the nearest is `spacing`"),
        ("\"5 mm\"", "\"5 s\"", 2, "`s` is not a unit of length"),
        ("\"5 mm\"", "\"2,5 mm\"", 2, "comma"),
        ("\"5 mm\"", "5 mm", 2, "quote"),
        ("\"5 mm\"", "-0.005", 2, "from 1 µm"),
        ("\"5 mm\"", "nan", 2, "not a usable number"),
        ("\"5 mm\"", "\"0.001 mm\"", 2, "the finest spacing that fits"),
        ("duration = \"1 s\"", "", 1, "missing key `duration`"),
        ("\"salt\"", "\"slat\"", 13, "the nearest is `salt`"),
        ("shape.sphere", "shape.sphear", 14, "the nearest is `sphere`"),
        ("\"12 mm\"", "0", 14, "more than zero"),
        ("\"12 mm\"", "\"0.01 mm\"", 14, "under a hundredth of the liquid's spacing"),
        ("\"12 mm\"", "12", 14, "24000 mm long and the container only 100 mm"),
        ("[0, 0, 0]", "[0, 0, 0.05]", 15, "`lump` starts partly outside the container"),
        ("[0, 0, 0]", "[0, 0]", 15, "a list of 3 values, not a list of 2"),
        ("[0, 0, 0]", "[0, 0, 0,5]", 15, "a list of 3 values, not a list of 4"),
        (
            "sphere = { radius = \"12 mm\" }",
            "mesh = { file = \"lost.obj\", size = 0.02 }",
            14,
            "cannot read the mesh lost.obj",
        ),
        ("0.05] }", "0.05] }\nconcentration = 400", 10, "solubility of salt"),
        (
            "[0, 0, 0]\n",
            "[0, 0, 0]\n[[body]]\nmaterial = 'salt'\nshape.sphere.radius = 0.01",
            16,
            "starts inside `lump`",
        ),
        (
            "[0, 0, 0]\n",
            "[0, 0, 0]\n[[emitter]]\nposition = [1, 0, 0]\nvelocity = [1, 0, 0]\nradius = 0.01",
            17,
            "outside the container",
        ),
    ];
    for (good, bad, line, cause) in cases {
        let message = try_model(&Source::from_text("glass.toml", &SCENE.replacen(good, bad, 1)))
            .expect_err(bad);
        assert!(
            message.contains(&format!("glass.toml:{line}:")) && message.contains(cause),
            "{bad}:\n{message}"
        );
    }
}

#[apply(test_case)]
fn overrides_change_keys_and_answer_for_their_own_mistakes() {
    let with = |key: &str, value: &str| {
        let mut source = Source::from_text("glass.toml", SCENE);
        source.set(key, value, "the override");
        try_model(&source).map(|model| model.scene)
    };
    assert_eq!(with("body.0.material", "Sugar").unwrap().body[0].material, "sugar");
    assert_eq!(with("simulation.duration", "20 ms").unwrap().simulation.duration.0, 0.02);
    assert_eq!(with("dissolution.speedup", "7").unwrap().dissolution.speedup, 7.0);
    for (key, value) in [
        ("body.1.name", "x"),
        ("simulation.durations", "1"),
        ("simulation.duration", "-1"),
        ("simulation.duration.x", "1"),
    ] {
        assert!(with(key, value).unwrap_err().starts_with("the override: "), "{key}");
    }
}

#[apply(test_case)]
fn every_built_in_scene_and_material_builds() {
    for (name, text) in BUILT_IN_SCENES {
        try_model(&Source::from_text(name, text)).unwrap_or_else(|error| panic!("{error}"));
    }
    for name in built_in_materials().keys() {
        let model = try_model(&Source::from_text(name, &SCENE.replace("salt", name))).unwrap();
        assert_eq!(&model.makeups[0].parts[0].material, name);
    }
}

#[apply(test_case)]
fn a_table_with_a_built_in_name_changes_only_the_keys_that_it_gives() {
    let salt = &built_in_materials()["salt"];
    for table in ["[materials.salt]\ndensity = 2000", "[Materials.Salt]\nDensity = '2 g/mL'"] {
        let model =
            try_model(&Source::from_text("glass.toml", &format!("{SCENE}{table}"))).unwrap();
        let solute = &model.substances[0];
        assert_eq!((solute.density, solute.solubility), (2000.0, salt.solubility.unwrap().0));
    }
    let mut source = Source::from_text("glass.toml", SCENE);
    source.set("materials.salt.solubility", "100", "the override");
    let solute = try_model(&source).unwrap().substances.remove(0);
    assert_eq!((solute.density, solute.solubility), (salt.density.0, 100.0));
}

#[apply(test_case)]
fn a_name_is_suggested_only_when_it_is_near() {
    let said =
        |name| try_model(&Source::from_text("glass.toml", &SCENE.replace("salt", name))).err();
    for (name, meant) in [("asprin", "aspirin"), ("suger", "sugar"), ("citric", "citric-acid")] {
        assert!(said(name).unwrap().contains(&format!("the nearest is `{meant}`")), "{name}");
    }
    for name in ["ibuprofen", "sand", "caffeine", "sodium-chloride", "ascorbic-acid"] {
        let message = said(name).unwrap();
        assert!(!message.contains("nearest") && message.contains("known: "), "{message}");
    }
}

fn keys(value: &serde_json::Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &serde_json::Value)> = match value {
        serde_json::Value::Object(table) => table.iter().map(|(k, v)| (k.clone(), v)).collect(),
        serde_json::Value::Array(items) => items.iter().map(|v| ("0".into(), v)).take(1).collect(),
        _ => Vec::new(),
    };
    let below = |(key, child)| {
        let path = format!("{path}.{key}");
        [keys(child, &path), vec![path[1..].to_owned()]].concat()
    };
    children.into_iter().flat_map(below).collect()
}

#[apply(test_case)]
fn no_wrong_value_of_any_key_is_refused_in_the_parsers_words() {
    const JARGON: [&str; 17] = [
        "expected", "invalid", "wanted", "f64", "u16", "u32", "u64", "i128", "struct", "variant",
        "sequence", "map", "field", "enum", "floating", "overflow", "$__",
    ];
    let mut source = Source::from_text("all.toml", include_str!("../fixtures/everything.toml"));
    source.set("body.0.copies", "{ count = [1, 1, 1], pitch = [0, 0, 0] }", "");
    source.set("drain", "[{ shape.mesh = { file = 'a.obj', up = 'y' } }]", "");
    source.set("materials.salt.friction", "0.4", "");
    let values = "'text' 'box' 1.5 -1 99999999999999999999 1e999 true [] [1] [[1]] {} {a=1} {a=1,b=2} \
                  {box=1} {box={a=1}} {free=1} {free={a=1}} 2020-01-01";
    let keys = keys(&serde_json::json!(source.scene().unwrap()), "");
    assert!(keys.len() > 100);
    for (key, value) in keys.iter().flat_map(|key| values.split(' ').map(move |v| (key, v))) {
        let mut source = source.clone();
        source.set(key, value, "the override");
        let message = source.scene().err().map(|error| error.to_string()).unwrap_or_default();
        assert!(!JARGON.iter().any(|word| message.contains(word)), "{key} = {value}: {message}");
    }
}
