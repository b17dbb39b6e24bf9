//! What is written over a picture: the legend, the clock, the percent dissolved and the scale bar.
//! Lengths here are in ems, and an em follows the picture's height.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use glam::{UVec2, Vec2, Vec3, Vec4, vec2};

use super::setting::round_up;
use super::{Annotation, Look, Progress, colour_scale};
use crate::figures::rounded;

const MIN_EM: f32 = 12.0;
const EMS_IN_A_HEIGHT: f32 = 36.0;
/// Round the ink on a plate, and round the plate.
const PADDING: f32 = 0.6;
const MARGIN: f32 = 0.8;
const PLATE: Vec4 = Vec4::new(0.05, 0.06, 0.08, 0.55);
const LEGEND_WIDTH: f32 = 15.0;

/// An image for a part of a picture, in sRGB with straight alpha.
pub struct Patch {
    pub corner: UVec2,
    pub size: UVec2,
    pub pixels: Vec<[u8; 4]>,
}

impl Patch {
    pub fn lay_over(&self, picture: &mut [[u8; 4]], width: u32) {
        for (n, ink) in (0..).zip(&self.pixels) {
            let at = self.corner + UVec2::new(n % self.size.x, n / self.size.x);
            let under = &mut picture[(at.x + at.y * width) as usize];
            for (channel, &over) in under[..3].iter_mut().zip(ink) {
                let cover = f32::from(ink[3]) / 255.0;
                *channel =
                    (f32::from(*channel) * (1.0 - cover) + f32::from(over) * cover).round() as u8;
            }
        }
    }
}

/// A dark plate that white ink is put on. Its colours are multiplied by their alpha.
struct Plate {
    em: f32,
    size: UVec2,
    pixels: Vec<Vec4>,
}

fn font() -> FontRef<'static> {
    FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT).expect("the font is valid")
}

fn text_width(text: &str) -> f32 {
    let font = font();
    let font = font.as_scaled(1.15);
    text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum()
}

impl Plate {
    fn new(ink_size: Vec2, em: f32) -> Self {
        let size = ((ink_size + 2.0 * PADDING) * em).ceil().as_uvec2();
        let colour = (PLATE.truncate() * PLATE.w).extend(PLATE.w);
        Self { em, size, pixels: vec![colour; size.element_product() as usize] }
    }

    fn pixel_at(&self, place: Vec2) -> UVec2 {
        ((place + PADDING) * self.em).round().as_uvec2()
    }

    fn paint(&mut self, pixel: UVec2, colour: Vec3, cover: f32) {
        if pixel.cmplt(self.size).all() {
            let under = &mut self.pixels[(pixel.x + pixel.y * self.size.x) as usize];
            *under = under.lerp(colour.extend(1.0), cover);
        }
    }

    /// `colour` is given the share of the way from its left to its right.
    fn fill(&mut self, from: Vec2, to: Vec2, colour: impl Fn(f32) -> Vec3) {
        let (low, high) = (self.pixel_at(from), self.pixel_at(to));
        for x in low.x..high.x {
            let colour = colour((x - low.x) as f32 / (high.x - low.x) as f32);
            (low.y..high.y).for_each(|y| self.paint(UVec2::new(x, y), colour, 1.0));
        }
    }

    /// `anchor` is the share of the text's width that lies left of `place`, which is on its baseline.
    fn write(&mut self, text: &str, place: Vec2, anchor: f32) {
        let font = font();
        let font = font.as_scaled(1.15 * self.em);
        let mut pen = self.pixel_at(place - Vec2::X * anchor * text_width(text)).as_vec2();
        for letter in text.chars() {
            let glyph =
                font.glyph_id(letter).with_scale_and_position(font.scale(), point(pen.x, pen.y));
            pen.x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            let corner = UVec2::new(corner.x as u32, corner.y as u32);
            outline.draw(|x, y, cover| {
                self.paint(corner + UVec2::new(x, y), Vec3::ONE, cover.min(1.0).powf(0.7))
            });
        }
    }

    /// `side` is 0 or 1 for each axis. A picture that it would crowd does not have it.
    fn put_in(self, picture: UVec2, side: UVec2) -> Option<Patch> {
        let margin = (MARGIN * self.em) as u32;
        let straight = |pixel: Vec4| {
            ((pixel.truncate() / pixel.w).extend(pixel.w) * 255.0).round().as_u8vec4().to_array()
        };
        (self.size * UVec2::new(1, 3) + 2 * margin).cmple(picture).all().then(|| Patch {
            corner: margin + side * (picture - self.size - 2 * margin),
            size: self.size,
            pixels: self.pixels.into_iter().map(straight).collect(),
        })
    }
}

fn number(value: f32) -> String {
    rounded(value.into(), 4).to_string()
}

fn legend(title: &str, [low, high]: [f32; 2], em: f32) -> Plate {
    let width = LEGEND_WIDTH.max(text_width(title));
    let mut plate = Plate::new(vec2(width, 3.4), em);
    plate.write(title, vec2(0.0, 0.85), 0.0);
    plate.fill(vec2(0.0, 1.4), vec2(width, 2.15), colour_scale::colour);
    for (share, label) in
        [(0.0, number(low)), (0.5, number(low.midpoint(high))), (1.0, number(high) + "+")]
    {
        plate.write(&label, vec2(share * width, 3.3), share);
    }
    plate
}

fn clock(time: f64) -> String {
    let seconds = time.round() as u64;
    match time {
        ..9.995 => format!("{time:.2} s"),
        ..59.95 => format!("{time:.1} s"),
        ..3599.5 => format!("{} min {:02} s", seconds / 60, seconds % 60),
        _ => format!("{} h {:02} min", seconds / 3600, seconds / 60 % 60),
    }
}

fn caption(lines: &[String], em: f32) -> Plate {
    // It keeps its width as the figures change.
    let width =
        lines.iter().map(|line| text_width(line)).fold(text_width("100.0% dissolved"), f32::max);
    let mut plate = Plate::new(vec2(width, 1.4 * lines.len() as f32 - 0.4), em);
    for (row, line) in lines.iter().enumerate() {
        plate.write(line, vec2(0.0, 0.85 + 1.4 * row as f32), 0.0);
    }
    plate
}

/// `pixel` is the width of one at the camera's target, in m.
fn scale_bar(pixel: f32, em: f32) -> Plate {
    let length: f32 = round_up(3.5 * em * pixel, &[1, 2, 5]);
    let label = match length {
        ..0.9e-3 => number(length * 1e6) + " µm",
        ..0.9 => number(length * 1e3) + " mm",
        _ => number(length) + " m",
    };
    let width = length / pixel / em;
    let mut plate = Plate::new(vec2(width, 1.5), em);
    plate.write(&label, vec2(width / 2.0, 0.85), 0.5);
    plate.fill(vec2(0.0, 1.25), vec2(width, 1.5), |_| Vec3::ONE);
    plate
}

/// `range` is that of the colour scale.
pub fn of(look: &Look, range: [f32; 2], progress: Progress, size: UVec2) -> Vec<Patch> {
    let em = (size.y as f32 / EMS_IN_A_HEIGHT).max(MIN_EM).round();
    let has = |annotation: Annotation| look.annotated[annotation as usize];
    let percent = progress.dissolved_percent.filter(|_| has(Annotation::Dissolved));
    let lines = [
        has(Annotation::Clock).then(|| clock(progress.lab_time)),
        percent.map(|percent| format!("{:.1}% dissolved", percent.max(0.0))),
    ];
    let lines: Vec<String> = lines.into_iter().flatten().collect();
    let pixel = look.camera.distance / look.camera.focal_length(size.y as f32);
    let plates = [
        (look.has_scale().then(|| legend(look.shown_colour().title(), range, em)), UVec2::Y),
        ((!lines.is_empty()).then(|| caption(&lines, em)), UVec2::ZERO),
        (has(Annotation::Scale).then(|| scale_bar(pixel, em)), UVec2::ONE),
    ];
    plates.into_iter().filter_map(|(plate, side)| plate?.put_in(size, side)).collect()
}
