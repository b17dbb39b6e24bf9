//! An open window: it passes events to the controls and the panels, and obeys their commands.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::Vec2;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use super::controls::{self, Controls};
use super::engine::{Notice, Order};
use super::files::Files;
use super::loader::{Loaded, Loader, Size};
use super::overlay::{self, Message};
use super::panel::{self, Activity, Panel};
use super::pointer::Readout;
use super::presenter::Presenter;
use super::stage::Stage;
use super::swapchain::window_size;
use super::{Area, Command, NoWindow, Request};
use crate::geometry::MeshFormat;
use crate::haptics::Holder;
use crate::render::interop::Graphics;
use crate::render::{Direction, Look, Pass, Style, still_samples};
use crate::run::{Holding, Overrides};
use crate::scene::BadInput;
use crate::stderr::say;

/// How long to wait for a frame when there is nothing else to draw.
const IDLE: Duration = Duration::from_millis(15);

pub struct Screen {
    /// `None` until the first scene has loaded.
    stage: Option<Stage>,
    loader: Loader,
    holding: Holding,
    presenter: Presenter,
    graphics: Arc<Graphics>,
    input: egui_winit::State,
    window: Arc<Window>,
    area: Area,
    controls: Controls,
    panel: Panel,
    look: Look,
    message: Option<Message>,
    files: Files,
    readout: Readout,
    /// The textures of the legend and the like, in the last frame.
    textures: Vec<egui::TextureHandle>,
    paused: bool,
    shows_panel: bool,
    shows_help: bool,
    is_hidden: bool,
    /// Whether a panel has been clicked since the last frame, which is when egui learns of it.
    has_pending_click: bool,
    /// When the last frame was drawn, and a recent mean of the time between frames.
    frames: (Instant, f64),
}

impl Screen {
    pub fn open(event_loop: &ActiveEventLoop, request: Request) -> Result<Self> {
        let Request { overrides, setup, scene, backend, adapter, size, look, holding } = request;
        let attributes = Window::default_attributes()
            .with_title("Noyes")
            .with_inner_size(LogicalSize::new(size.x, size.y));
        let window = Arc::new(event_loop.create_window(attributes)?);
        let present_with = |graphics| Ok((Presenter::new(&graphics, &window)?, graphics));
        let (presenter, graphics) =
            match Graphics::first_that_works(&backend, adapter, present_with) {
                Err(error) if !error.is::<BadInput>() => Err(NoWindow(format!("{error:#}")))?,
                opened => opened?,
            };
        say!("picture: {}", graphics.describe());
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        context.all_styles_mut(|style| {
            style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(200)
        });
        window.request_redraw();
        Ok(Self {
            stage: None,
            look: look(Direction::of(&scene.model)?.camera(1.0)),
            loader: Loader::new(backend, overrides, setup, scene),
            holding,
            presenter,
            graphics,
            input: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                &window,
                Some(window.scale_factor() as f32),
                None,
                None,
            ),
            area: Area { corner: Vec2::ZERO, size: window_size(&window).as_vec2() },
            window,
            controls: Controls::default(),
            panel: Panel::default(),
            message: None,
            files: Files::default(),
            readout: Readout::default(),
            textures: Vec::new(),
            paused: false,
            shows_panel: true,
            shows_help: false,
            is_hidden: false,
            has_pending_click: false,
            frames: (Instant::now(), 1.0 / 60.0),
        })
    }

    /// Returns whether the window stays open.
    pub fn handle(&mut self, event: &WindowEvent) -> Result<bool> {
        let _ = self.input.on_window_event(&self.window, event);
        let is_over_picture = self.is_over_picture();
        if let WindowEvent::MouseInput { .. } = event {
            self.has_pending_click |= !is_over_picture;
        }
        if let Some(stage) = &self.stage {
            self.controls.point(event, &mut self.look, stage, self.area, is_over_picture);
        }
        let commands = match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => vec![Command::Quit],
            WindowEvent::DroppedFile(path) => vec![Command::Open(path.clone())],
            WindowEvent::RedrawRequested => self.redraw()?,
            WindowEvent::Occluded(is_hidden) => {
                self.is_hidden = *is_hidden;
                Vec::new()
            }
            _ if self.panel_has_keyboard() => Vec::new(),
            _ => controls::press(event, &mut self.look).into_iter().collect(),
        };
        Ok(commands.into_iter().all(|command| self.obey(command)))
    }

    /// Keys go to a focused field, an open list or a dragged slider, and to one that a click is about
    /// to open. egui leaves each of those at Esc.
    fn panel_has_keyboard(&self) -> bool {
        let context = self.input.egui_ctx();
        self.has_pending_click
            || context.egui_wants_keyboard_input()
            || context.dragged_id().is_some()
            || egui::Popup::is_any_open(context)
    }

    fn is_over_picture(&self) -> bool {
        let (context, within) = (self.input.egui_ctx(), self.controls.pointer - self.area.corner);
        let layer = context.layer_id_at(
            egui::Pos2::from(self.controls.pointer.to_array()) / context.pixels_per_point(),
        );
        within.cmpge(Vec2::ZERO).all()
            && within.cmplt(self.area.size).all()
            && layer.is_none_or(|layer| layer.order == egui::Order::Background)
    }

    /// Returns whether the window stays open.
    fn obey(&mut self, command: Command) -> bool {
        match (command, &mut self.stage) {
            (Command::Close, _) if self.shows_help => self.shows_help = false,
            (Command::Close, _) if self.message.is_some() => self.message = None,
            (Command::Close | Command::Quit, _) => return false,
            (Command::ToggleHelp, _) => self.shows_help ^= true,
            (Command::TogglePanel, _) => self.shows_panel ^= true,
            (Command::Load(overrides, size), _) => self.load(overrides, size),
            (Command::Browse, _) => self.files.browse(),
            (Command::Open(path), Some(stage)) if MeshFormat::of(&path).is_ok() => self
                .loader
                .load(Overrides { mesh: Some(path), ..stage.overrides.clone() }, Size::AsGiven),
            (Command::Open(path), _) => {
                let overrides = Overrides::scene(path);
                let size = Size::for_opening(&overrides);
                self.load(overrides, size);
            }
            (_, None) => {}
            (Command::TogglePause, Some(stage)) => {
                self.paused ^= true;
                stage.engine.order(Order::Run(!self.paused));
            }
            (Command::Step, Some(stage)) => {
                self.paused = true;
                [Order::Run(false), Order::Step]
                    .into_iter()
                    .for_each(|order| stage.engine.order(order));
            }
            (Command::Reset, Some(stage)) => {
                self.controls.let_go(stage);
                [Order::Reset, Order::Run(!self.paused)]
                    .into_iter()
                    .for_each(|order| stage.engine.order(order));
            }
            (Command::Strike, Some(stage)) => {
                self.controls.strike(stage, &self.look.camera, self.area)
            }
            (Command::HomeView, Some(stage)) => self.look.camera = stage.home(self.area.size),
            (Command::Change(key, value), Some(stage)) => {
                stage.engine.order(Order::Change(key, value))
            }
            (Command::SaveTables, Some(stage)) => stage.engine.order(Order::SaveTables),
            (Command::SaveScene, Some(stage)) => {
                stage.engine.order(Order::SaveScene(self.look.camera, stage.motion))
            }
            (Command::Screenshot, Some(stage)) => {
                let saved = self.files.screenshot(
                    stage,
                    &self.look,
                    self.area.size.as_uvec2(),
                    still_samples(&self.graphics),
                );
                self.tell_of(saved);
            }
            (Command::ToggleRecording, Some(stage)) => {
                let saved = self.files.toggle_recording(stage, self.area.size);
                self.tell_of(saved);
            }
        }
        true
    }

    fn tell(&mut self, title: &'static str, text: String) {
        say!("{}: {text}", title.to_lowercase());
        self.message = Some(Message { title, text });
    }

    /// Says where a file was saved, if one was, or why it was not.
    fn tell_of(&mut self, saved: Result<Option<PathBuf>>) {
        match saved {
            Ok(Some(path)) => self.tell("Saved", path.display().to_string()),
            Ok(None) => {}
            Err(error) => self.tell("Error", format!("{error:#}")),
        }
    }

    /// A trial of a size needs the machine to itself.
    fn load(&mut self, overrides: Overrides, size: Size) {
        if let Some(stage) = self.stage.as_ref().filter(|_| size == Size::RealTime) {
            stage.engine.order(Order::Run(false));
        }
        self.loader.load(overrides, size);
    }

    fn take_notices(&mut self) {
        while let Some(stage) = &mut self.stage
            && let Ok(notice) = stage.engine.notices.try_recv()
        {
            match notice {
                Notice::Changed { key, value, model } => {
                    stage.overrides = stage.overrides.clone().with(&key, &value);
                    stage.model = model;
                    self.panel.follow(stage);
                }
                Notice::Probed(values) => self.readout.take(values),
                Notice::Saved(path) => self.tell_of(Ok(Some(path))),
                Notice::Refused(error) => {
                    self.panel.follow(stage);
                    self.tell_of(Err(error));
                }
            }
        }
    }

    /// The camera stays where the user put it, unless the new scene frames itself another way.
    fn put_on_stage(&mut self, loaded: Loaded) -> Result<()> {
        let mut earlier_points = Vec::new();
        let old = self.stage.take().map(|mut old| {
            old.end_curve();
            earlier_points = std::mem::take(&mut old.earlier_points);
            (old.home(self.area.size), old.overrides.scene.clone())
        });
        if matches!(self.holding.holder, Holder::File(_))
            && old.as_ref().is_some_and(|old| old.1 != loaded.overrides.scene)
        {
            self.holding.holder = Holder::Mouse;
        }
        let mut stage = Stage::new(loaded, &self.graphics, self.holding.clone())?;
        stage.earlier_points = earlier_points;
        if old.is_none_or(|(home, _)| !home.is_like(&stage.home(self.area.size))) {
            self.look.camera = stage.home(self.area.size);
        }
        self.readout = Readout::default();
        self.controls.let_go(&stage);
        self.panel = Panel::of(&stage);
        self.message = None;
        self.stage = Some(stage);
        Ok(())
    }

    fn redraw(&mut self) -> Result<Vec<Command>> {
        self.window.request_redraw();
        let size = window_size(&self.window);
        if self.is_hidden || size.min_element() == 0 {
            std::thread::sleep(IDLE);
            return Ok(Vec::new());
        }
        let loaded = self.loader.poll().map_or(Ok(()), |loaded| self.put_on_stage(loaded?));
        let is_first = self.stage.as_ref().is_some_and(|stage| stage.shown.is_none());
        let received = self.stage.as_mut().map_or(Ok(()), |stage| {
            let is_idle = is_first || stage.is_drawn(&self.look, self.area.size);
            stage.receive(if is_idle { IDLE } else { Duration::ZERO }, &mut self.look.camera)
        });
        if self.stage.is_none() {
            std::thread::sleep(IDLE);
        }
        if let Some(stage) = self.stage.as_ref().filter(|_| loaded.is_err()) {
            stage.engine.order(Order::Run(!self.paused));
        }
        if let Err(error) = loaded.and(received) {
            self.tell("Error", format!("{error:#}"));
        }
        self.take_notices();
        if let Some(stage) = &mut self.stage {
            let recorded = self.files.record(stage, &self.look);
            self.tell_of(recorded.map(|()| None));
        }

        let context = self.input.egui_ctx().clone();
        let mut commands: Vec<Command> =
            self.files.chosen().map(Command::Open).into_iter().collect();
        let mut panels = context
            .run_ui(self.input.take_egui_input(&self.window), |ui| self.lay_out(ui, &mut commands));
        self.has_pending_click = false;
        self.input
            .handle_platform_output(&self.window, std::mem::take(&mut panels.platform_output));
        let stage = self.stage.as_mut().filter(|stage| stage.shown.is_some());
        let drawing = stage
            .as_ref()
            .filter(|stage| !stage.is_drawn(&self.look, self.area.size))
            .map(|_| Instant::now());
        let picture = stage
            .map(|stage| {
                stage.draw(&self.look, self.area.size).map(|()| (&stage.renderer, self.area))
            })
            .transpose()?;
        self.presenter
            .present(size, picture, &context, panels)
            .with_context(|| format!("{} has failed", self.graphics.adapter.get_info().name))?;
        // Frames that queued up would make the keys and the mouse lag.
        self.graphics.wait()?;
        let period = std::mem::replace(&mut self.frames.0, Instant::now()).elapsed().as_secs_f64();
        self.frames.1 += (period - self.frames.1) * (2.0 * period).min(1.0);
        let is_pointing = self.is_over_picture() && !self.controls.is_dragging();
        if let Some(stage) = self.stage.as_mut().filter(|stage| stage.shown.is_some()) {
            drawing.filter(|_| !is_first).inspect(|start| stage.note_drawing_time(start.elapsed()));
            let place = (self.controls.pointer - self.area.corner) / self.area.size;
            self.readout.follow(stage, is_pointing.then_some(place))?;
        }
        if let Some(stage) = self.stage.as_ref().filter(|stage| stage.shown.is_some()) {
            self.window.set_title(&self.title(stage));
            // Time starts once the shaders are compiled, so that the start is seen.
            if is_first {
                stage.engine.order(Order::Run(!self.paused));
            }
        }
        Ok(commands)
    }

    fn lay_out(&mut self, ui: &mut egui::Ui, commands: &mut Vec<Command>) {
        egui::Panel::top("status").show(ui, |ui| {
            overlay::status(
                ui,
                self.stage.as_ref(),
                self.paused,
                self.loader.is_busy(),
                self.frames.1.recip(),
            )
        });
        if self.shows_panel && ui.available_width() > 2.0 * panel::WIDTH {
            egui::Panel::right("settings").resizable(false).exact_size(panel::WIDTH).show(
                ui,
                |ui| {
                    if let Some(stage) = &mut self.stage {
                        let activity = Activity {
                            is_paused: self.paused,
                            is_recording: self.files.is_recording(),
                        };
                        self.panel.show(ui, stage, &mut self.look, activity, commands);
                    }
                },
            );
        }
        let (context, rest) = (ui.ctx(), ui.available_rect_before_wrap() * ui.pixels_per_point());
        self.area = Area {
            corner: Vec2::new(rest.left(), rest.top()).round(),
            size: Vec2::new(rest.width(), rest.height()).round().max(Vec2::ONE),
        };
        if let Some(stage) = &self.stage {
            self.textures = overlay::annotations(context, stage, &self.look, self.area);
            self.readout.show(context, self.controls.pointer, self.area);
        }
        if let Some(stage) = self.stage.as_ref().filter(|_| !self.paused) {
            overlay::force_arrow(context, stage, &self.look.camera, self.area);
        }
        overlay::message(context, &mut self.message, self.area);
        overlay::help(context, &mut self.shows_help);
    }

    fn title(&self, stage: &Stage) -> String {
        let shown = match self.look {
            Look { pass: Pass::Picture, style: Style::Water, .. } if !self.look.has_scale() => {
                panel::name_of(Style::Water)
            }
            Look { pass: Pass::Picture, .. } => panel::name_of(self.look.shown_colour()),
            Look { pass, .. } => panel::name_of(pass),
        };
        let held = self.controls.held_body().map(|body| {
            format!(
                " | holding {}",
                stage.model.bodies.get(body).map_or("a piece", |body| body.name.as_str())
            )
        });
        let bolt = stage
            .shown
            .as_ref()
            .filter(|report| report.is_bolt_falling)
            .map(|_| " | lightning".into());
        format!(
            "Noyes: {} | {} | {} | {shown}{}",
            stage.name,
            overlay::progress(stage),
            overlay::pace(stage, self.paused),
            held.or(bolt)
                .or(self.files.is_recording().then(|| " | recording".into()))
                .unwrap_or_default()
        )
    }
}
