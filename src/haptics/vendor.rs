//! The makers whose devices can be opened.

use anyhow::Result;

use super::device::Device;
use super::dhd::Dhd;
use super::openhaptics::OpenHaptics;

/// A maker's library, which is loaded when it is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    OpenHaptics,
    Dhd,
}

impl Vendor {
    /// Opens the default device. One that is not calibrated is refused, with what to do.
    pub fn open(self) -> Result<Box<dyn Device>> {
        Ok(match self {
            Self::OpenHaptics => Box::new(OpenHaptics::open()?),
            Self::Dhd => Box::new(Dhd::open()?),
        })
    }
}
