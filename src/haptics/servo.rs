//! The 1 kHz thread of a live device. It never waits for the simulation, a lock or an allocation,
//! and never prints.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rtrb::{Consumer, Producer, RingBuffer};
use triple_buffer::{Input, Output, triple_buffer};

use super::suspend::SuspendGuard;
use super::{Device, MAX_POSE_AGE, News, TICK, Tick, Touch, Warning, Wrench};
use crate::interrupt;

/// A sleep ends late, so the thread wakes this early and busy-waits.
const BUSY_WAIT: Duration = Duration::from_micros(200);
/// The ticks that can wait to be collected. Any more are dropped.
const TICK_BACKLOG: usize = 16_384;
/// The warnings that can wait to be collected.
const WARNING_BACKLOG: usize = 64;
/// A warning is passed on again only after this many ticks with none.
const QUIET_TICKS: u32 = 5000;

/// Dropping it ends the thread, and turns the device's force off.
pub struct Servo {
    news: Input<News>,
    ticks: Consumer<Tick>,
    warnings: Consumer<Warning>,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl Servo {
    pub fn start(device: Box<dyn Device>) -> Self {
        let (news, news_out) = triple_buffer(&News::Nothing);
        let (ticks_in, ticks) = RingBuffer::new(TICK_BACKLOG);
        let (warnings_in, warnings) = RingBuffer::new(WARNING_BACKLOG);
        let stop = Arc::<AtomicBool>::default();
        let servo_loop = ServoLoop {
            suspend: device.limits().reach.map(|_| SuspendGuard::new()),
            device,
            news: news_out,
            ticks: ticks_in,
            warnings: WarningSender { queue: warnings_in, sent: 0, quiet_ticks: 0 },
            stop: stop.clone(),
        };
        let thread = Some(std::thread::spawn(move || servo_loop.run()));
        Self { news, ticks, warnings, stop, thread }
    }

    /// The warnings that have begun since the last call.
    pub fn warnings(&mut self) -> impl Iterator<Item = Warning> {
        std::iter::from_fn(|| self.warnings.pop().ok())
    }

    /// Replaces any news that the thread has not read yet.
    pub fn tell(&mut self, news: News) {
        self.news.write(news);
    }

    /// The ticks since the last call, or why the thread has ended.
    pub fn collect(&mut self) -> Result<Vec<Tick>> {
        if let Some(thread) = self.thread.take_if(|thread| thread.is_finished()) {
            thread.join().map_err(|_| anyhow!("the haptic loop panicked"))??;
        }
        Ok(std::iter::from_fn(|| self.ticks.pop().ok()).collect())
    }
}

impl Drop for Servo {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// The thread's end of a [`Servo`].
struct ServoLoop {
    device: Box<dyn Device>,
    /// Only a device with motors has one. It is dropped after the device.
    suspend: Option<SuspendGuard>,
    news: Output<News>,
    ticks: Producer<Tick>,
    warnings: WarningSender,
    stop: Arc<AtomicBool>,
}

impl ServoLoop {
    fn run(mut self) -> Result<()> {
        let period = Duration::from_secs_f64(TICK);
        let has_motors = self.suspend.is_some();
        let mut touch = Touch::default();
        let start = Instant::now();
        let mut due = start;
        let mut previous = start;
        while !self.stop.load(Ordering::Relaxed) && !interrupt::is_requested() {
            let now = Instant::now();
            let has_stalled = has_motors && now - previous > MAX_POSE_AGE;
            previous = now;
            if has_stalled {
                touch.cut();
            }

            let mut news = if self.news.updated() { *self.news.read() } else { News::Nothing };
            let suspend = self.suspend.as_ref().filter(|guard| guard.is_requested());
            if suspend.is_some() {
                news = News::Stopped;
            }
            let tick = touch.tick(&mut *self.device, (now - start).as_secs_f64(), news)?;
            let _ = self.ticks.push(tick);
            self.warnings.update(self.device.warning().or(has_stalled.then_some(Warning::Stalled)));
            if let Some(guard) = suspend
                && tick.wrench == Wrench::ZERO
            {
                self.device.flush();
                guard.allow();
            }

            // Ticks that were missed are not made up in a burst.
            due = (due + period).max(now + period / 2);
            std::thread::sleep((due - BUSY_WAIT).saturating_duration_since(Instant::now()));
            while Instant::now() < due {
                std::hint::spin_loop();
            }
        }
        Ok(())
    }
}

/// Writes a zero however the thread ends, also in a panic.
impl Drop for ServoLoop {
    fn drop(&mut self) {
        let _ = self.device.write(Wrench::ZERO);
    }
}

/// Passes on each warning once, however long it lasts and however it flickers.
struct WarningSender {
    queue: Producer<Warning>,
    /// A bit for each kind that has been passed on since the last quiet spell.
    sent: u32,
    quiet_ticks: u32,
}

impl WarningSender {
    fn update(&mut self, warning: Option<Warning>) {
        let Some(warning) = warning else {
            self.quiet_ticks = self.quiet_ticks.saturating_add(1);
            return;
        };
        if std::mem::take(&mut self.quiet_ticks) >= QUIET_TICKS {
            self.sent = 0;
        }
        let bit = 1 << warning as u32;
        if self.sent & bit == 0 && self.queue.push(warning).is_ok() {
            self.sent |= bit;
        }
    }
}

/// The periods of a loop that only sleeps until each tick: the machine's own jitter.
pub fn sleep_periods(ticks: u32) -> Vec<f64> {
    let start = Instant::now();
    let wake = |tick| {
        std::thread::sleep(
            Duration::from_secs_f64(f64::from(tick) * TICK).saturating_sub(start.elapsed()),
        );
        start.elapsed().as_secs_f64()
    };
    (1..=ticks).map(wake).collect::<Vec<f64>>().array_windows().map(|[a, b]| b - a).collect()
}
