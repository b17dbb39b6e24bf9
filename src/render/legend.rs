//! The colour scale, and the legend that explains it.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use glam::{UVec2, Vec3, Vec4, vec3};

/// Five stops of van der Walt and Smith's viridis, in sRGB.
const STOPS: [Vec3; 5] = [
    vec3(0.267, 0.005, 0.329),
    vec3(0.230, 0.322, 0.546),
    vec3(0.128, 0.567, 0.551),
    vec3(0.369, 0.789, 0.383),
    vec3(0.993, 0.906, 0.144),
];

fn scale_colour(share: f32) -> Vec3 {
    let low = ((share * 4.0) as usize).min(3);
    STOPS[low].lerp(STOPS[low + 1], share * 4.0 - low as f32)
}

/// The same function, for shaders.
pub fn scale_wgsl() -> String {
    let stops = STOPS.map(|stop| format!("vec3f({}, {}, {})", stop.x, stop.y, stop.z)).join(", ");
    format!(
        "fn scale_colour(share: f32) -> vec3f {{ var stops = array({stops}); let at = saturate(share) * 4; \
         let low = min(u32(at), 3); return mix(stops[low], stops[low + 1], at - f32(low)); }}\n"
    )
}

/// An image for the picture's lower left corner.
pub struct Legend {
    pub size: UVec2,
    pub pixels: Vec<[u8; 4]>,
}

impl Legend {
    /// The size of the legend in a picture. A small picture has none.
    pub fn size_in(picture: UVec2) -> UVec2 {
        let em = (picture.y / 40).max(11);
        let size = UVec2::new(17 * em, 6 * em);
        if (size * UVec2::new(1, 3)).cmple(picture).all() { size } else { UVec2::ZERO }
    }

    pub fn new(title: &str, top: f32, picture: UVec2) -> Self {
        let size = Self::size_in(picture);
        let em = size.y as f32 / 6.0;
        let pixel = |n: u32| {
            let (x, y) = ((n % size.x) as f32 / em, (n / size.x) as f32 / em);
            let colour = match (x, y) {
                (1.7..15.3, 2.5..3.3) => scale_colour((x - 1.7) / 13.6).extend(1.0),
                (1.0..16.0, 0.6..5.0) => Vec4::new(1.0, 1.0, 1.0, 0.85),
                _ => Vec4::ZERO,
            };
            (colour * 255.0).to_array().map(|channel| channel as u8)
        };
        let mut legend = Self { size, pixels: (0..size.element_product()).map(pixel).collect() };
        legend.write(title, 1.7 * em, 2.0 * em, 0.0);
        for (share, label) in
            [(0.0, "0".into()), (0.5, format!("{}", top / 2.0)), (1.0, format!("{top}+"))]
        {
            legend.write(&label, (1.7 + 13.6 * share) * em, 4.5 * em, share);
        }
        legend
    }

    /// `anchor` is the share of the text's width that lies left of `x`.
    fn write(&mut self, text: &str, x: f32, baseline: f32, anchor: f32) {
        let font =
            FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT).expect("the font is valid");
        let font = font.as_scaled(self.size.y as f32 / 5.2);
        let advance = |letter| font.h_advance(font.glyph_id(letter));
        let mut pen = x - anchor * text.chars().map(advance).sum::<f32>();
        for letter in text.chars() {
            let glyph =
                font.glyph_id(letter).with_scale_and_position(font.scale(), point(pen, baseline));
            pen += advance(letter);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                let index = (corner.x as u32 + x) + (corner.y as u32 + y) * self.size.x;
                if let Some(pixel) = self.pixels.get_mut(index as usize) {
                    pixel[..3].iter_mut().for_each(|channel| {
                        *channel = (f32::from(*channel) * (1.0 - cover.min(1.0)).powi(2)) as u8
                    });
                }
            });
        }
    }
}
