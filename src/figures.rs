//! Numbers as they are shown to people.

/// To this many significant figures.
pub fn rounded(value: f64, figures: usize) -> f64 {
    format!("{value:.*e}", figures - 1).parse().unwrap_or(value)
}
