//! The simulation's thread. It takes orders, keeps to real time if it can, and fills frames.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use glam::{DVec3, Vec3};

use super::saved_scene::scene_with_camera;
use crate::haptics::{Mouse, Tick};
use crate::io::Folder;
use crate::lightning::Settings;
use crate::model::Model;
use crate::render::{Camera, CameraMotion, Capture, Frame};
use crate::run::{Logbook, Pace, Run, Setup};
use crate::sim::{Simulation, State};
use crate::stderr::say;

/// The simulated seconds that `Order::Step` takes.
const STEP: f64 = 0.01;
/// The seconds of wall time for which a user's bolt falls.
const DESCENT: f64 = 2.0;

pub enum Order {
    Run(bool),
    Step,
    Reset,
    /// A frame to fill.
    Fill(Box<Frame>),
    Grab(usize, Box<Mouse>),
    Release,
    /// A bolt between two points, whose plane faces one way.
    Strike {
        from: Vec3,
        to: Vec3,
        facing: Vec3,
    },
    Steer(Vec3),
    /// A key of the scene that is one of its conditions, and its new value.
    Change(String, String),
    /// Asks what the liquid is like at a point.
    Probe(Vec3),
    SaveTables,
    SaveScene(Camera, CameraMotion),
}

/// An answer to an order.
pub enum Notice {
    Changed {
        key: String,
        value: String,
        model: Arc<Model>,
    },
    /// Concentration, speed and pressure, unless it is dry there.
    Probed(Option<[f64; 3]>),
    Saved(PathBuf),
    /// The run goes on as it was.
    Refused(anyhow::Error),
}

/// A filled frame, and the run as it was then.
pub struct Report {
    pub frame: Box<Frame>,
    /// Each of these three is a recent mean.
    pub real_time_factor: f64,
    pub step_rate: f64,
    pub haptic_rate: f64,
    /// The liquid's on the body in hand, or else on the first body.
    pub liquid_force: Vec3,
    /// The newest hand's last tick.
    pub felt: Option<Tick>,
    pub is_bolt_falling: bool,
}

pub struct Engine {
    orders: Option<Sender<Order>>,
    /// After an error it goes on, without the device that failed, or stopped until a reset.
    pub reports: Receiver<Result<Report>>,
    pub notices: Receiver<Notice>,
    thread: Option<JoinHandle<()>>,
}

impl Engine {
    /// It starts paused.
    pub fn start(mut run: Run, setup: Setup) -> Result<Self> {
        let ((orders, inbox), (outbox, reports)) = (channel(), channel());
        let (notifier, notices) = channel();
        run.logbook = Some(Logbook::default());
        let worker = Worker {
            start: run.simulation.state()?,
            first_model: run.simulation.model().clone(),
            setup,
            notifier,
            run,
            pace: None,
            steering: None,
            capture: Capture::default(),
            blanks: Vec::new(),
            shown: None,
            outbox,
            reported: Default::default(),
        };
        Ok(Self {
            orders: Some(orders),
            reports,
            notices,
            thread: Some(std::thread::spawn(move || worker.work(&inbox))),
        })
    }

    pub fn order(&self, order: Order) {
        let _ = self.orders.as_ref().map(|orders| orders.send(order));
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.orders = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    run: Run,
    start: State,
    /// The model that a reset starts from, which has the conditions of now.
    first_model: Arc<Model>,
    setup: Setup,
    notifier: Sender<Notice>,
    /// `None` while paused.
    pace: Option<Pace>,
    /// Where the falling bolt is to be sent before the next frame.
    steering: Option<Vec3>,
    capture: Capture,
    blanks: Vec<Frame>,
    /// The step that the last frame was of.
    shown: Option<u64>,
    outbox: Sender<Result<Report>>,
    /// The body, time and impulse at the last report.
    reported: (usize, f64, DVec3),
}

impl Worker {
    fn work(mut self, inbox: &Receiver<Order>) {
        self.run.hands.take_hold(&mut self.run.simulation);
        self.run.hands.set_paused(true);
        let mut is_behind = false;
        loop {
            let first = match inbox.recv_timeout(if is_behind {
                Duration::ZERO
            } else {
                Pace::LIVE_SLICE / 2
            }) {
                Err(RecvTimeoutError::Disconnected) => return,
                order => order.ok(),
            };
            is_behind =
                self.turn(first.into_iter().chain(inbox.try_iter())).unwrap_or_else(|error| {
                    self.pace = None;
                    self.shown = Some(self.run.simulation.steps());
                    self.run.hands.set_paused(true);
                    self.complain(error);
                    false
                });
            self.run.take_notes().into_iter().for_each(|note| say!("{note}"));
            self.run.hands.failure.take().into_iter().for_each(|error| self.complain(error));
        }
    }

    fn complain(&self, error: anyhow::Error) {
        let _ = self.outbox.send(Err(error));
    }

    /// Returns whether more steps are due.
    fn turn(&mut self, mut orders: impl Iterator<Item = Order>) -> Result<bool> {
        orders.try_for_each(|order| self.obey(order))?;
        if let Some(frame) = self.blanks.pop_if(|_| self.shown != Some(self.run.simulation.steps()))
        {
            let report = self.report(frame.into())?;
            self.shown = self.outbox.send(Ok(report)).ok().map(|()| self.run.simulation.steps());
        }
        let Some(pace) = &mut self.pace else { return Ok(false) };
        Ok(self.run.advance(pace, f64::INFINITY)?)
    }

    fn obey(&mut self, order: Order) -> Result<()> {
        let run = &mut self.run;
        match order {
            Order::Fill(frame) => self.blanks.push(*frame),
            Order::Run(is_running) => {
                self.pace = is_running.then(|| Pace::real_time(&run.simulation));
                run.hands.set_paused(!is_running);
            }
            Order::Step => {
                let (end, mut pace) =
                    (run.simulation.time() + STEP, Pace::flat_out(Duration::from_secs(1)));
                while run.simulation.time() < end {
                    run.advance(&mut pace, end)?;
                }
            }
            Order::Reset => {
                if !Arc::ptr_eq(&self.first_model, run.simulation.model()) {
                    self.start = self.start.clone().fitted_to(&self.first_model)?;
                    run.simulation = Simulation::restore(
                        self.first_model.clone(),
                        &self.start,
                        run.simulation.backend(),
                    )?;
                }
                run.restart(&self.start)?;
                self.shown = None;
                self.pace = self.pace.take().map(|_| Pace::real_time(&run.simulation));
            }
            Order::Grab(body, mouse) => run.hands.grab(&mut run.simulation, body, mouse)?,
            Order::Release => run.hands.release(&mut run.simulation)?,
            Order::Strike { from, to, facing } => {
                let descent =
                    DESCENT * self.pace.as_ref().map_or(1.0, |pace| pace.real_time_factor.min(1.0));
                let settings =
                    Settings { seed: run.simulation.steps(), facing, ..Settings::default() };
                let struck = run.storm.strike(&run.simulation, from, to, settings, descent);
                struck.unwrap_or_else(|error| self.complain(error));
            }
            Order::Steer(to) => self.steering = Some(to),
            Order::Change(key, value) => self.answer(|worker| worker.change(key, value)),
            Order::Probe(point) => {
                self.answer(|worker| Ok(Notice::Probed(worker.run.simulation.liquid_at(point)?)))
            }
            Order::SaveTables => self.answer(Self::save_tables),
            Order::SaveScene(camera, motion) => {
                self.answer(|worker| worker.save_scene(&camera, motion))
            }
        }
        Ok(())
    }

    fn answer(&mut self, act: impl FnOnce(&mut Self) -> Result<Notice>) {
        let notice = act(self).unwrap_or_else(Notice::Refused);
        let _ = self.notifier.send(notice);
    }

    fn change(&mut self, key: String, value: String) -> Result<Notice> {
        let (setup, simulation) = (self.setup.with(&key, &value)?, &mut self.run.simulation);
        let model = Arc::new(setup.apply_to(simulation.model(), simulation.time()));
        simulation.change_to(model.clone())?;
        self.first_model = Arc::new(setup.apply_to(&self.first_model, 0.0));
        self.setup = setup;
        Ok(Notice::Changed { key, value, model })
    }

    fn save_tables(&mut self) -> Result<Notice> {
        let (folder, model) = (Folder::fresh(&self.setup.name())?, self.run.simulation.model());
        self.run.logbook.iter().try_for_each(|logbook| logbook.write(&folder, model))?;
        Ok(Notice::Saved(folder.path.clone()))
    }

    fn save_scene(&mut self, camera: &Camera, motion: CameraMotion) -> Result<Notice> {
        let scene =
            scene_with_camera(self.setup.scene_as_given()?, &self.first_model, camera, motion);
        let (folder, name) = (Folder::fresh(&self.setup.name())?, self.setup.name() + ".toml");
        folder.write(&name, scene.to_toml()?)?;
        Ok(Notice::Saved(folder.path.join(name)))
    }

    fn report(&mut self, mut frame: Box<Frame>) -> Result<Report> {
        let Run { simulation, storm, hands, .. } = &mut self.run;
        self.steering.take().map_or(Ok(()), |to| storm.steer(simulation, to))?;
        let time = simulation.time();
        frame.flashes = storm.flashes(time);
        self.capture.fill(&mut frame, simulation)?;
        let followed = hands.newest_body().unwrap_or(0);
        let impulse =
            simulation.body_records()?.get(followed).map_or(DVec3::ZERO, |body| body.impulse);
        let (body, then, before) = std::mem::replace(&mut self.reported, (followed, time, impulse));
        let is_comparable = body == followed && time > then;
        Ok(Report {
            frame,
            real_time_factor: self.pace.as_ref().map_or(0.0, |pace| pace.real_time_factor),
            step_rate: self.pace.as_ref().map_or(0.0, |pace| pace.step_rate),
            haptic_rate: hands.rate,
            liquid_force: if is_comparable {
                ((impulse - before) / (time - then)).as_vec3()
            } else {
                Vec3::ZERO
            },
            felt: hands.felt,
            is_bolt_falling: storm.is_falling(time),
        })
    }
}
