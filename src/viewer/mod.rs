//! The window. It draws on this thread at the display's rate, while the simulation keeps its own
//! time on a second and a haptic device on a third.

mod controls;
mod engine;
mod files;
mod loader;
mod overlay;
mod panel;
mod pointer;
mod presenter;
mod saved_scene;
mod screen;
mod stage;
mod swapchain;

use std::time::Duration;

use anyhow::Result;
use glam::{UVec2, Vec2};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use crate::interrupt;
use crate::render::{Camera, Look};
use crate::run::{Holding, Overrides, Prepared, Setup};
use crate::sim::Backend;
pub use engine::{Notice, Order};
pub use loader::{Loader, Size};
use screen::Screen;
pub use stage::Stage;

/// There is no display, or nothing that can draw on it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoWindow(String);

/// What the window opens with.
pub struct Request<'a> {
    /// What `scene` was made from.
    pub overrides: Overrides,
    pub setup: Setup,
    pub scene: Prepared,
    pub backend: Backend,
    /// The user's choice of Vulkan adapter.
    pub adapter: Option<&'a str>,
    /// In logical pixels, which the display's scale factor multiplies.
    pub size: UVec2,
    pub look: &'a dyn Fn(Camera) -> Look,
    pub holding: Holding,
}

/// The part of the window that the picture fills, in physical pixels.
#[derive(Clone, Copy, PartialEq)]
struct Area {
    corner: Vec2,
    size: Vec2,
}

/// What a key, the mouse or the panel asks for, other than a change of look.
enum Command {
    TogglePause,
    Step,
    Reset,
    HomeView,
    Strike,
    Load(Overrides, Size),
    /// A key of the scene and its new value, which the run takes as it goes.
    Change(String, String),
    Open(std::path::PathBuf),
    Browse,
    Screenshot,
    SaveScene,
    SaveTables,
    ToggleRecording,
    ToggleHelp,
    TogglePanel,
    /// Close the help or else the message or, with neither open, the window.
    Close,
    Quit,
}

pub fn event_loop() -> Result<EventLoop<()>, NoWindow> {
    let cause =
        "there is no display to open a window on (is DISPLAY or WAYLAND_DISPLAY set, and current?)";
    EventLoop::new().map_err(|_| NoWindow(cause.into()))
}

/// Returns when the window closes.
pub fn show(request: Request) -> Result<()> {
    let mut application = Application { request: Some(request), screen: None, outcome: Ok(()) };
    event_loop()?.run_app(&mut application)?;
    application.outcome
}

struct Application<'a> {
    request: Option<Request<'a>>,
    screen: Option<Screen>,
    outcome: Result<()>,
}

impl Application<'_> {
    fn end(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        self.screen = None;
        self.outcome = outcome;
        event_loop.exit();
    }
}

impl ApplicationHandler for Application<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.request.take().map(|request| Screen::open(event_loop, request)) {
            Some(Ok(screen)) => {
                self.outcome = interrupt::catch().map_err(Into::into);
                self.screen = Some(screen);
            }
            Some(Err(error)) => self.end(event_loop, Err(error)),
            None => {}
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match self.screen.as_mut().map(|screen| screen.handle(&event)) {
            Some(Ok(true)) | None => {}
            Some(ended) => self.end(event_loop, ended.map(drop)),
        }
    }

    /// The surface and the clipboard must go before the connection to the display does, also when
    /// it is the display that ends the loop.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }

    /// A hidden window is not redrawn, but must still notice Ctrl-C.
    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        event_loop.set_control_flow(ControlFlow::wait_duration(Duration::from_millis(100)));
        if interrupt::is_requested() {
            self.end(event_loop, Ok(()));
        }
    }
}
