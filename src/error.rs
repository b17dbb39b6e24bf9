//! What can go wrong.

use glam::DVec3;

/// Any error of the library.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something that the user gave is wrong. The text says what and where.
    #[error("{0}")]
    BadInput(String),
    /// The simulation went wrong.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The back end is missing, has too little memory, or has failed.
    #[error("{0}")]
    Backend(String),
    /// Something outside the simulation failed: a file, ffmpeg, Vulkan or a haptic device.
    #[error("{0}")]
    External(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that the user gave is wrong. The text says what and where.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// A run went wrong, and its numbers from here on would mean nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the run failed at t = {time:.6} s near {place:.4} m: {cause}")]
pub struct Fault {
    /// In simulated seconds.
    pub time: f64,
    /// In the scene's coordinates.
    pub place: DVec3,
    /// What happened, and what to try.
    pub cause: String,
}

/// What is wrong with a scene, and at which key, such as `body.0.material`.
#[derive(Debug, thiserror::Error)]
#[error("{key}: {message}")]
pub struct SceneError {
    pub key: String,
    pub message: String,
}

impl SceneError {
    pub fn new(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self { key: key.into(), message: message.into() }
    }
}

impl From<BadInput> for Error {
    fn from(error: BadInput) -> Self {
        Self::BadInput(error.0)
    }
}

impl From<SceneError> for Error {
    fn from(error: SceneError) -> Self {
        Self::BadInput(error.to_string())
    }
}

/// Keeps the kind of the first cause, and the words of the whole chain.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        let text = format!("{error:#}");
        match (error.downcast_ref::<Self>(), error.downcast_ref::<Fault>()) {
            (Some(Self::Fault(fault)), _) | (_, Some(fault)) => Self::Fault(fault.clone()),
            (Some(Self::BadInput(_)), _) => Self::BadInput(text),
            (Some(Self::Backend(_)), _) => Self::Backend(text),
            _ if error.is::<BadInput>() || error.is::<SceneError>() => Self::BadInput(text),
            _ => Self::External(text),
        }
    }
}

/// Returns [`BadInput`], or what it converts into, unless a condition holds.
macro_rules! check {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::error::BadInput(format!($($message)+)).into()),
        }
    };
}
pub(crate) use check;
