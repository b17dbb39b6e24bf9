//! The simulation's thread. It takes orders, keeps to real time if it can, and fills frames.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use glam::{DVec3, Vec3};

use crate::haptics::{Mouse, Tick};
use crate::lightning::Settings;
use crate::render::{Capture, Frame};
use crate::run::{Pace, Run};
use crate::sim::State;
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
}

/// A filled frame, and the run as it was then.
pub struct Report {
    pub frame: Box<Frame>,
    pub time: f64,
    /// Each of these three is a recent mean.
    pub real_time_factor: f64,
    pub step_rate: f64,
    pub haptic_rate: f64,
    /// The mass of solid that is gone, and that there was.
    pub dissolved: (f64, f64),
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
    thread: Option<JoinHandle<()>>,
}

impl Engine {
    /// It starts paused.
    pub fn start(mut run: Run) -> Result<Self> {
        let ((orders, inbox), (outbox, reports)) = (channel(), channel());
        let worker = Worker {
            start: run.simulation.state()?,
            starting_mass: run.simulation.undissolved()?,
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
    starting_mass: f64,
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
        }
        Ok(())
    }

    fn report(&mut self, mut frame: Box<Frame>) -> Result<Report> {
        let left = self.run.simulation.undissolved()?;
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
            time,
            real_time_factor: self.pace.as_ref().map_or(0.0, |pace| pace.real_time_factor),
            step_rate: self.pace.as_ref().map_or(0.0, |pace| pace.step_rate),
            haptic_rate: hands.rate,
            dissolved: (self.starting_mass - left, self.starting_mass),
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
