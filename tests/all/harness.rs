//! Runs the tests, and counts one as ignored if the machine lacks something that it needs.

use std::cell::RefCell;

use libtest_mimic::{Arguments, Completion, Trial};

pub struct Test {
    pub path: &'static str,
    pub run: fn(),
}

inventory::collect!(Test);

/// For `#[apply(test_case)]`, which takes the place of the standard attribute here.
macro_rules! test_case {
    ($(#[$attribute:meta])* fn $name:ident() $body:block) => {
        $(#[$attribute])*
        fn $name() $body

        inventory::submit! {
            crate::harness::Test { path: concat!(module_path!(), "::", stringify!($name)), run: $name }
        }
    };
}

thread_local! {
    /// Why the test on this thread could not be run in full.
    static LACKING: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Marks the test as ignored, or fails it if `NOYES_REQUIRE` names what is missing.
pub fn require<T, E: Into<anyhow::Error>>(what: &str, found: Result<T, E>) -> Option<T> {
    let is_required =
        std::env::var("NOYES_REQUIRE").is_ok_and(|list| list.split(',').any(|name| name == what));
    let ignore = |error: E| {
        let error = error.into();
        assert!(!is_required, "NOYES_REQUIRE names {what}, but {error:#}");
        LACKING.set(Some(format!("needs {what}")));
    };
    found.map_err(ignore).ok()
}

pub fn main() -> ! {
    let trial = |test: &'static Test| {
        Trial::ignorable_test(test.path.trim_start_matches("all::"), || {
            LACKING.take();
            (test.run)();
            Ok(LACKING.take().map_or(Completion::Completed, Completion::ignored_with))
        })
    };
    let mut trials: Vec<Trial> = inventory::iter::<Test>.into_iter().map(trial).collect();
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
