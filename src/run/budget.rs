//! Refuses a scene that will not fit in memory, and says what would.

use indicatif::HumanBytes;

use crate::device::free_host_bytes;
use crate::error::{Result, SceneError};
use crate::model::{MAX_PARTICLES, Model, Plan};
use crate::sim::{Backend, Cost};

/// What the host holds for each particle while a model is built and its pools settle.
const HOST_BYTES_PER_PARTICLE: usize = 260;

/// The free memory of the host and of the back end.
pub struct Budget {
    host: u64,
    /// With its name, where that is not the host.
    device: Option<(u64, String)>,
}

impl Budget {
    pub fn of(backend: &Backend) -> Result<Self> {
        let device = match backend {
            Backend::Cpu => None,
            Backend::Cuda(_) => {
                Some((backend.free_bytes()?, format!("the {}", backend.device_name())))
            }
        };
        Ok(Self { host: free_host_bytes()?, device })
    }

    /// Before any work is spent on the model.
    pub fn check_plan(&self, plan: &Plan) -> Result<(), SceneError> {
        let count = plan.particle_estimate();
        self.check(
            plan,
            count * Cost::BYTES_PER_PARTICLE as f64,
            count * HOST_BYTES_PER_PARTICLE as f64,
        )
    }

    pub fn check_model(&self, plan: &Plan, model: &Model) -> Result<Result<(), SceneError>> {
        Ok(self.check(plan, Cost::of(model)?.device_bytes as f64, 0.0))
    }

    fn check(&self, plan: &Plan, on_device: f64, on_host: f64) -> Result<(), SceneError> {
        match &self.device {
            None => check_room(plan, on_device + on_host, self.host, "this machine"),
            Some((free, name)) => check_room(plan, on_device, *free, name).and(check_room(
                plan,
                on_host,
                self.host,
                "this machine",
            )),
        }
    }
}

fn check_room(plan: &Plan, needed: f64, free: u64, place: &str) -> Result<(), SceneError> {
    if needed <= free as f64 {
        return Ok(());
    }
    let count = plan.particle_estimate();
    let fitting = (0.7 * count * free as f64 / needed).min(0.9 * MAX_PARTICLES);
    let message = format!(
        "about {count:.2e} particles need {needed:.2e} bytes, and {} are free on {place}; \
         a spacing of {:.3} mm ({fitting:.1e} particles) would fit",
        HumanBytes(free),
        (plan.geometry.particle_volume / fitting).cbrt() * 1e3,
    );
    Err(SceneError::new("simulation.spacing", message))
}
