//! A viewer in a window of its own Xvfb, which xdotool drives.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::{TempDir, tempdir};

use crate::devices::MOCKS;
use crate::program::{Running, build_mock, noyes, wait_for};
use crate::support::{graphics, require};

pub const SCENE: &str = "simulation = { spacing = '12 mm', duration = 0.2 }
dissolution.speedup = 7
container.shape.box.size = [0.14, 0.1, 0.14]
fill = [{ shape.box.size = [1, 1, 1], position = [0, 0, -0.5] }]
body = [{ name = 'lump', material = 'salt', shape.box.size = [0.04, 0.04, 0.04], motion = 'held' }]
camera.position = [0, -0.4, 0.1]
";

pub struct Desktop {
    pub viewer: Option<Running>,
    pub folder: TempDir,
    pub display: String,
    window: String,
    _server: Running,
}

impl Desktop {
    pub fn open(arguments: &str) -> Option<Self> {
        Self::open_with(arguments, |_, _| ())
    }

    /// `prepare` gets the viewer's command and its folder, before it starts.
    pub fn open_with(arguments: &str, prepare: impl FnOnce(&mut Command, &Path)) -> Option<Self> {
        let folder = tempdir().unwrap();
        let server = Command::new("xdotool").arg("version").output().and_then(|_| {
            let mut server = Command::new("Xvfb");
            server
                .args("-displayfd 1 -noreset -screen 0 1280x800x24 -fbdir".split(' '))
                .arg(folder.path())
                .stdout(Stdio::piped())
                .spawn()
        });
        let mut server = Running(require(
            "xvfb",
            server.map_err(|_| anyhow::anyhow!("Xvfb or xdotool is not installed")),
        )?);
        graphics()?;
        let display = format!(
            ":{}",
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
        );
        fs::write(folder.path().join("mine.toml"), SCENE).unwrap();
        build_mock(folder.path(), MOCKS[0].1, MOCKS[0].2);
        let mut viewer = noyes(folder.path());
        viewer
            .args(arguments.split(' '))
            .env("DISPLAY", &display)
            .env("LD_LIBRARY_PATH", folder.path())
            .env("WINIT_X11_SCALE_FACTOR", "1");
        prepare(&mut viewer, folder.path());
        let mut desktop = Self {
            viewer: Some(Running::start(&mut viewer)),
            folder,
            display,
            window: String::new(),
            _server: server,
        };
        desktop.window = wait_for("the window", || {
            desktop.xdotool("search --name Noyes").lines().next().map(str::to_owned)
        });
        desktop.title_with("speedup 7");
        desktop.xdotool("windowfocus --sync WINDOW");
        Some(desktop)
    }

    pub fn xdotool(&self, words: &str) -> String {
        let words = words.replace("WINDOW", &self.window);
        String::from_utf8(
            Command::new("xdotool")
                .args(words.split(' '))
                .env("DISPLAY", &self.display)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    }

    pub fn title_with(&self, text: &str) -> String {
        wait_for(text, || {
            Some(self.xdotool("getwindowname WINDOW")).filter(|title| title.contains(text))
        })
    }

    pub fn let_time_pass(&self, seconds: f64) {
        let time = || {
            self.title_with(" s at ")
                .split(['|', 's'])
                .find_map(|part| part.trim().parse::<f64>().ok())
                .unwrap()
        };
        let start = time();
        wait_for("time to pass", || (time() > start + seconds).then_some(()));
    }

    /// Enough for the panels to have taken in all earlier input.
    pub fn let_frames_pass(&self) {
        for _ in 0..4 {
            let before = self.title_with(" s at ");
            wait_for("a frame", || (self.title_with(" s at ") != before).then_some(()));
        }
    }

    pub fn assert_redraws(&self, action: &str) {
        let screen = || fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let before = screen();
        self.xdotool(action);
        wait_for(action, || {
            (screen().iter().zip(&before).filter(|(a, b)| a != b).count() > 8000).then_some(())
        });
    }

    /// Waits until the window's pixel at a place is, or is not, of the panel's grey.
    pub fn wait_for_panel_at(&self, [x, y]: [usize; 2], is_there: bool) {
        wait_for(&format!("the panel at {x}, {y} to be {is_there}"), || {
            // The file is in the XWD format, and the window is at the screen's corner.
            let screen = fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
            let pixels = &screen[screen.len() - 1280 * 800 * 4..];
            ((pixels[(y * 1280 + x) * 4..][..3] == [27; 3]) == is_there).then_some(())
        });
    }

    /// Shows that the viewer is still there and takes keys, by pausing and going on.
    pub fn assert_takes_keys(&self) {
        self.let_frames_pass();
        self.xdotool("key space");
        self.title_with("paused");
        self.xdotool("key space");
        self.title_with("real time");
    }

    pub fn quit(&mut self) -> String {
        self.xdotool("key Escape");
        let (status, said) = self.viewer.take().unwrap().end();
        assert_eq!(status, Some(0), "{said}");
        said
    }
}
