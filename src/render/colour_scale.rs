//! The colours that stand for values.

use glam::{Vec3, vec3};

/// Five stops of van der Walt and Smith's viridis, in sRGB.
const STOPS: [Vec3; 5] = [
    vec3(0.267, 0.005, 0.329),
    vec3(0.230, 0.322, 0.546),
    vec3(0.128, 0.567, 0.551),
    vec3(0.369, 0.789, 0.383),
    vec3(0.993, 0.906, 0.144),
];

pub fn colour(share: f32) -> Vec3 {
    let low = ((share * 4.0) as usize).min(3);
    STOPS[low].lerp(STOPS[low + 1], share * 4.0 - low as f32)
}

/// The same function, for shaders.
pub fn wgsl() -> String {
    let stops = STOPS.map(|stop| format!("vec3f({}, {}, {})", stop.x, stop.y, stop.z)).join(", ");
    format!(
        "fn scale_colour(share: f32) -> vec3f {{ var stops = array({stops}); let at = saturate(share) * 4; \
         let low = min(u32(at), 3); return mix(stops[low], stops[low + 1], at - f32(low)); }}\n"
    )
}
