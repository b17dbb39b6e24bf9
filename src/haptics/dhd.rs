//! Force Dimension's devices and the Novint Falcon, through the DHD library (3.17).

use std::f32::consts::FRAC_PI_2;
use std::ffi::{c_char, c_int};

use anyhow::{Result, ensure};
use glam::{DMat3, DVec3, Quat};

use super::device::{c_functions, c_text, load_library};
use super::{Device, Limits, Pose, Warning, Wrench};

/// Indices into the status, which has 17 entries in version 3.17 and has grown with the versions.
const STATUS_RESET: usize = 3;
const STATUS_FORCE: usize = 5;
const STATUS_FORCE_OFF_CAUSE: usize = 14;
const STATUS_CAPACITY: usize = 64;
const FORCE_OFF_VELOCITY: c_int = 2;
const FORCE_OFF_WATCHDOG: c_int = 3;

/// The status is read at every tenth tick, as it may cost an exchange with the controller.
const READS_PER_STATUS: u32 = 10;
/// The controller turns force off after this long with no command, in units of 125 µs: 32 ms.
const WATCHDOG_TIMEOUT: u8 = 255;
/// The share of the working limit that is sustained. The library reports no continuous rating.
const CONTINUOUS_SHARE: f32 = 2.0 / 3.0;

c_functions!(Api {
    open = "dhdOpen": fn() -> c_int;
    close = "dhdClose": fn(c_char) -> c_int;
    enable_force = "dhdEnableForce": fn(u8, c_char) -> c_int;
    system_type = "dhdGetSystemType": fn(c_char) -> c_int;
    status = "dhdGetStatus": fn(&mut [c_int; STATUS_CAPACITY], c_char) -> c_int;
    enable_expert_mode = "dhdEnableExpertMode": fn() -> c_int;
    disable_expert_mode = "dhdDisableExpertMode": fn() -> c_int;
    set_watchdog = "dhdSetWatchdog": fn(u8, c_char) -> c_int;
    position = "dhdGetPosition": fn(&mut f64, &mut f64, &mut f64, c_char) -> c_int;
    orientation = "dhdGetOrientationFrame": fn(&mut [[f64; 3]; 3], c_char) -> c_int;
    set_wrench = "dhdSetForceAndTorque": fn(f64, f64, f64, f64, f64, f64, c_char) -> c_int;
    last_error = "dhdErrorGetLastStr": fn() -> *const c_char;
});

impl Api {
    /// Only a negative result is an error.
    fn check(&self, result: c_int, what: &str) -> Result<c_int> {
        // SAFETY: the library returns a C string of its own.
        ensure!(result >= 0, "{what}: {}", unsafe { c_text((self.last_error)()) });
        Ok(result)
    }
}

pub struct Dhd {
    api: Api,
    id: c_char,
    limits: Limits,
    /// The last pose that was read while the device was calibrated.
    pose: Pose,
    warning: Option<Warning>,
    reads: u32,
}

/// The rotation to a desktop device's axes from the library's, whose x points at the user and y to the right.
fn to_desk() -> Quat {
    Quat::from_rotation_z(-FRAC_PI_2)
}

/// The library reports no limits. These are CHAI3D's working limits for each family, with torque
/// only for a wrist that has motors. A type that is not known gets the Falcon's, which are lowest.
fn limits_of(system_type: c_int) -> Limits {
    let (force, stiffness, damping, torque, reach) = match system_type {
        // omega, omega.3, omega.6 and omega.7
        32..=37 | 110 => (12.0, 5000.0, 30.0, 0.0, 0.075),
        // delta.3 and delta.6
        63 | 64 | 111 => (20.0, 5000.0, 30.0, 0.0, 0.15),
        // sigma.7
        102..=105 | 209 => (12.0, 4000.0, 30.0, 0.2, 0.075),
        // sigma.3 and sigma.6
        106 | 107 | 115 | 116 | 133 | 206 => (12.0, 4000.0, 30.0, 0.0, 0.075),
        // lambda.7
        108 | 109 | 112..=114 | 117..=130 | 210 | 211 => (12.0, 8000.0, 30.0, 0.2, 0.1125),
        // lambda.3 and lambda.6
        131 | 132 | 203 => (12.0, 8000.0, 30.0, 0.0, 0.1125),
        _ => (8.0, 3000.0, 20.0, 0.0, 0.04),
    };
    Limits {
        force,
        continuous_force: CONTINUOUS_SHARE * force,
        stiffness,
        damping,
        torque,
        torque_stiffness: 1.0,
        reach: Some(reach),
    }
}

impl Dhd {
    pub fn open() -> Result<Self> {
        let names = ["libdhd.so.3", "libdhd.so", "libdrd.so.3", "libdrd.so"];
        let api = Api::find(load_library(&names, "Force Dimension's SDK")?)?;
        let absent = "no Force Dimension device could be opened (is it plugged in, and does udev allow access?)";
        // SAFETY: the call takes nothing.
        let id = api.check(unsafe { (api.open)() }, absent)? as c_char;
        // SAFETY: the device is open.
        let limits = limits_of(unsafe { (api.system_type)(id) });
        let mut device = Self { api, id, limits, pose: Pose::default(), warning: None, reads: 0 };
        device.write(Wrench::ZERO)?;
        ensure!(
            device.status()?[STATUS_RESET] == 0,
            "the Force Dimension device is not calibrated, which it must be after each power-on; put its handle at \
             the calibration position until its light stops blinking, or calibrate it with its maker's tool"
        );
        // SAFETY: the device is open. Not every model has a watchdog, so a refusal is no error.
        unsafe {
            (device.api.enable_expert_mode)();
            (device.api.set_watchdog)(WATCHDOG_TIMEOUT, id);
            (device.api.disable_expert_mode)();
        }
        device.enable_force()?;
        Ok(device)
    }

    /// The controller may still hold the last command, so that is made zero first.
    fn enable_force(&mut self) -> Result<()> {
        self.write(Wrench::ZERO)?;
        // SAFETY: the device is open.
        let result = unsafe { (self.api.enable_force)(1, self.id) };
        self.api.check(result, "the Force Dimension device refused to give force").map(drop)
    }

    fn status(&self) -> Result<[c_int; STATUS_CAPACITY]> {
        let mut status = [0; STATUS_CAPACITY];
        // SAFETY: the device is open, and the array is longer than the library's.
        self.api.check(unsafe { (self.api.status)(&mut status, self.id) }, LOST)?;
        Ok(status)
    }

    /// Turns force back on after a watchdog trip, but never after the user or a velocity trip has
    /// turned it off.
    fn poll_warning(&mut self) -> Result<Option<Warning>> {
        let status = self.status()?;
        if status[STATUS_RESET] != 0 {
            return Ok(Some(Warning::Uncalibrated));
        }
        if status[STATUS_FORCE] != 0 {
            return Ok(None);
        }
        Ok(Some(match (status[STATUS_FORCE_OFF_CAUSE], self.warning) {
            (FORCE_OFF_WATCHDOG, None | Some(Warning::Watchdog)) => {
                self.enable_force()?;
                Warning::Watchdog
            }
            (FORCE_OFF_VELOCITY, _) => Warning::VelocityTrip,
            _ => Warning::SwitchedOff,
        }))
    }
}

const LOST: &str = "the Force Dimension device stopped answering";

impl Device for Dhd {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn read(&mut self, _: f64) -> Result<Pose> {
        let mut at = DVec3::ZERO;
        let mut rows = [[0.0; 3]; 3];
        // SAFETY: the device is open, and the calls write only their arguments.
        unsafe {
            self.api.check((self.api.position)(&mut at.x, &mut at.y, &mut at.z, self.id), LOST)?;
            self.api.check((self.api.orientation)(&mut rows, self.id), LOST)?;
        }
        self.reads = (self.reads + 1) % READS_PER_STATUS;
        if self.reads == 0 {
            self.warning = self.poll_warning()?;
        }
        if self.warning != Some(Warning::Uncalibrated) {
            let turn = Quat::from_mat3(&DMat3::from_cols_array_2d(&rows).transpose().as_mat3());
            self.pose = Pose {
                position: to_desk() * at.as_vec3(),
                turn: to_desk() * turn * to_desk().conjugate(),
            };
        }
        Ok(self.pose)
    }

    fn warning(&self) -> Option<Warning> {
        self.warning
    }

    fn write(&mut self, wrench: Wrench) -> Result<()> {
        let [f, t] =
            [wrench.force, wrench.torque].map(|vector| (to_desk().conjugate() * vector).as_dvec3());
        // SAFETY: the device is open.
        let result = unsafe { (self.api.set_wrench)(f.x, f.y, f.z, t.x, t.y, t.z, self.id) };
        self.api.check(result, LOST).map(drop)
    }
}

impl Drop for Dhd {
    fn drop(&mut self) {
        let _ = self.write(Wrench::ZERO);
        // SAFETY: the device is open, and is not used again.
        unsafe {
            (self.api.enable_force)(0, self.id);
            (self.api.close)(self.id);
        }
    }
}
