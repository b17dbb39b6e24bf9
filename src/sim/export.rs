//! The liquid's particles in SI, in the back end's own memory, for other libraries to read in place.

use glam::{DVec3, Vec3};

use super::diagnostics::layout::ExportedFields;
use super::simulation::Simulation;
use crate::columns::{Element, Kind};
use crate::device::{Backend, Buffer, Device, Stage};
use crate::error::Result;

/// One field of every particle, row after row.
#[derive(Clone, Debug)]
pub struct ExportedField {
    pub name: String,
    pub kind: Kind,
    pub rows: usize,
    bytes: Buffer<u8>,
}

impl ExportedField {
    fn of<T: Element>(name: &str, values: Buffer<T>) -> Self {
        Self { name: name.into(), kind: T::KIND, rows: values.len(), bytes: values.cast() }
    }

    /// In the memory of its back end. It lasts as long as its [`Export`].
    pub fn address(&self) -> u64 {
        self.bytes.address()
    }
}

/// The liquid's particles at one time. It has memory of its own, so it does not change as the
/// simulation goes on, and may outlast it.
pub struct Export {
    /// `id`, `position`, `velocity`, `pressure` and `concentration`; with several substances, also
    /// `concentration_NAME` for each.
    pub fields: Vec<ExportedField>,
    pub backend: Backend,
    device: Device,
}

impl Export {
    /// Copies a field to the host.
    pub fn download<T: Element>(&self, field: &ExportedField) -> Result<Vec<T>> {
        self.device.download(field.bytes.cast())
    }
}

impl Drop for Export {
    /// Another library may still be reading it, on a stream of its own.
    fn drop(&mut self) {
        let _ = self.backend.wait_for_all();
    }
}

impl Simulation {
    /// Nothing passes through the host. The values are all there when this returns.
    pub fn export(&mut self) -> Result<Export> {
        let (count, substances) = (self.particle_count(), &self.model.substances);
        let named = if substances.len() > 1 { &substances[..] } else { &[] };
        let mut device = Device::new(self.backend());
        let arrays = ExportedFields {
            origin: self.model.origin,
            id: device.zeros::<i64>(count)?,
            position: device.zeros::<DVec3>(count)?,
            velocity: device.zeros::<Vec3>(count)?,
            pressure: device.zeros::<f32>(count)?,
            concentrations: device.zeros::<f64>((1 + named.len()) * count)?,
        };
        let mut world = self.engine.world;
        world.diagnostics.exported = arrays;
        self.engine.device.run(&world, Stage::ExportParticles)?;
        self.engine.read_status()?;

        let mut fields = vec![
            ExportedField::of("id", arrays.id),
            ExportedField::of("position", arrays.position),
            ExportedField::of("velocity", arrays.velocity),
            ExportedField::of("pressure", arrays.pressure),
        ];
        let names = named.iter().map(|substance| format!("concentration_{}", substance.name));
        for (index, name) in ["concentration".into()].into_iter().chain(names).enumerate() {
            fields
                .push(ExportedField::of(&name, arrays.concentrations.slice(index * count, count)));
        }
        Ok(Export { fields, backend: self.backend().clone(), device })
    }
}
