//! Gets particles from the simulation to the renderer: through memory that CUDA and Vulkan share
//! where both are on one card, and by a copy through the host everywhere else.

mod adapters;
mod graphics;
mod ownership;
mod shared_buffer;

use std::sync::Arc;

use anyhow::Result;

pub use adapters::Adapter;
pub use graphics::Graphics;
use shared_buffer::SharedBuffer;

use crate::error::check;
use crate::sim::Simulation;
use crate::sim::diagnostics::layout::Sprite;

/// One frame's particles. It passes back and forth: the simulation's thread calls [`write`], then
/// the drawing thread calls [`acquire`], draws as often as it likes, and calls [`release`]. Vulkan
/// may read the buffer only between those two calls.
///
/// [`write`]: Self::write
/// [`acquire`]: Self::acquire
/// [`release`]: Self::release
pub struct SpriteBuffer {
    path: Path,
    buffer: wgpu::Buffer,
    graphics: Arc<Graphics>,
    count: usize,
    parcels: usize,
}

enum Path {
    Shared(SharedBuffer),
    Copied(Vec<Sprite>),
}

impl SpriteBuffer {
    pub fn new(graphics: &Arc<Graphics>, capacity: usize) -> Result<Self> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("sprites"),
            size: (capacity.max(1) * size_of::<Sprite>()) as u64,
            usage: wgpu::BufferUsages::STORAGE
                | wgpu::BufferUsages::COPY_SRC
                | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        graphics.check_size(descriptor.size, &format!("{capacity} particles"))?;
        let (buffer, path) = match &graphics.shared_with {
            Some(gpu) => {
                let (buffer, shared) = SharedBuffer::new(graphics, gpu, &descriptor)?;
                (buffer, Path::Shared(shared))
            }
            None => (graphics.device.create_buffer(&descriptor), Path::Copied(Vec::new())),
        };
        Ok(Self { path, buffer, graphics: graphics.clone(), count: 0, parcels: 0 })
    }

    /// On the shared path this only queues the work, and never waits.
    pub fn write(&mut self, simulation: &mut Simulation) -> Result<()> {
        let count = simulation.sprite_count();
        let fits = (count * size_of::<Sprite>()) as u64 <= self.buffer.size();
        check!(fits, "the sprites' buffer was made for a smaller scene");
        self.count = simulation.particle_count();
        self.parcels = count - self.count;
        match &mut self.path {
            Path::Shared(shared) => shared.write(simulation),
            Path::Copied(sprites) => Ok(simulation.sprites().map(|fresh| *sprites = fresh)?),
        }
    }

    /// Makes what was written visible to all drawing that is submitted from now on.
    pub fn acquire(&mut self) {
        match &mut self.path {
            Path::Shared(shared) => shared.acquire(),
            Path::Copied(sprites) => {
                self.graphics.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(sprites))
            }
        }
    }

    /// Lets the next write begin when the drawing that has been submitted is done.
    pub fn release(&mut self) {
        if let Path::Shared(shared) = &mut self.path {
            shared.release();
        }
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// The number of the liquid's sprites.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of the sprites of grains, which follow those.
    pub fn parcels(&self) -> usize {
        self.parcels
    }
}
