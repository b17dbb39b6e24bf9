//! Liquid water at atmospheric pressure, from IAPWS-95 and the IAPWS's viscosity of 2008.

use super::temperature::Temperature;

/// Of a scene that gives no temperature.
pub const ROOM: Temperature = Temperature::of_celsius(20.0);

/// °C, kg/m³ and Pa s. The last row is extrapolated from 99 °C.
const TABLE: [(f64, f64, f64); 16] = [
    (0.0, 999.84, 1.791e-3),
    (5.0, 999.97, 1.518e-3),
    (10.0, 999.70, 1.306e-3),
    (15.0, 999.10, 1.138e-3),
    (20.0, 998.2, 1.002e-3),
    (25.0, 997.05, 0.8900e-3),
    (30.0, 995.65, 0.7972e-3),
    (35.0, 994.03, 0.7191e-3),
    (37.0, 993.33, 0.6913e-3),
    (40.0, 992.22, 0.6527e-3),
    (50.0, 988.04, 0.5465e-3),
    (60.0, 983.20, 0.4660e-3),
    (70.0, 977.76, 0.4035e-3),
    (80.0, 971.79, 0.3541e-3),
    (90.0, 965.31, 0.3142e-3),
    (100.0, 958.35, 0.2816e-3),
];

/// In kg/m³.
pub fn density(temperature: Temperature) -> f64 {
    look_up(TABLE.map(|row| (row.0, row.1)), temperature).unwrap_or(f64::NAN)
}

/// In Pa s.
pub fn viscosity(temperature: Temperature) -> f64 {
    look_up(TABLE.map(|row| (row.0, row.2)), temperature).unwrap_or(f64::NAN)
}

/// Interpolates the logarithm of a positive value between rows at rising °C. It does not extrapolate.
pub fn look_up(
    rows: impl IntoIterator<Item = (f64, f64)>,
    temperature: Temperature,
) -> Option<f64> {
    let (wanted, mut below) = (temperature.celsius(), None);
    for (celsius, value) in rows {
        if celsius == wanted {
            return Some(value);
        }
        if celsius > wanted {
            let (from, first): (f64, f64) = below?;
            return Some(first * (value / first).powf((wanted - from) / (celsius - from)));
        }
        below = Some((celsius, value));
    }
    None
}
