//! Scene and hand files as people save them, and as accidents leave them.

use std::fs;
use std::path::Path;

use noyes::haptics::HandPath;
use noyes::model::Plan;
use noyes::scene::Source;
use noyes::scene::units::Length;
use proptest::prelude::*;
use tempfile::tempdir;

use crate::support::{damage, seeded, try_model};

const SCENE: &str = r#"[simulation]
spacing = "5 mm"
duration = 1
equation_of_state = "ideal-gas"

[container]
shape.box = { size = [0.1, 0.1, 0.1] }

[[body]]
material = "salt"
motion = "held"
shape.mesh = { file = "déjà vu/gem.obj", unit = "mm", up = "y" }
"#;

const GEM: &str = "v 20 0 0\nv 0 20 0\nv 0 0 30\nv 0 0 0\nf 1 2 3\nf 1 4 2\nf 2 4 3\nf 3 4 1\n";
const HAND: &str =
    "time_s,x_m,y_m,z_m,qw,qx,qy,qz\n0,0.01,-0.02,0.125,1,0,0,0\n1.5,0,0,0.05,0.6,0.8,0,0\n";

#[apply(test_case)]
fn a_scene_is_the_same_however_it_is_saved_or_capitalised() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("déjà vu")).unwrap();
    fs::write(folder.path().join("déjà vu/gem.obj"), GEM).unwrap();
    let read = |bytes: &[u8]| {
        fs::write(folder.path().join("my scène.toml"), bytes).unwrap();
        let source = Source::open(&folder.path().join("my scène.toml")).map_err(|error| error.0)?;
        try_model(&source).map(|model| {
            (
                serde_json::to_string(&model.scene).unwrap().replace("MM", "mm"),
                model.solid_particles(),
            )
        })
    };
    let clean = read(SCENE.as_bytes()).unwrap();
    let shouted = SCENE.to_uppercase().replace("DÉJÀ VU/GEM.OBJ", "déjà vu/gem.obj");
    for text in [
        SCENE.replace('\n', "\r\n"),
        format!("\u{feff}{SCENE}"),
        SCENE.replace("5 mm", "5mm"),
        SCENE.replace("5 mm", "0.5\u{a0}cm"),
        shouted,
    ] {
        assert_eq!(read(text.as_bytes()).as_ref(), Ok(&clean), "{text}");
    }
    let wide: Vec<u8> =
        format!("\u{feff}{SCENE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let nested = (0..9).fold("shape.sphere.radius = 1".into(), |inner: String, _| {
        format!("shape.union = [{{ {inner} }}]")
    });
    for (bytes, cause) in [
        (wide, "save it as UTF-8"),
        (SCENE.replace("duration", "Spacing = 1\nduration").into(), "given twice"),
        (SCENE.replace("\"mm\"", "\"m\"").into(), "30000 mm long and the container only 100 mm"),
        (format!("{SCENE}[[obstacle]]\n{nested}").into(), "more than 8 deep"),
        (
            (SCENE.to_owned() + &"[[obstacle]]\nshape.sphere.radius = 0.001\n".repeat(501)).into(),
            "the limit is 500",
        ),
        (vec![b'\n'; 9 << 20], "limit of 8 MiB"),
    ] {
        assert!(
            read(&bytes).as_ref().is_err_and(|said| said.contains(cause)),
            "{cause}: {:?}",
            read(&bytes)
        );
    }
}

#[apply(test_case)]
fn a_hand_file_from_a_spreadsheet_is_the_same_or_is_refused_with_its_line() {
    let clean = HandPath::parse(HAND).unwrap();
    let each_line =
        |edit: fn(&str) -> String| HAND.lines().map(|line| edit(line) + "\r\n").collect::<String>();
    for text in [
        format!("\u{feff}{HAND},,,,,,,\n\n"),
        format!("\n{}", HAND.to_uppercase().replace(',', ", ")),
        HAND.replace(',', ";").replace('.', ","),
        HAND.replace(',', "\t").replace("0.125", "1.25E-01").replace("-0.02", "−0.02"),
        each_line(|line| format!("\"{}\",", line.replace(',', "\",\""))),
        each_line(|line| line.rsplit(',').chain(["note"]).collect::<Vec<_>>().join(",")),
        format!("sep=;\r\n{}", HAND.replace(',', ";").replace('.', ",")),
        format!("\u{feff}\"sep=,\"\n{HAND}"),
        format!("sep=|\n{}", HAND.replace(',', "|")),
        format!("Stirring; take 2,,,,,,,\n,,,,,,,\n{HAND}"),
        format!("Stirring, slowly\ntime_s;1,5\n\n{}", HAND.replace(',', "\t")),
        format!("# Exported at 12:30\n# {HAND}").replace('\n', "\r"),
        HAND.replace("qz\n", "qz\ns,m,[m],(m),-,-,-,-\n"),
        HAND.replace("qz\n", "qz,speed; m/s\n"),
        HAND.replace("qz\n", "qz,\"two\nlines\"\n").replace("1,0,0,0", "1,0,0,0,\"3\n4\""),
    ] {
        assert_eq!(HandPath::from_bytes(text.as_bytes()).unwrap(), clean, "{text}");
    }
    let latin_1 = [b"R\xfchren bei 20 \xb0C\n", HAND.as_bytes()].concat();
    assert_eq!(HandPath::from_bytes(&latin_1).unwrap(), clean);
    let wide: Vec<u8> = HAND.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(HandPath::from_bytes(&wide).unwrap_err().to_string().contains("UTF-8"));
    assert_eq!(HandPath::from_bytes(&[&[0xff, 0xfe], &wide[..]].concat()).unwrap(), clean);
    for (good, bad, cause) in [
        ("x_m", "x_mm", "no column `x_m`"),
        (",qz", ",turn", "no column `qz`"),
        ("0.125", "0,125", "line 2 has more cells"),
        ("0.125", "", "line 2: z_m is ``"),
        ("1.5", "0", "line 3: time_s must rise"),
        ("0.6", "60", "line 3: qw"),
        ("\n1.5", "\n\n\nlate", "line 5: time_s is `late`"),
        ("qz\n", "qz\ns,mm,mm,mm,,,,\n", "line 2: time_s is `s`"),
        ("time_s", "-1,0,0,0,1,0,0,0\ntime_s", "line 1 has numbers above the header"),
        ("time_s,x_m", "Title\ntime_s,x", "no column `x_m`"),
        (
            "qz\n0,0.01,-0.02,0.125,1,0,0,0",
            "qz,note\n0,0,0,0,1,0,0,0,\"up",
            "line 2 has a quotation",
        ),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let text = HAND.replace(good, bad).replace('\n', line_end);
            let said = format!("{:#}", HandPath::parse(&text).unwrap_err());
            assert!(said.contains(cause), "{said}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[apply(test_case)]
    fn a_damaged_scene_is_built_or_refused_with_its_name(seed: u64) {
        let text = String::from_utf8_lossy(&damage(include_bytes!("../fixtures/everything.toml"), seed)).into_owned();
        let source = Source::from_text("mine.toml", &text);
        let build = |plan: Plan| if plan.particle_estimate() < 2e4 { plan.build().map(drop) } else { Ok(()) };
        let built = source.scene().and_then(|scene| Plan::new(scene, Path::new("")).and_then(build).map_err(|error| source.explain(&error)));
        prop_assert!(built.err().is_none_or(|error| error.0.contains("mine.toml")));
    }

    #[apply(test_case)]
    fn a_damaged_hand_file_gives_finite_poses_or_is_refused(seed: u64, time in -1.0..3.0_f64) {
        let pose = HandPath::from_bytes(&damage(HAND.as_bytes(), seed)).map(|path| path.pose_at(time));
        prop_assert!(pose.ok().is_none_or(|pose| pose.position.is_finite() && pose.turn.is_normalized()));
    }

    #[apply(test_case)]
    fn a_damaged_quantity_is_finite_or_refused(seed: u64) {
        let length = Length::DIMENSION.parse(&String::from_utf8_lossy(&damage("-2.5e3 µm".as_bytes(), seed)));
        prop_assert!(length.ok().is_none_or(f64::is_finite));
    }
}
