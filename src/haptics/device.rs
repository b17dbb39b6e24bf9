//! What the haptic loop asks of a device, and how a desktop device's space maps to a scene.

use std::ffi::{CStr, c_char};

use anyhow::{Result, anyhow};
use glam::{Quat, Vec3};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

use super::{Pose, Warning, Wrench};
use crate::geometry::Bounds;

/// Units are SI. A desktop device's axes are x to the right, y away from the user and z up.
///
/// No call but `flush` may wait for a lock or allocate, unless it fails. Dropping a device turns its
/// force off.
pub trait Device: Send {
    fn limits(&self) -> Limits;
    /// The hand's pose. `time` is the tick's, in seconds.
    fn read(&mut self, time: f64) -> Result<Pose>;
    fn write(&mut self, wrench: Wrench) -> Result<()>;
    /// Why the device could give no force at the last read.
    fn warning(&self) -> Option<Warning> {
        None
    }
    /// Waits until the last wrench has reached the motors.
    fn flush(&mut self) {}
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The peak force (N).
    pub force: f32,
    /// The force that the motors can give for any length of time (N).
    pub continuous_force: f32,
    /// N/m.
    pub stiffness: f32,
    /// N·s/m.
    pub damping: f32,
    /// N·m.
    pub torque: f32,
    /// N·m/rad.
    pub torque_stiffness: f32,
    /// The radius of a desktop device's workspace. `None` for a hand with no motors, whose poses
    /// are in the scene's coordinates and whose force is not scaled.
    pub reach: Option<f32>,
}

impl Limits {
    /// The limits of a hand file and of the mouse.
    pub const UNPOWERED: Self = Self {
        force: 12.0,
        continuous_force: 12.0,
        stiffness: 5000.0,
        damping: 100.0,
        torque: 1.0,
        torque_stiffness: 100.0,
        reach: None,
    };
}

/// Loads the first of the named libraries that can be loaded. `package` is what to install if none can.
pub(super) fn load_library(names: &[&str], package: &str) -> Result<Library> {
    // SAFETY: these are the makers' own libraries, which the user asked for.
    let open = |name: &&str| unsafe { Library::open(Some(*name), RTLD_LAZY | RTLD_GLOBAL) };
    names.iter().find_map(|name| open(name).ok()).ok_or_else(|| {
        let cause = open(&names[0]).err().map(|error| format!("{:#}", anyhow!(error))).unwrap_or_default();
        anyhow!("{} cannot be loaded ({cause}); install {package}, and add its folder to LD_LIBRARY_PATH", names.join(" or "))
    })
}

/// # Safety
/// `text` is null or a C string.
pub(super) unsafe fn c_text(text: *const c_char) -> String {
    // SAFETY: as the caller promises.
    if text.is_null() {
        String::new()
    } else {
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }
}

/// Declares a table of a library's C functions, which keeps the library loaded.
macro_rules! c_functions {
    ($table:ident { $($field:ident = $name:literal: fn($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        struct $table {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: libloading::os::unix::Library,
        }

        impl $table {
            fn find(library: libloading::os::unix::Library) -> anyhow::Result<Self> {
                Ok(Self {
                    // SAFETY: the types are those of the maker's headers.
                    $($field: *anyhow::Context::context(unsafe { library.get($name) }, concat!("the library has no ", $name))?,)*
                    _library: library,
                })
            }
        }
    };
}
pub(super) use c_functions;

/// A desktop device whose workspace is stretched over a container.
pub struct Workspace {
    device: Box<dyn Device>,
    centre: Vec3,
    /// Metres of the scene for each metre that the hand moves.
    scale: f32,
    /// The rotation from the device's axes to the scene's.
    to_scene: Quat,
}

impl Workspace {
    /// `right` is the horizontal direction in the scene that the user's right maps to.
    pub fn new(device: Box<dyn Device>, bounds: Bounds, right: Vec3) -> Self {
        let scale =
            device.limits().reach.map_or(1.0, |reach| bounds.size().max_element() / 2.0 / reach);
        Self {
            device,
            centre: bounds.centre(),
            scale,
            to_scene: Quat::from_rotation_z(right.y.atan2(right.x)),
        }
    }
}

// Lengths are scaled and forces are not, so torques scale as lengths do.
impl Device for Workspace {
    fn limits(&self) -> Limits {
        let limits = self.device.limits();
        let scale = self.scale;
        Limits {
            stiffness: limits.stiffness / scale,
            damping: limits.damping / scale,
            torque: limits.torque * scale,
            torque_stiffness: limits.torque_stiffness * scale,
            ..limits
        }
    }

    fn read(&mut self, time: f64) -> Result<Pose> {
        let Pose { position, turn } = self.device.read(time)?;
        Ok(Pose {
            position: self.centre + self.to_scene * position * self.scale,
            turn: self.to_scene * turn * self.to_scene.conjugate(),
        })
    }

    fn write(&mut self, Wrench { force, torque }: Wrench) -> Result<()> {
        let to_device = self.to_scene.conjugate();
        self.device
            .write(Wrench { force: to_device * force, torque: to_device * torque / self.scale })
    }

    fn warning(&self) -> Option<Warning> {
        self.device.warning()
    }

    fn flush(&mut self) {
        self.device.flush();
    }
}
