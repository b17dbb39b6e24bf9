//! One buffer for all the bodies' distances. A new field goes at the end. When that is reached,
//! the fields that are still in use move to a buffer of twice their size.

use anyhow::Result;
use wgpu::Buffer;

use crate::render::buffers::zeroed;
use crate::render::field_cache::FieldCache;
use crate::render::interop::Graphics;
use crate::render::view::NONE;
use crate::sim::BodyView;

const SITE_BYTES: usize = size_of::<f32>();

#[derive(Clone, Copy)]
pub struct StoredField {
    /// `NONE` until it has been uploaded.
    pub first_site: u32,
    pub volume: f32,
    pub min_distance: f32,
}

pub struct FieldPool {
    buffer: Buffer,
    used_sites: usize,
    stored: FieldCache<StoredField>,
}

impl FieldPool {
    pub fn new(graphics: &Graphics) -> Result<Self> {
        let buffer = zeroed(graphics, 0, "these bodies")?;
        Ok(Self { buffer, used_sites: 0, stored: FieldCache::default() })
    }

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Uploads the fields that are new, and says where each body's is.
    pub fn store(&mut self, graphics: &Graphics, views: &[BodyView]) -> Result<Vec<StoredField>> {
        self.stored.follow(views, |view| StoredField {
            first_site: NONE,
            volume: view.field.volume() as f32,
            min_distance: view.field.distances.iter().copied().fold(f32::MAX, f32::min),
        });
        self.make_room(graphics)?;
        let mut fresh: Vec<f32> = Vec::new();
        for (field, stored) in self.stored.iter_mut().filter(|entry| entry.1.first_site == NONE) {
            stored.first_site = (self.used_sites + fresh.len()) as u32;
            fresh.extend(&field.distances);
        }
        let offset = (self.used_sites * SITE_BYTES) as u64;
        graphics.queue.write_buffer(&self.buffer, offset, bytemuck::cast_slice(&fresh));
        self.used_sites += fresh.len();
        Ok(views.iter().map(|view| *self.stored.get(view)).collect())
    }

    fn make_room(&mut self, graphics: &Graphics) -> Result<()> {
        let (mut live_sites, mut new_sites) = (0, 0);
        for (field, stored) in self.stored.iter_mut() {
            live_sites += field.distances.len();
            new_sites += if stored.first_site == NONE { field.distances.len() } else { 0 };
        }
        if ((self.used_sites + new_sites) * SITE_BYTES) as u64 > self.buffer.size() {
            let limit = graphics.device.limits().max_storage_buffer_binding_size as usize;
            let sites = (2 * live_sites).min(limit / SITE_BYTES).max(live_sites);
            self.buffer = zeroed(graphics, sites * SITE_BYTES, "these bodies")?;
            self.used_sites = 0;
            self.stored.iter_mut().for_each(|(_, stored)| stored.first_site = NONE);
        }
        Ok(())
    }
}
