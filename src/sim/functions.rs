//! The functions that `kernels/` marks `EXPORT`, compiled for the host.

use glam::Vec3;

use super::geometry::layout::{Kinematics, Wall, Walls};
use super::liquid::sph::layout::{EquationOfState, HalfSpace};
use crate::device::host_function;

include!(concat!(env!("OUT_DIR"), "/functions.rs"));

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    #[test]
    fn the_smoothing_kernel_integrates_to_one() {
        let shell = |n: u16| {
            let q = (f32::from(n) + 0.5) / 1000.0;
            21.0 / (2.0 * PI) * kernel_shape(q) * 4.0 * PI * q * q / 1000.0
        };
        assert!(((0..1200).map(shell).sum::<f32>() - 1.0).abs() < 1e-4);
    }

    #[test]
    fn pressure_follows_taits_equation_or_the_ideal_gas_law() {
        let [ideal, tait] = [0, 1].map(|is_tait| EquationOfState { sound_speed: 20.0, is_tait });
        for s in [1e-7_f64, 1e-3, 0.05] {
            let exact = 400.0 / 7.0 * (7.0 * s.ln_1p()).exp_m1();
            assert!((f64::from(kinematic_pressure(tait, s as f32)) / exact - 1.0).abs() < 1e-6);
            assert_eq!(kinematic_pressure(ideal, s as f32), 400.0 * s as f32);
        }
    }

    #[test]
    fn a_wall_holds_what_the_lattice_behind_it_would() {
        const SUPPORT: f32 = 2.6;
        for distance in [0.2, 0.5, 1.0] {
            let site = |n: u16| {
                Vec3::new(
                    f32::from(n % 7) - 3.0,
                    f32::from(n / 7 % 7) - 3.0,
                    f32::from(n / 49) + 0.5 + distance,
                )
            };
            let weight =
                |n| 21.0 / (2.0 * PI * SUPPORT.powi(3)) * kernel_shape(site(n).length() / SUPPORT);
            let (share, behind) = (
                half_space(1.0, SUPPORT, 1.0, distance).share,
                (0..7 * 7 * 3).map(weight).sum::<f32>(),
            );
            assert!((share / behind - 1.0).abs() < 0.02, "{share} and {behind}");
        }
        assert_eq!(half_space(1.0, SUPPORT, 1.0, SUPPORT).share, 0.0);
    }

    #[test]
    fn wall_shear_is_laminar_when_slow_and_follows_the_seventh_root_law_when_fast() {
        let (viscosity, distance) = (1e-6, 2e-3);
        assert_eq!(wall_viscosity(viscosity, 0.01, distance), viscosity);
        // Werner and Wengle's u⁺ = 8.3·(y⁺)^(1/7).
        let friction_speed = (wall_viscosity(viscosity, 2.0, distance) * 2.0 / distance).sqrt();
        let slip = friction_speed * 8.3 * (friction_speed * distance / viscosity).powf(1.0 / 7.0);
        assert!((slip / 2.0 - 1.0).abs() < 0.01, "{slip}");
    }
}
