//! Progress and notes for the user.

/// Writes a line to standard error. Unlike `eprintln!` it does not panic when that is closed or
/// full: a message that nobody can read is no reason to lose a run.
macro_rules! say {
    ($($format:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($format)*);
    }};
}
pub(crate) use say;
