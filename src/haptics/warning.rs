//! The conditions in which a device gives no force, but goes on working.

use std::fmt;

/// Why force is off for now. It rises from zero when the warning ends. Later ones are graver.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Warning {
    /// The haptic loop missed many ticks, so what it knew of the hand is out of date.
    Stalled,
    Watchdog,
    Recalibrated,
    ForceExceeded,
    VelocityExceeded,
    Fault,
    /// The controller put its brakes on, and only the user takes them off.
    VelocityTrip,
    SwitchedOff,
    WarmMotors,
    Uncalibrated,
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Stalled => {
                "the haptic loop was held up, by Ctrl-Z or a busy machine; force rises again from zero"
            }
            Self::Watchdog => {
                "the haptic device's watchdog turned force off while the program was held up; force rises again from zero"
            }
            Self::Recalibrated => {
                "the haptic device has updated its calibration; force rises again from zero"
            }
            Self::ForceExceeded => {
                "the haptic device refused a force that was too large or too sudden; press more gently, and force rises again from zero"
            }
            Self::VelocityExceeded => {
                "the haptic device moved too fast; move more slowly, and force rises again from zero"
            }
            Self::Fault => {
                "the haptic device reports a fault or a timeout; if force does not return, check its power and its cable"
            }
            Self::VelocityTrip => {
                "the haptic device moved too fast and put its brakes on; hold the handle and press the device's force button, or start again"
            }
            Self::SwitchedOff => {
                "the haptic device's force is switched off; check its power and any safety switch, and press its force button"
            }
            Self::WarmMotors => {
                "the haptic device's motors are warm; force is off until they have cooled"
            }
            Self::Uncalibrated => {
                "the haptic device has lost its calibration; force is off until you put its handle in the inkwell or at its calibration position"
            }
        })
    }
}
