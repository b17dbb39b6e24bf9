//! Spherical harmonics to the fourth band, and the tables for exponentiating them (Ren et al. 2006).

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::fmt::Write;
use std::sync::LazyLock;

use glam::{DMat4, DVec3, DVec4, Vec4};

use super::view::{LINEAR_EXP_LIMIT, SHADOW_TABLE};

pub type Harmonics = [f64; 16];

/// The coefficients with m = 0, one in each band.
const ZONAL: [usize; 4] = [0, 2, 6, 12];

/// The logarithm takes no eigenvalue below this share of the greatest.
const MIN_EIGENVALUE: f64 = 0.02;

/// The basis functions in a direction, in the order of `sh_zonal` in shadows.wgsl.
pub fn basis(direction: DVec3) -> Harmonics {
    let DVec3 { x, y, z } = direction;
    let terms = [
        (1.0 / 4.0, 1.0),
        (3.0 / 4.0, y),
        (3.0 / 4.0, z),
        (3.0 / 4.0, x),
        (15.0 / 4.0, x * y),
        (15.0 / 4.0, y * z),
        (5.0 / 16.0, 3.0 * z * z - 1.0),
        (15.0 / 4.0, x * z),
        (15.0 / 16.0, x * x - y * y),
        (35.0 / 32.0, y * (3.0 * x * x - y * y)),
        (105.0 / 4.0, x * y * z),
        (21.0 / 32.0, y * (5.0 * z * z - 1.0)),
        (7.0 / 16.0, z * (5.0 * z * z - 3.0)),
        (21.0 / 32.0, x * (5.0 * z * z - 1.0)),
        (105.0 / 16.0, z * (x * x - y * y)),
        (35.0 / 32.0, x * (x * x - 3.0 * y * y)),
    ];
    terms.map(|(norm, value): (f64, f64)| (norm / PI).sqrt() * value)
}

/// The integrals of all products of three basis functions, by a rule that is exact for them.
static TRIPLE_PRODUCTS: LazyLock<[[Harmonics; 16]; 16]> = LazyLock::new(|| {
    const GAUSS: [(f64, f64); 3] = [
        (0.0, 128.0 / 225.0),
        (0.538_469_310_105_683, 0.478_628_670_499_366),
        (0.906_179_845_938_664, 0.236_926_885_056_189),
    ];
    const TURNS: usize = 12;
    let mut table = [[[0.0; 16]; 16]; 16];
    for (z, weight) in GAUSS.into_iter().chain(GAUSS[1..].iter().map(|&(z, weight)| (-z, weight))) {
        for turn in 0..TURNS {
            let level =
                glam::DVec2::from_angle(TAU * turn as f64 / TURNS as f64) * (1.0 - z * z).sqrt();
            let y = basis(level.extend(z));
            for (n, entry) in table.as_flattened_mut().as_flattened_mut().iter_mut().enumerate() {
                *entry += weight * TAU / TURNS as f64 * y[n / 256] * y[n / 16 % 16] * y[n % 16];
            }
        }
    }
    table
});

/// The product of two functions, as WGSL with only the terms that are not zero.
pub fn product_wgsl() -> String {
    let mut text =
        String::from("fn sh_product(a: mat4x4f, b: mat4x4f) -> mat4x4f {\n    return mat4x4f(\n");
    for plane in TRIPLE_PRODUCTS.iter() {
        for (n, weight) in
            plane.as_flattened().iter().enumerate().filter(|(_, weight)| weight.abs() > 1e-9)
        {
            write!(
                text,
                "{weight:.7} * a[{}][{}] * b[{}][{}] + ",
                n / 64,
                n / 16 % 4,
                n % 16 / 4,
                n % 4
            )
            .expect("a string takes any text");
        }
        text += "0,\n";
    }
    text + "    );\n}\n"
}

/// The visibility past a sphere of this angular radius that lies along +z.
fn blocked(angle: f64) -> DVec4 {
    let c = angle.cos();
    // The integrals of the Legendre polynomials from -1 to c.
    let integrals = DVec4::new(
        c + 1.0,
        (c * c - 1.0) / 2.0,
        c * (c * c - 1.0) / 2.0,
        (5.0 * c.powi(4) - 6.0 * c * c + 1.0) / 8.0,
    );
    integrals * DVec4::new(1.0, 3.0, 5.0, 7.0).map(|n| (n * PI).sqrt())
}

/// A function of a symmetric matrix, through Jacobi's rotations. It is given each eigenvalue and the greatest.
fn matrix_function(mut matrix: DMat4, function: impl Fn(f64, f64) -> f64) -> DMat4 {
    let mut vectors = DMat4::IDENTITY;
    for (p, q) in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)].into_iter().cycle().take(60) {
        let (sine, cosine) = (0.5
            * (2.0 * matrix.col(p)[q] / (matrix.col(p)[p] - matrix.col(q)[q] + 1e-300)).atan())
        .sin_cos();
        let mut rotation = DMat4::IDENTITY;
        (rotation.col_mut(p)[p], rotation.col_mut(p)[q]) = (cosine, sine);
        (rotation.col_mut(q)[p], rotation.col_mut(q)[q]) = (-sine, cosine);
        matrix = rotation.transpose() * matrix * rotation;
        vectors *= rotation;
    }
    let values = DVec4::from(std::array::from_fn(|n| matrix.col(n)[n]));
    vectors
        * DMat4::from_diagonal(values.map(|value| function(value, values.max_element())))
        * vectors.transpose()
}

/// log g = q(M)·(g - 1), where M multiplies by g and q(x) = ln x/(x - 1).
fn logarithm(function: DVec4) -> DVec4 {
    let entry = |i: usize, j: usize| {
        DVec4::from(ZONAL.map(|k| TRIPLE_PRODUCTS[ZONAL[i]][ZONAL[j]][k])).dot(function)
    };
    let multiply = DMat4::from_cols_array(&std::array::from_fn(|n| entry(n / 4, n % 4)));
    let q = |value: f64, greatest: f64| match value.max(MIN_EIGENVALUE * greatest) {
        x if (x - 1.0).abs() < 1e-9 => 1.0,
        x => x.ln() / (x - 1.0),
    };
    matrix_function(multiply, q) * (function - DVec4::X * (4.0 * PI).sqrt())
}

/// Two tables, one after the other. The first has the zonal logarithm of a sphere's visibility, by
/// its angular radius from 0 to 90°. The second has a and b of the best fit exp f ≈ a + b·f, by the
/// size of f from 0 to `LINEAR_EXP_LIMIT`.
pub fn shadow_tables() -> Vec<Vec4> {
    let shares = || (0..SHADOW_TABLE).map(|n| f64::from(n) / f64::from(SHADOW_TABLE - 1));
    let to_any_axis = DVec4::new(1.0, 3.0, 5.0, 7.0).map(|n| (4.0 * PI / n).sqrt());
    let logarithms = shares().map(|share| logarithm(blocked(share * FRAC_PI_2)) * to_any_axis);

    let root = (4.0 * PI).sqrt();
    let size = |angle: f64| logarithm(blocked(angle)).with_x(0.0).length();
    let fits = shares().map(|share| {
        let wanted = share.max(1e-4) * f64::from(LINEAR_EXP_LIMIT);
        let angle = (1..40).fold(0.0, |low, n| {
            Some(low + 0.5_f64.powi(n)).filter(|&a| size(a) <= wanted).unwrap_or(low)
        });
        let log = logarithm(blocked(angle));
        let (isolated, varying) = (blocked(angle) * (-log.x / root).exp(), log.with_x(0.0));
        DVec4::new(isolated.x / root, isolated.dot(varying) / varying.length_squared(), 0.0, 0.0)
    });
    logarithms.chain(fits).map(|entry| entry.as_vec4()).collect()
}
