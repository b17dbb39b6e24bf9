//! 3D Systems' Touch and Phantom devices, through the OpenHaptics HD library (3.0).
//!
//! The library talks to the device only from a callback on its own thread. That callback and the
//! haptic loop pass poses and forces through buffers that neither waits for.

use std::f32::consts::FRAC_PI_2;
use std::ffi::{c_char, c_int, c_ulong, c_void};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use glam::{DMat4, DVec3, Quat};
use triple_buffer::{Input, Output, triple_buffer};

use super::device::{c_functions, c_text, load_library};
use super::{Device, Limits, MAX_POSE_AGE, Pose, TICK, Warning, Wrench};

const CURRENT_TRANSFORM: u32 = 0x2052;
const USABLE_WORKSPACE: u32 = 0x2551;
const OUTPUT_DOF: u32 = 0x2554;
const CALIBRATION_STYLE: u32 = 0x2555;
const MAX_STIFFNESS: u32 = 0x2602;
const MAX_FORCE: u32 = 0x2603;
const MAX_CONTINUOUS_FORCE: u32 = 0x2604;
const MAX_DAMPING: u32 = 0x2609;
const CURRENT_FORCE: u32 = 0x2700;
const CURRENT_TORQUE: u32 = 0x2701;
const FORCE_OUTPUT: u32 = 0x4000;
const MAX_FORCE_CLAMPING: u32 = 0x4001;
const DEFAULT_PRIORITY: u16 = 32767;

const CALIBRATION_OK: u32 = 0x5000;
const CALIBRATION_NEEDS_UPDATE: u32 = 0x5001;
const CALIBRATION_AUTO: u32 = 2;
const CALIBRATION_INKWELL: u32 = 4;

const FORCE_ERRORS: RangeInclusive<u32> = 0x0200..=0x0204;
const WARM_MOTORS: u32 = 0x0200;
const EXCEEDED_MAX_VELOCITY: u32 = 0x0203;
/// The hardware's watchdog gives this when frames stop for a while, and the library recovers.
const DEVICE_FAULT: u32 = 0x0300;

/// The library works in millimetres, and in mN·m.
const MILLI: f64 = 1e-3;
/// A warning lasts for this many frames after its cause, as the library may report that only once.
const WARNING_FRAMES: u32 = 250;
/// The frames for which a device that has just been opened may seem uncalibrated.
const CALIBRATION_FRAMES: u32 = 4 * WARNING_FRAMES;
/// The errors that are taken off the library's stack at a time.
const MAX_ERRORS: usize = 16;
/// The ticks without a frame after which the device counts as lost. They are counted and not timed,
/// so that the time for which the process was stopped is left out.
const MAX_SILENT_TICKS: u32 = 1000;

#[repr(C)]
struct ErrorInfo {
    code: u32,
    internal_code: c_int,
    device: u32,
}

c_functions!(Api {
    init = "hdInitDevice": fn(*const c_char) -> u32;
    disable_device = "hdDisableDevice": fn(u32);
    enable = "hdEnable": fn(u32);
    disable = "hdDisable": fn(u32);
    check_calibration = "hdCheckCalibration": fn() -> u32;
    update_calibration = "hdUpdateCalibration": fn(u32);
    begin_frame = "hdBeginFrame": fn(u32);
    end_frame = "hdEndFrame": fn(u32);
    get_doubles = "hdGetDoublev": fn(u32, *mut f64);
    get_integers = "hdGetIntegerv": fn(u32, *mut c_int);
    set_doubles = "hdSetDoublev": fn(u32, *const f64);
    error = "hdGetError": fn() -> ErrorInfo;
    error_text = "hdGetErrorString": fn(u32) -> *const c_char;
    schedule = "hdScheduleAsynchronous": fn(unsafe extern "C" fn(*mut c_void) -> u32, *mut c_void, u16) -> c_ulong;
    unschedule = "hdUnschedule": fn(c_ulong);
    start = "hdStartScheduler": fn();
    stop = "hdStopScheduler": fn();
});

impl Api {
    fn check(&self, code: u32) -> Result<()> {
        // SAFETY: the library returns a C string of its own.
        ensure!(code == 0, "{} (error {code:#06x})", unsafe { c_text((self.error_text)(code)) });
        Ok(())
    }

    /// Takes the calling thread's errors off the library's stack.
    fn errors(&self) -> impl Iterator<Item = u32> {
        // SAFETY: the call takes nothing.
        let pop = || unsafe { (self.error)() }.code;
        std::iter::repeat_with(pop).take_while(|&code| code != 0).take(MAX_ERRORS)
    }

    /// Fails if there has been an error other than a warning about force.
    fn check_setup(&self) -> Result<()> {
        self.errors()
            .filter(|code| !FORCE_ERRORS.contains(code))
            .try_for_each(|code| self.check(code))
    }

    /// # Safety
    /// A device is current, and the value is one integer.
    unsafe fn get_integer(&self, name: u32) -> u32 {
        let mut value = 0;
        // SAFETY: as the caller promises.
        unsafe { (self.get_integers)(name, &mut value) };
        value as u32
    }

    /// # Safety
    /// A device is current, and the value has `N` numbers.
    unsafe fn get<const N: usize>(&self, name: u32) -> [f64; N] {
        let mut values = [0.0; N];
        // SAFETY: as the caller promises.
        unsafe { (self.get_doubles)(name, values.as_mut_ptr()) };
        values
    }
}

/// The rotation to a desktop device's axes from the library's, whose y points up and z at the user.
fn to_desk() -> Quat {
    Quat::from_rotation_x(FRAC_PI_2)
}

/// `None` for an error from which the library does not recover.
fn warning_of(code: u32) -> Option<Warning> {
    match code {
        WARM_MOTORS => Some(Warning::WarmMotors),
        EXCEEDED_MAX_VELOCITY => Some(Warning::VelocityExceeded),
        DEVICE_FAULT => Some(Warning::Fault),
        _ => FORCE_ERRORS.contains(&code).then_some(Warning::ForceExceeded),
    }
}

/// What the callback tells the haptic loop.
#[derive(Clone, Copy)]
struct Frame {
    time: Instant,
    /// The last pose that was read while the device was calibrated.
    pose: Pose,
    warning: Option<Warning>,
    /// The first fatal error, or 0. There is no force after one.
    error: u32,
}

/// What the haptic loop tells the callback.
#[derive(Clone, Copy)]
struct Command {
    wrench: Wrench,
    /// The time of the frame that the wrench was computed from.
    pose_time: Instant,
}

/// What the callback works with.
struct Callback {
    api: Arc<Api>,
    handle: u32,
    /// The middle of the workspace.
    origin: DVec3,
    has_torque: bool,
    /// `None` for a device that has only an encoder reset, which is right only while the user holds
    /// it at a set position.
    calibration_style: Option<u32>,
    is_output_on: bool,
    frame: Frame,
    /// The frames for which the warning will yet last.
    warning_frames: u32,
    commands: Output<Command>,
    frames: Input<Frame>,
}

unsafe extern "C" fn run_callback(callback: *mut c_void) -> u32 {
    // SAFETY: the pointer is the one that `open` scheduled, and only the scheduler's thread uses it.
    unsafe { (*callback.cast::<Callback>()).run() };
    1
}

impl Callback {
    /// # Safety
    /// The device is open, and this is the scheduler's thread.
    unsafe fn run(&mut self) {
        self.frame.time = Instant::now();
        self.warning_frames = self.warning_frames.saturating_sub(1);
        if self.warning_frames == 0 {
            self.frame.warning = None;
        }
        // SAFETY: as the caller promises. The calls make one frame.
        let transform = unsafe {
            self.poll_calibration();
            (self.api.begin_frame)(self.handle);
            let transform = DMat4::from_cols_array(&self.api.get(CURRENT_TRANSFORM));
            let wrench = self.next_wrench();
            let [force, torque] = [wrench.force, wrench.torque]
                .map(|vector| (to_desk().conjugate() * vector).as_dvec3());
            (self.api.set_doubles)(CURRENT_FORCE, force.to_array().as_ptr());
            if self.has_torque {
                (self.api.set_doubles)(CURRENT_TORQUE, (torque / MILLI).to_array().as_ptr());
            }
            (self.api.end_frame)(self.handle);
            self.take_errors();
            self.switch_output();
            transform
        };
        if self.frame.warning != Some(Warning::Uncalibrated) {
            let offset = (transform.w_axis.truncate() - self.origin) * MILLI;
            self.frame.pose = Pose {
                position: to_desk() * offset.as_vec3(),
                turn: to_desk() * Quat::from_mat4(&transform.as_mat4()) * to_desk().conjugate(),
            };
        }
        self.frames.write(self.frame);
    }

    fn warn(&mut self, warning: Warning) {
        if Some(warning) >= self.frame.warning {
            self.frame.warning = Some(warning);
            self.warning_frames = WARNING_FRAMES;
        }
    }

    fn next_wrench(&mut self) -> Wrench {
        let Command { wrench, pose_time } = *self.commands.read();
        if wrench != Wrench::ZERO && pose_time.elapsed() > MAX_POSE_AGE {
            self.warn(Warning::Stalled);
        }
        if self.frame.warning.is_none() && self.frame.error == 0 { wrench } else { Wrench::ZERO }
    }

    fn take_errors(&mut self) {
        let api = self.api.clone();
        for code in api.errors() {
            match warning_of(code) {
                Some(warning) => self.warn(warning),
                None if self.frame.error == 0 => self.frame.error = code,
                None => {}
            }
        }
    }

    /// # Safety
    /// As for `run`.
    unsafe fn poll_calibration(&mut self) {
        // SAFETY: as the caller promises.
        unsafe {
            let mut state = (self.api.check_calibration)();
            if let (CALIBRATION_NEEDS_UPDATE, Some(style)) = (state, self.calibration_style) {
                (self.api.update_calibration)(style);
                // The update makes the position jump.
                self.warn(Warning::Recalibrated);
                state = (self.api.check_calibration)();
            }
            if state != CALIBRATION_OK {
                self.warn(Warning::Uncalibrated);
            }
        }
    }

    /// The amplifiers are off while the motors cool, and while the position is not known.
    ///
    /// # Safety
    /// As for `run`.
    unsafe fn switch_output(&mut self) {
        let is_on =
            !matches!(self.frame.warning, Some(Warning::WarmMotors | Warning::Uncalibrated));
        if is_on != self.is_output_on {
            let switch = if is_on { self.api.enable } else { self.api.disable };
            // SAFETY: as the caller promises.
            unsafe { switch(FORCE_OUTPUT) };
            self.is_output_on = is_on;
        }
    }
}

pub struct OpenHaptics {
    api: Arc<Api>,
    handle: u32,
    limits: Limits,
    callback_handle: c_ulong,
    /// The address of the `Callback`.
    callback: usize,
    commands: Input<Command>,
    frames: Output<Frame>,
    /// The newest frame that has been read.
    frame: Frame,
    silent_ticks: u32,
}

impl OpenHaptics {
    pub fn open() -> Result<Self> {
        let api =
            Arc::new(Api::find(load_library(&["libHD.so"], "OpenHaptics and the Touch driver")?)?);
        // SAFETY: null names the default device.
        let handle = unsafe { (api.init)(std::ptr::null()) };
        api.check_setup().context(
            "no OpenHaptics device could be opened (is it plugged in, and is GTDD_HOME set?)",
        )?;
        // SAFETY: the device is open and current.
        let mut device = unsafe { Self::start(api, handle) };
        device.api.check_setup().context("OpenHaptics did not start")?;
        let Limits { force, continuous_force, stiffness, reach, .. } = device.limits;
        ensure!(
            force > 0.0 && continuous_force > 0.0 && stiffness > 0.0 && reach > Some(0.0),
            "the OpenHaptics device reports no limits"
        );
        device.await_calibration()?;
        Ok(device)
    }

    /// Reads the device's limits, and starts the callback.
    ///
    /// # Safety
    /// The device is open and current.
    unsafe fn start(api: Arc<Api>, handle: u32) -> Self {
        let time = Instant::now();
        let frame = Frame { time, pose: Pose::default(), warning: None, error: 0 };
        let (commands, commands_out) =
            triple_buffer(&Command { wrench: Wrench::ZERO, pose_time: time });
        let (frames_in, frames) = triple_buffer(&frame);
        // SAFETY: as the caller promises. The calls are in the order of the library's documentation.
        unsafe {
            let workspace = api.get::<6>(USABLE_WORKSPACE);
            let [low, high] = [0, 3].map(|first| DVec3::from_slice(&workspace[first..]));
            let has_torque = api.get_integer(OUTPUT_DOF) >= 6;
            let styles = api.get_integer(CALIBRATION_STYLE);
            // The units of its torque limits are not documented, so these are CHAI3D's for the Premium.
            let limits = Limits {
                force: api.get::<1>(MAX_FORCE)[0] as f32,
                continuous_force: api.get::<1>(MAX_CONTINUOUS_FORCE)[0] as f32,
                stiffness: (api.get::<1>(MAX_STIFFNESS)[0] / MILLI) as f32,
                damping: (api.get::<1>(MAX_DAMPING)[0] / MILLI) as f32,
                torque: if has_torque { 0.188 } else { 0.0 },
                torque_stiffness: 0.3,
                reach: Some(((high - low).min_element() / 2.0 * MILLI) as f32),
            };
            let callback = Box::into_raw(Box::new(Callback {
                api: api.clone(),
                handle,
                origin: (low + high) / 2.0,
                has_torque,
                calibration_style: [CALIBRATION_AUTO, CALIBRATION_INKWELL]
                    .into_iter()
                    .find(|style| styles & style != 0),
                is_output_on: true,
                frame,
                warning_frames: 0,
                commands: commands_out,
                frames: frames_in,
            }));
            (api.enable)(FORCE_OUTPUT);
            (api.enable)(MAX_FORCE_CLAMPING);
            let callback_handle = (api.schedule)(run_callback, callback.cast(), DEFAULT_PRIORITY);
            (api.start)();
            Self {
                api,
                handle,
                limits,
                callback_handle,
                callback: callback as usize,
                commands,
                frames,
                frame,
                silent_ticks: 0,
            }
        }
    }

    fn await_calibration(&mut self) -> Result<()> {
        for _ in 0..CALIBRATION_FRAMES {
            ensure!(self.await_frame(), "the OpenHaptics device sends nothing");
            self.api.check(self.frame.error).context(FAILED)?;
            if self.frame.warning != Some(Warning::Uncalibrated) {
                return Ok(());
            }
        }
        bail!(
            "the OpenHaptics device is not calibrated; put its stylus in the inkwell and try again, \
             or calibrate it with its maker's tool"
        )
    }

    /// Returns whether there was a new frame.
    fn take_frame(&mut self) -> bool {
        let is_new = self.frames.update();
        self.frame = *self.frames.output_buffer();
        is_new
    }

    /// Returns whether a new frame came.
    fn await_frame(&mut self) -> bool {
        (0..MAX_SILENT_TICKS).any(|_| {
            std::thread::sleep(Duration::from_secs_f64(TICK));
            self.take_frame()
        })
    }
}

const FAILED: &str = "the OpenHaptics device failed";

impl Device for OpenHaptics {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn read(&mut self, _: f64) -> Result<Pose> {
        self.silent_ticks = if self.take_frame() { 0 } else { self.silent_ticks + 1 };
        ensure!(self.silent_ticks < MAX_SILENT_TICKS, "the OpenHaptics device stopped answering");
        self.api.check(self.frame.error).context(FAILED)?;
        Ok(self.frame.pose)
    }

    fn write(&mut self, wrench: Wrench) -> Result<()> {
        self.commands.write(Command { wrench, pose_time: self.frame.time });
        Ok(())
    }

    fn warning(&self) -> Option<Warning> {
        self.frame.warning
    }

    fn flush(&mut self) {
        // One frame may be done already and the next under way. The one after sends the wrench.
        let _ = (0..3).all(|_| self.await_frame());
    }
}

impl Drop for OpenHaptics {
    fn drop(&mut self) {
        let _ = self.write(Wrench::ZERO);
        self.flush();
        // SAFETY: once the scheduler has stopped, nothing else has the callback's data.
        unsafe {
            (self.api.stop)();
            (self.api.unschedule)(self.callback_handle);
            (self.api.disable_device)(self.handle);
            drop(Box::from_raw(self.callback as *mut Callback));
        }
    }
}
