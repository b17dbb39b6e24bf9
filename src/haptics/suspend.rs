//! Ctrl-Z, put off until the motors are at rest. A stopped process cannot take back its last force.

use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use signal_hook::consts::{SIGCONT, SIGSTOP, SIGTSTP};
use signal_hook::low_level::{raise, register};

static GUARDS: AtomicUsize = AtomicUsize::new(0);
static REQUESTED: AtomicBool = AtomicBool::new(false);

/// While one lives, SIGTSTP only asks for the process to be stopped.
pub struct SuspendGuard(());

impl SuspendGuard {
    pub fn new() -> Self {
        static HANDLERS: Once = Once::new();
        // SAFETY: the handlers only use atomics and `raise`, which are safe in a signal handler.
        HANDLERS.call_once(|| unsafe {
            let request = || {
                REQUESTED.store(true, SeqCst);
                if GUARDS.load(SeqCst) == 0 {
                    stop_if_requested();
                }
            };
            register(SIGTSTP, request)
                .and_then(|_| register(SIGCONT, || REQUESTED.store(false, SeqCst)))
                .expect("these signals can be caught");
        });
        GUARDS.fetch_add(1, SeqCst);
        Self(())
    }

    pub fn is_requested(&self) -> bool {
        REQUESTED.load(SeqCst)
    }

    /// Stops the process if that has been asked for, and returns when it is continued.
    pub fn allow(&self) {
        stop_if_requested();
    }
}

impl Drop for SuspendGuard {
    fn drop(&mut self) {
        if GUARDS.fetch_sub(1, SeqCst) == 1 {
            stop_if_requested();
        }
    }
}

fn stop_if_requested() {
    if REQUESTED.swap(false, SeqCst) {
        let _ = raise(SIGSTOP);
    }
}
