// Pressure from compression s = ρ/ρ₀ - 1, with c the sound speed:
//
//     p/ρ₀ = c²/7·((1 + s)⁷ - 1)   Tait
//     p/ρ₀ = c²·s                  ideal gas, and Tait's where s < 0
//
// Below zero it exerts no force, so the liquid neither clumps nor hangs from walls. Density
// diffusion still sees it, and evens out a stretched liquid.
#pragma once

#include "liquid/sph/fields.cuh"

// Tait's is expanded, so that a small s keeps its digits.
EXPORT f32 kinematic_pressure(const EquationOfState& equation, f32 s) {
    const f32 stiffening = 1 + s * (3 + s * (5 + s * (5 + s * (3 + s * (1 + s / 7)))));
    return square(equation.sound_speed) * s * (equation.is_tait && s > 0 ? stiffening : 1);
}
