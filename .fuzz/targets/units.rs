//! A quantity is refused, or is a usable number.
#![no_main]

use noyes::scene::units::{Angle, Density, Diffusivity, Length, Spin, Time, Viscosity};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let dimensions = [
        Length::DIMENSION,
        Time::DIMENSION,
        Spin::DIMENSION,
        Angle::DIMENSION,
        Density::DIMENSION,
        Viscosity::DIMENSION,
        Diffusivity::DIMENSION,
    ];
    for dimension in dimensions {
        assert!(dimension.parse(text).into_iter().all(f64::is_finite));
    }
});
