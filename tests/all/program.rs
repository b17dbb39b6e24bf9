//! Running the program as a user does, and reading what it leaves.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use assert_cmd::assert::{Assert, OutputAssertExt};
use noyes::io::checkpoint;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// The program, run in a folder. `NOYES_BINARY` names it on a machine where it was not built.
pub fn noyes(folder: &Path) -> Command {
    let mut command = Command::new(
        std::env::var_os("NOYES_BINARY").unwrap_or(env!("CARGO_BIN_EXE_noyes").into()),
    );
    command.current_dir(folder).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

/// The same, under a limit that `ulimit` sets.
pub fn noyes_under(limit: &str, folder: &Path) -> Command {
    let mut command = Command::new("bash");
    command
        .current_dir(folder)
        .args(["-c", &format!("ulimit {limit}; exec \"$0\" \"$@\"")])
        .arg(noyes(folder).get_program());
    command
}

pub fn command(folder: &Path, arguments: &str) -> Assert {
    noyes(folder).args(arguments.split(' ')).assert()
}

pub fn notes(assert: Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stderr).into()
}

pub fn json(assert: Assert) -> Value {
    serde_json::from_slice(&assert.success().get_output().stdout).unwrap()
}

pub fn column(path: &Path, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
}

pub fn summary(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("summary.json")).unwrap()).unwrap()
}

/// Ends a process however the test ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        // The tests may themselves run under `nohup`. SAFETY: `signal` may be called after a fork.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            });
        }
        Self(command.stderr(Stdio::piped()).spawn().unwrap())
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Its exit status, and what it said.
    pub fn end(mut self) -> (Option<i32>, String) {
        let status = wait_for("the exit", || self.0.try_wait().unwrap());
        (status.code(), std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap())
    }
}

pub fn numbers(path: &Path, name: &str) -> Vec<f64> {
    column(path, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

/// Compiles a mock library into a folder, for `LD_LIBRARY_PATH` to name.
pub fn build_mock(folder: &Path, library: &str, source: &str) {
    fs::write(folder.join("mock.cpp"), source).unwrap();
    let flags = "-shared -fPIC -pthread -Wall -Wextra -Werror mock.cpp -o".split(' ');
    Command::new("g++").current_dir(folder).args(flags).arg(library).assert().success();
}

/// All but the files that hold wall times.
pub fn results(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let listed = fs::read_to_string(folder.join(".noyes-files")).unwrap();
    let names = listed.lines().filter(|name| !["summary.json", checkpoint::NAME].contains(name));
    let state = ("state".into(), summary(folder)["state_hash"].to_string().into());
    names.map(|name| (name.into(), fs::read(folder.join(name)).unwrap())).chain([state]).collect()
}

#[track_caller]
pub fn assert_same_results(a: &Path, b: &Path) {
    let (a, b) = (results(a), results(b));
    assert!(a.keys().eq(b.keys()), "{:?} and {:?}", a.keys(), b.keys());
    assert!(
        a == b,
        "{:?} differ",
        a.keys().filter(|name| a[*name] != b[*name]).collect::<Vec<_>>()
    );
}
