//! Many runs, and their comparison with each other and with lab data.

pub mod benches;
mod curve;
pub mod lab_data;
mod similarity;
pub mod sweep;
mod table;

pub use curve::{Curve, overlay};
pub use similarity::{Similarity, f2, sampling_times};
pub use table::{Column, Table, aligned, write_rows};
