//! Reads the values of options.

use glam::UVec2;

use crate::io::{MAX_PICTURE_SIDE, Plane};
use crate::scene::units::{Length, Time, count};

/// The particle counts that one value of `--particles` stands for in `bench`.
#[derive(Clone)]
pub struct Sizes(pub Vec<f64>);

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) =
        text.split_once('=').ok_or("it must be KEY=VALUE, as in simulation.duration=2")?;
    Ok((key.trim().into(), value.trim().into()))
}

pub fn picture_size(text: &str) -> Result<UVec2, String> {
    let side =
        |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_PICTURE_SIDE).contains(side));
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some(UVec2::new(side(width)?, side(height)?)));
    size.ok_or(format!("it must be like 1920x1080, with each side from 1 to {MAX_PICTURE_SIDE}"))
}

pub fn plane(text: &str) -> Result<Plane, String> {
    let wanted = "it must be x, y or z and a position, such as z=20mm";
    let (axis, position) = text.split_once('=').ok_or(wanted)?;
    let axis = ["x", "y", "z"].iter().position(|name| axis.trim().eq_ignore_ascii_case(name));
    Ok(Plane { axis: axis.ok_or(wanted)?, position: Length::DIMENSION.parse(position.trim())? })
}

pub fn range(text: &str) -> Result<[f32; 2], String> {
    let number = |text: &str| text.trim().parse::<f32>().ok().filter(|value| value.is_finite());
    let ends = text.split_once("..").and_then(|(low, high)| Some([number(low)?, number(high)?]));
    ends.filter(|[low, high]| low < high)
        .ok_or("it must be two numbers that rise, such as 0..50".into())
}

pub fn interval(text: &str) -> Result<f64, String> {
    Some(Time::DIMENSION.parse(text)?)
        .filter(|&time| time >= 1e-6)
        .ok_or("it must be at least 1 µs".into())
}

pub fn lab_time(text: &str) -> Result<f64, String> {
    Some(Time::DIMENSION.parse(text)?)
        .filter(|&time| time >= 0.0)
        .ok_or("it must be zero or more".into())
}

pub fn rate(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|rate| (1e-6..=1e6).contains(rate))
        .ok_or("it must be a positive number, such as 30".into())
}

/// One count, or a range in steps of about three, such as `10k..10M`.
pub fn counts(text: &str) -> Result<Sizes, String> {
    let Some((from, to)) = text.split_once("..") else { return Ok(Sizes(vec![count(text)?])) };
    let (from, to) = (count(from)?, count(to)?);
    if from > to {
        return Err("a range must rise, as in 10k..10M".into());
    }
    let round = (0..15).flat_map(|power| [1.0, 3.0].map(|digit| digit * 10_f64.powi(power)));
    let between = round.filter(|&size| size > 1.2 * from && 1.2 * size < to);
    Ok(Sizes([from].into_iter().chain(between).chain((to > from).then_some(to)).collect()))
}
