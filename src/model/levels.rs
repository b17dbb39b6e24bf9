//! Finds the level up to which a volume of liquid fills the container.

use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::figures::rounded;
use crate::geometry::{Bounds, Form, Placement, Shape, spread_points};
use crate::scene::{SceneError, require};

const BATCHES: usize = 256;
const BATCH: usize = 512;
/// A profile's volume is good to this share, so a fill may ask for that much more and fill it.
const SLACK: f64 = 0.005;
const MAX_ROUNDS: usize = 8;
/// A level may hold this share too much. The particles that are too many are left out of cut cells.
const SURPLUS: f64 = 1e-4;

/// How the room for liquid is spread over height.
pub struct Profile {
    bounds: Bounds,
    up: Vec3,
    /// The heights of evenly spread points that are free, from the lowest.
    heights: Vec<f32>,
    /// The volume that each stands for.
    share: f64,
}

impl Profile {
    pub fn new(bounds: Bounds, up: Vec3, is_free: impl Fn(Vec3) -> bool + Sync) -> Self {
        let points = (0..BATCHES)
            .into_par_iter()
            .flat_map_iter(|batch| spread_points(bounds, batch * BATCH..(batch + 1) * BATCH));
        let mut heights: Vec<f32> =
            points.filter(|&point| is_free(point)).map(|point| point.dot(up)).collect();
        heights.sort_by(f32::total_cmp);
        Self { bounds, up, heights, share: bounds.volume() / (BATCHES * BATCH) as f64 }
    }

    /// The shape of the fill with this index and volume.
    pub fn estimate(&self, index: usize, volume: f64) -> Result<Shape, SceneError> {
        let room = self.heights.len() as f64 * self.share;
        require!(
            volume <= room * (1.0 + SLACK),
            "fill.{index}.volume",
            "this is {} and the container has room for only {}",
            millilitres(volume),
            millilitres(room)
        );
        Ok(self.filled_to(volume))
    }

    /// A box whose top is the level that holds about this volume.
    fn filled_to(&self, volume: f64) -> Shape {
        let (_, top) = self.bounds.extent_along(self.up);
        let rank = (volume / self.share).max(0.0);
        let height = |rank: usize| self.heights.get(rank).copied().unwrap_or(top);
        let [below, above] = [0, 1].map(|next| height((rank as usize).saturating_add(next)));
        let level = below + (above - below) * rank.fract() as f32;
        let half = self.bounds.size().length();
        let centre = self.bounds.centre();
        let placement = Placement {
            position: centre + self.up * (level - half - centre.dot(self.up)),
            rotation: Quat::from_rotation_arc(Vec3::Z, self.up),
            scale: 1.0,
        };
        Shape { form: Form::Box { half: Vec3::splat(half) }, placement }
    }
}

/// The height of the top of a fill that a profile has made.
pub fn level(fill: &Shape, up: Vec3) -> f32 {
    fill.placement.position.dot(up) + fill.form.bounds(Placement::IDENTITY).max.z
}

/// The fill in which `measure` finds the volume, to half of a `particle`'s, or a little too much,
/// which is easier to leave out than a lack is to make up.
pub fn refine(
    profile: &Profile,
    volume: f64,
    particle: f64,
    measure: impl Fn(&Shape) -> Result<f64, SceneError>,
) -> Result<Shape, SceneError> {
    let margin = SURPLUS * volume / 2.0;
    let volume = volume + margin;
    let (mut asked, mut too_little, mut too_much) = (volume, None, None);
    for _ in 0..MAX_ROUNDS {
        let shape = profile.filled_to(asked);
        let lack = volume - measure(&shape)?;
        if lack.abs() <= margin + particle / 2.0 {
            return Ok(shape);
        }
        *(if lack > 0.0 { &mut too_little } else { &mut too_much }) = Some((asked, lack));
        asked = match too_little.zip(too_much) {
            Some(((low, under), (high, over))) => low + (high - low) * under / (under - over),
            None => asked + lack,
        };
    }
    Ok(profile.filled_to(too_much.map_or(asked, |(asked, _)| asked)))
}

/// A volume for a message, to three figures.
fn millilitres(volume: f64) -> String {
    let rounded = rounded(volume * 1e6, 3);
    format!("{rounded} mL")
}
