//! A lab's tables, and their comparison by f2.

use std::fs;

use noyes::study::{Curve, lab_data};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::program::{column, command, json, notes};
use crate::support::seeded;

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Curve>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    lab_data::read("lab", file.path()).map_err(|error| error.to_string())
}

/// The batches' means and their f2 are those of Shah, Tsong, Sathe and Liu, Pharm. Res. 15 (1998) 889.
#[apply(test_case)]
fn f2_agrees_with_a_worked_example() {
    let folder = tempfile::tempdir().unwrap();
    for (name, [a, b, c, d]) in [
        ("reference", [34.92, 59.50, 79.27, 95.08]),
        ("third", [25.80, 50.64, 67.00, 88.60]),
        ("=fourth", [15.08, 59.50, 79.27, 95.08]),
        ("first", [40.34, 67.15, 87.01, 97.73]),
        ("quick", [70.0, 90.0, 99.0, 100.0]),
    ] {
        let table = format!("Time (h),Dissolved (%)\n0,0\n0.5,{a}\n1,{b}\n1.5,{c}\n3,{d}\n");
        fs::write(folder.path().join(format!("{name}.csv")), table).unwrap();
    }
    let line = "compare reference.csv third.csv =fourth.csv first.csv quick.csv --json --out o";
    let profiles = json(command(folder.path(), line));
    assert!(profiles[0]["f2"].is_null());
    assert!((profiles[1]["f2"].as_f64().unwrap() - 51.19).abs() < 0.02);
    assert!((profiles[2]["f2"].as_f64().unwrap() - 50.07).abs() < 0.02);
    // Only one time counts after either has passed 85%, and three must count.
    assert_eq!(profiles[3]["f2_times_s"], serde_json::json!([1800.0, 3600.0, 5400.0]));
    assert!(profiles[4]["f2"].is_null());
    assert_eq!(column(&folder.path().join("o/compare.csv"), "name")[2], "'=fourth");

    let late = command(folder.path(), "compare reference.csv third.csv --at 1h,2h,4h").code(2);
    assert!(notes(late).contains("ends at 10800 s"));
}

#[apply(test_case)]
fn a_table_reads_alike_however_it_was_saved() {
    let layouts = (
        prop::sample::select(vec![",", ";", "\t", "|"]),
        prop::sample::select(vec!["\n", "\r\n", "\r"]),
        prop::sample::select(vec![
            "",
            "Batch 7, 37 °C\n",
            "Time of day: 10\n\nBy;Zoë\n",
            "sep=;\n",
        ]),
        prop::sample::select(vec![
            ["time_min", "dissolved_percent", "sd"],
            ["Time (min)", "% Dissolved", "RSD (%)"],
            ["Zeit [min]", "Mittelwert", "± SD"],
        ]),
        prop::array::uniform4(any::<bool>()),
        0..4,
    );
    let reads_alike = |(delimiter, end, title, header, flags, encoding): (
        &str,
        &str,
        &str,
        [&str; 3],
        [bool; 4],
        i32,
    )| {
        let [decimal_comma, is_quoted, is_reversed, has_footer] = flags;
        let rows = [header, ["2.5", "12.25", "1.5"], ["10", "48", "2"], ["45", "99.125", "0.5"]];
        let cell = |text: &str| {
            let text = if decimal_comma { text.replace('.', ",") } else { text.into() };
            if is_quoted || text.contains(delimiter) { format!("\"{text}\"") } else { text }
        };
        let line = |mut row: [&str; 3]| {
            if is_reversed {
                row.reverse();
            }
            row.map(cell).join(delimiter) + "\n"
        };
        let footer = if has_footer { "\nn = 6 vessels\n" } else { "" };
        let text = format!("{title}{}{footer}", rows.map(line).concat()).replace('\n', end);
        let marked = format!("\u{feff}{text}");
        let bytes: Vec<u8> = match encoding {
            0 => text.into(),
            1 => marked.into(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.chars().map(|latin| latin as u8).collect(),
        };
        let curves = read(bytes).unwrap();
        prop_assert_eq!(curves.len(), 1);
        prop_assert_eq!(&curves[0].points, &[(150.0, 12.25), (600.0, 48.0), (2700.0, 99.125)]);
        Ok(())
    };
    TestRunner::new(seeded(400)).run(&layouts, reads_alike).unwrap();
}

#[apply(test_case)]
fn each_vessel_is_a_curve_unless_there_is_a_mean() {
    let vessels = read("Time;Vessel 1;Vessel 2\nmin;%;%\n5;10;12\n10;n/a;31\n").unwrap();
    assert_eq!(vessels[0].points, [(300.0, 10.0)]);
    assert_eq!(vessels[1].points, [(300.0, 12.0), (600.0, 31.0)]);
    let mean = read("Time (s),V1 %,V2 %,Mean %,Min %\n5,10,12,11,10\n").unwrap();
    assert_eq!((mean.len(), mean[0].points[0]), (1, (5.0, 11.0)));
}

#[apply(test_case)]
fn a_table_that_could_be_misread_is_refused_with_its_cause() {
    for (text, cause) in [
        ("Time,Dissolved (%)\n5,10\n", "must name its unit"),
        ("Time (min),Dissolved (%)\n2,5,10,5\n5,30,1\n", "more cells"),
        ("Time (min),Dissolved\n5,0.1\n10,0.6\n", "fraction or a percentage"),
        ("Time (min),Dissolved (mg)\n5,10\n10,60\n", "no column of percent"),
        ("Time (min),Dissolved (%)\n5,10\n5,20\n", "line 3: times must rise"),
        ("Time (min),Dissolved (%)\n5,10\n10,2O\n", "line 3: `2O`"),
        ("Time (min),Dissolved (%)\n5,10\n1O,20\n15,30\n", "line 3: `1O` is not a time"),
        ("Time (min),Dissolved (%)\n5,\"10\n10,20\n", "quotation mark"),
        ("Time (s);Dissolved (%)\n600;10\n1,200;20\n", "times must rise"),
        ("Time (s);Dissolved (%)\n0;0\n1,800;10.5\n3,600;20\n", "thousands separators"),
        ("5,10\n10,20\n", "no header"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{text:?} gave {error}");
    }
}
