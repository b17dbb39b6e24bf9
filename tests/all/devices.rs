//! Both makers' libraries, as mocks written from their documented interfaces.

use std::fs;
use std::path::Path;
use std::time::Duration;

use assert_cmd::assert::OutputAssertExt;
use glam::Vec3;
use noyes::haptics::TICK;
use rustix::process::{Pid, Signal, WaitOptions, waitpid};
use tempfile::{TempDir, tempdir};

use crate::program::{Running, build_mock, command, json, notes, noyes, numbers, wait_for};
use crate::support::assert_near;

/// The name for `--device`, the library's name and its source.
type Mock = (&'static str, &'static str, &'static str);

const DHD: Mock = (
    "dhd",
    "libdhd.so.3",
    concat!(include_str!("../mocks/common.cpp"), include_str!("../mocks/dhd.cpp")),
);
const OPENHAPTICS: Mock = (
    "openhaptics",
    "libHD.so",
    concat!(include_str!("../mocks/common.cpp"), include_str!("../mocks/hd.cpp")),
);
pub const MOCKS: [Mock; 2] = [DHD, OPENHAPTICS];

/// What the block weighs on either mock, in N.
const FELT_WEIGHT: f64 = 6.0;

/// The block weighs 15.1 N. The container is twice the devices' workspace, and the user faces +y.
const SCENE: &str = "simulation = { spacing = 0.02, duration = 1000, gravity = [2, 3, -6] }
materials.lead.density = 10000
container.shape.box.size = [0.3, 0.3, 0.3]
camera.position = [0, -1, 0]
body = [{ material = 'lead', shape.box.size = [0.06, 0.06, 0.06], motion = 'held', grip = [0.01, 0, 0] }]";

/// A folder with the scene and a mock's library.
struct Desk {
    folder: TempDir,
    device: &'static str,
}

impl Desk {
    fn new((device, library, source): Mock) -> Self {
        let folder = tempdir().unwrap();
        build_mock(folder.path(), library, source);
        fs::write(folder.path().join("block.toml"), SCENE).unwrap();
        Self { folder, device }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn noyes(&self, arguments: &str, setting: (&str, &str)) -> std::process::Command {
        let mut command = noyes(self.path());
        command.args(arguments.split(' ')).env("LD_LIBRARY_PATH", self.path()).envs([setting]);
        command
    }

    /// Starts a run with an empty log, and with one of the mock's variables set.
    fn start(&self, setting: (&str, &str)) -> Running {
        fs::write(self.path().join("device.log"), "").unwrap();
        let arguments = format!(
            "run --scene block.toml --device {} --no-picture --backend cpu --out o --record me.csv --force",
            self.device
        );
        Running::start(&mut self.noyes(&arguments, setting))
    }

    fn log(&self) -> String {
        read_log(self.path())
    }

    /// Waits until the last command, which is past `start` in the log, has more than a force.
    fn wait_for_force(&self, start: usize, force: f32) {
        let is_felt = || commands(&self.log()[start..]).pop().filter(|last| last.force() > force);
        wait_for("some force", is_felt);
    }

    /// Ends a run that has survived until now with Ctrl-C. Returns what it said.
    fn interrupt(&self, running: Running) -> String {
        running.signal(Signal::INT);
        let (status, said) = running.end();
        assert!(status == Some(1) && said.contains("stopped at"), "{said}");
        assert_ended_safely(self.path());
        said
    }
}

/// What a mock's motors gave, and when by its own clock.
#[derive(Clone, Copy, Debug)]
struct Command {
    time: f64,
    wrench: [Vec3; 2],
}

impl Command {
    fn force(&self) -> f32 {
        self.wrench[0].length()
    }
}

/// The clock that the mocks read, in seconds.
fn mock_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only its argument.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

fn read_log(folder: &Path) -> String {
    fs::read_to_string(folder.join("device.log")).unwrap_or_default()
}

fn commands(log: &str) -> Vec<Command> {
    let command = |line: &str| {
        let (time, rest) = line.strip_suffix('\n')?.split_once(' ')?;
        let values: Vec<f32> =
            rest.split(' ').map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let wrench = [Vec3::from_slice(&values), Vec3::from_slice(&values[3..])];
        Some(Command { time: time.parse().ok()?, wrench })
    };
    log.split_inclusive('\n').filter_map(command).collect()
}

/// The forces and torques that a mock has been given.
pub fn wrenches(folder: &Path) -> Vec<[Vec3; 2]> {
    commands(&read_log(folder)).iter().map(|command| command.wrench).collect()
}

/// The force starts at zero, and after every zero takes a second to reach the weight.
fn assert_ramps(commands: &[Command]) {
    assert_eq!(commands[0].force(), 0.0);
    let mut start = commands[0].time;
    for [previous, command] in commands.array_windows() {
        // A zero is logged some time after it is computed, but is computed after the last was logged.
        if command.force() == 0.0 {
            start = previous.time;
        }
        // A loop that has been held up can take three ticks in quick succession.
        let elapsed = command.time - start + 3.0 * TICK;
        assert!(f64::from(command.force()) <= FELT_WEIGHT * elapsed, "{command:?} from {start}");
    }
}

pub fn assert_ended_safely(folder: &Path) {
    let wrenches = wrenches(folder);
    assert!(
        wrenches
            .iter()
            .all(|[force, torque]| force.length() <= 12.001 && torque.length() <= 0.2001)
    );
    assert!(wrenches[0] == [Vec3::ZERO; 2] && wrenches.last() == Some(&[Vec3::ZERO; 2]));
    assert!(read_log(folder).ends_with("\nclosed\n"));
}

#[apply(test_case)]
fn a_device_moves_the_body_and_feels_it_in_its_own_units_and_axes_until_ctrl_c() {
    for mock in MOCKS {
        let desk = Desk::new(mock);
        let running = desk.start(("MOCK_FAULT", ""));
        let weight = Vec3::new(2.0, 3.0, -6.0).normalize() * 6.0;
        let moment = Vec3::new(-0.005, 0.0, 0.0).cross(weight);
        let is_felt = |[force, torque]: &[Vec3; 2]| {
            force.distance(weight) < 0.03 && torque.distance(moment) < 3e-4
        };
        wait_for("half the device's force", || {
            wrenches(desk.path()).last().copied().filter(is_felt)
        });
        desk.interrupt(running);
        for (name, expected) in
            [("x_m", 0.04), ("y_m", -0.02), ("z_m", 0.01), ("qx", 0.15_f64.sin())]
        {
            for table in ["o/hand.csv", "me.csv"] {
                assert_near(numbers(&desk.path().join(table), name).pop().unwrap(), expected, 1e-4);
            }
        }
        assert_near(numbers(&desk.path().join("o/bodies.csv"), "x_m").pop().unwrap(), 0.03, 0.02);
    }
}

#[apply(test_case)]
fn a_device_that_is_unplugged_or_gives_nonsense_ends_the_run_with_no_force() {
    for desk in MOCKS.map(Desk::new) {
        for (fault, cause) in [("unplug", "communication error"), ("nan", "not finite")] {
            let (status, said) = desk.start(("MOCK_FAULT", fault)).end();
            assert!(status == Some(1) && said.contains(cause), "{}: {said}", desk.device);
            assert!(said.contains("--resume"), "it leaves a checkpoint: {said}");
            assert_ended_safely(desk.path());
        }
    }
}

#[apply(test_case)]
fn a_missing_library_or_device_is_named() {
    for mock @ (device, library, _) in MOCKS {
        let desk = Desk::new(mock);
        let (status, said) = desk.start(("MOCK_FAULT", "absent")).end();
        assert!(
            status == Some(2)
                && said.contains("could be opened")
                && said.contains("no device found"),
            "{said}"
        );
        fs::remove_file(desk.path().join(library)).unwrap();
        let said =
            notes(command(desk.path(), &format!("--scene block.toml --device {device}")).code(2));
        assert!(said.contains(library) && said.contains("LD_LIBRARY_PATH"), "{said}");
    }
}

/// Checks that a fault which passes is reported once, has no force and is followed by a ramp.
/// Returns the log from while it lasted.
fn survive(desk: &Desk, fault: &str, advice: &str) -> String {
    let running = desk.start(("MOCK_FAULT", fault));
    let end = wait_for("the fault's end", || desk.log().find("fault ends"));
    desk.wait_for_force(end, 1.0);
    let said = desk.interrupt(running);
    assert_eq!(said.matches(advice).count(), 1, "{fault}: {said}");

    let log = desk.log();
    let during = &log[log.find("fault begins").unwrap()..end];
    assert!(commands(during).iter().all(|command| command.wrench == [Vec3::ZERO; 2]), "{fault}");
    assert_ramps(&commands(&log));
    during.into()
}

#[apply(test_case)]
fn an_openhaptics_warning_is_survived_with_no_force_and_then_a_ramp() {
    let desk = Desk::new(OPENHAPTICS);
    assert!(survive(&desk, "warm", "until they have cooled").contains("output off"));
    survive(&desk, "force", "press more gently");
    survive(&desk, "impulse", "press more gently");
    survive(&desk, "velocity", "move more slowly");
    survive(&desk, "power-cycle", "lost its calibration");
}

#[apply(test_case)]
fn a_force_dimension_trip_is_reported_and_left_for_the_user_to_end() {
    let desk = Desk::new(DHD);
    for (fault, advice) in [
        ("velocity", "put its brakes on"),
        ("button", "force is switched off"),
        ("power-cycle", "lost its calibration"),
    ] {
        assert!(!survive(&desk, fault, advice).contains("output on"), "{fault}");
    }
}

#[apply(test_case)]
fn a_device_that_is_not_calibrated_is_refused_and_the_doctor_says_so() {
    for (mock, fault) in
        [(DHD, "uncalibrated"), (OPENHAPTICS, "uncalibrated"), (OPENHAPTICS, "encoder-reset")]
    {
        let desk = Desk::new(mock);
        let (status, said) = desk.start(("MOCK_FAULT", fault)).end();
        assert!(status == Some(2) && said.contains("is not calibrated"), "{said}");
        assert!(!desk.log().contains("calibrated"));
        assert_ended_safely(desk.path());

        let mut doctor = desk.noyes("doctor --json", ("MOCK_FAULT", fault));
        let findings = json(doctor.env("VK_DRIVER_FILES", "none.json").assert());
        let finding = findings
            .as_array()
            .unwrap()
            .iter()
            .find(|found| found["check"] == desk.device)
            .unwrap();
        let detail = finding["detail"].as_str().unwrap();
        assert!(finding["ok"] == false && detail.contains("maker's tool"), "{finding}");
    }
}

#[apply(test_case)]
fn a_stylus_in_its_inkwell_is_calibrated_before_it_gives_force() {
    let desk = Desk::new(OPENHAPTICS);
    let running = desk.start(("MOCK_FAULT", "inkwell"));
    desk.wait_for_force(0, 1.0);
    desk.interrupt(running);
    let log = desk.log();
    assert!(log.find("calibrated in the inkwell").unwrap() < log.find("fault begins").unwrap());
}

#[apply(test_case)]
fn a_body_at_rest_stays_within_a_touchs_continuous_rating() {
    let desk = Desk::new(OPENHAPTICS);
    let running = desk.start(("MOCK_TYPE", "touch"));
    wait_for("a steady force", || {
        let commands = commands(&desk.log());
        let last = commands.last_chunk::<200>()?;
        let is_steady = last.iter().all(|command| (command.force() - last[0].force()).abs() < 1e-4);
        (is_steady && last[0].force() > 0.5).then_some(())
    });
    desk.interrupt(running);
    assert!(commands(&desk.log()).iter().all(|command| command.force() < 0.88));
}

#[apply(test_case)]
fn each_force_dimension_type_has_its_familys_reach_and_only_a_powered_wrist_has_torque() {
    let desk = Desk::new(DHD);
    for (system_type, reach, has_torque) in [
        ("131", 0.1125, false),
        ("132", 0.1125, false),
        ("203", 0.1125, false),
        ("206", 0.075, false),
        ("108", 0.1125, true),
        ("60", 0.04, false),
    ] {
        let running = desk.start(("MOCK_TYPE", system_type));
        desk.wait_for_force(0, 0.5);
        desk.interrupt(running);
        let x = numbers(&desk.path().join("o/hand.csv"), "x_m").pop().unwrap();
        assert_near(x, 0.02 * 0.15 / reach, 1e-4);
        let is_twisted = wrenches(desk.path()).iter().any(|[_, torque]| *torque != Vec3::ZERO);
        assert_eq!(is_twisted, has_torque, "{system_type}");
    }
}

/// Stops a run under load, for longer than a device may be silent, and lets it go on. Returns the
/// commands from before the stop, and what the run said.
fn stop_and_continue(desk: &Desk, fault: &str, signal: Signal) -> (Vec<Command>, String) {
    let running = desk.start(("MOCK_FAULT", fault));
    desk.wait_for_force(0, 2.0);
    running.signal(signal);
    wait_for("the stop", || {
        let options = WaitOptions::UNTRACED | WaitOptions::NOHANG;
        waitpid(Some(Pid::from_child(&running.0)), options).unwrap()
    });
    let before = desk.log();
    std::thread::sleep(Duration::from_millis(1200));
    let continued = Command { time: mock_time(), wrench: [Vec3::ZERO; 2] };
    running.signal(Signal::CONT);
    // The first command may have been on its way when the process stopped.
    let after = || commands(&desk.log()[before.len()..]).into_iter().skip(1);
    wait_for("the force's return", || after().find(|command| command.force() > 1.0));
    let said = desk.interrupt(running);
    assert_ramps(&[continued].into_iter().chain(after()).collect::<Vec<_>>());
    (commands(&before), said)
}

#[apply(test_case)]
fn ctrl_z_leaves_no_force_and_is_followed_by_a_ramp() {
    for desk in MOCKS.map(Desk::new) {
        let (before, said) = stop_and_continue(&desk, "", Signal::TSTP);
        assert_eq!(before.last().unwrap().wrench, [Vec3::ZERO; 2], "{}", desk.device);
        assert!(said.contains("held up"), "{said}");
    }
}

#[apply(test_case)]
fn a_stop_that_cannot_be_caught_is_followed_by_a_ramp_with_or_without_a_watchdog() {
    for (mock, trip) in [(DHD, "watchdog turned force off"), (OPENHAPTICS, "a timeout")] {
        let desk = Desk::new(mock);
        let (_, said) = stop_and_continue(&desk, "", Signal::STOP);
        assert!(said.contains("held up"), "{said}");
        let (_, said) = stop_and_continue(&desk, "watchdog", Signal::STOP);
        assert!(desk.log().contains("watchdog") && said.contains(trip), "{said}");
    }
}
