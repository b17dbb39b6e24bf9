//! Lightning as the shaders take it: every segment to be drawn, and each main channel as a few chords that give light.

use glam::Vec4;

use super::view::{BOLT_POINTS, MAX_BOLTS, MAX_STROKES, Stroke};
use crate::lightning::Flash;

/// The main channel's radius, over the bolt's length. A branch has half of it (Reed & Wyvill 1994).
const MAIN_RADIUS: f32 = 0.0013;
/// The share of a bolt's length over which it comes out of the cloud.
const IN_CLOUD: f32 = 0.06;

pub fn strokes(flashes: &[Flash]) -> Vec<Stroke> {
    let all = flashes.iter().flat_map(|flash| {
        flash.segments.iter().map(|segment| Stroke {
            start: segment.from,
            radius: MAIN_RADIUS * flash.length * if segment.is_main { 1.0 } else { 0.5 },
            end: segment.to,
            brightness: segment.brightness
                * (segment.to.distance(flash.channel[0]) / (IN_CLOUD * flash.length))
                    .min(1.0)
                    .powi(3),
        })
    });
    all.take(MAX_STROKES as usize).collect()
}

/// `BOLT_POINTS` points along each of the brightest channels, with its brightness in `w`.
pub fn chords(flashes: &[Flash]) -> Vec<Vec4> {
    let mut lit: Vec<&Flash> = flashes.iter().filter(|flash| flash.channel.len() > 1).collect();
    lit.sort_by(|a, b| b.brightness.total_cmp(&a.brightness));
    let last = BOLT_POINTS as usize - 1;
    let points = |&flash: &&Flash| {
        (0..=last)
            .map(|n| flash.channel[n * (flash.channel.len() - 1) / last].extend(flash.brightness))
            .collect::<Vec<_>>()
    };
    lit.iter().take(MAX_BOLTS as usize).flat_map(points).collect()
}
