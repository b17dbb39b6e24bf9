//! Where the sites of each shape are on a back end. They stay there from one survey to the next, so
//! only those of new shapes are uploaded.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec4;

use super::shape::Shape;
use crate::device::{Buffer, Device};
use crate::error::Result;

#[derive(Default)]
pub struct SitePool {
    /// By its address, each shape with its first site. Holding the shape keeps that address its own.
    places: HashMap<usize, (Arc<Shape>, u32)>,
    /// Where the next shape goes. Those that have gone leave gaps until the buffer is full.
    end: usize,
}

fn address(shape: &Arc<Shape>) -> usize {
    Arc::as_ptr(shape).addr()
}

impl SitePool {
    /// Makes the buffer hold these shapes, which may repeat.
    pub fn hold(
        &mut self,
        device: &mut Device,
        buffer: &mut Buffer<Vec4>,
        shapes: &[&Arc<Shape>],
    ) -> Result<()> {
        let lengths: HashMap<usize, usize> =
            shapes.iter().map(|shape| (address(shape), shape.sites.len())).collect();
        self.places.retain(|address, _| lengths.contains_key(address));
        let kept: usize = self.places.values().map(|(shape, _)| shape.sites.len()).sum();
        let total: usize = lengths.values().sum();
        if self.end + total - kept > buffer.len() {
            *self = Self::default();
            // Room to spare is of use only if most shapes outlast a survey.
            device.reserve(buffer, if 2 * kept > total { total + total / 2 } else { total })?;
        }
        let mut sites = Vec::new();
        for &shape in shapes {
            self.places.entry(address(shape)).or_insert_with(|| {
                let first = self.end + sites.len();
                sites.extend_from_slice(&shape.sites);
                (shape.clone(), first as u32)
            });
        }
        self.end += sites.len();
        device.upload(buffer.slice(self.end - sites.len(), sites.len()), &sites)
    }

    /// Of a shape that it holds.
    pub fn first_site(&self, shape: &Arc<Shape>) -> u32 {
        self.places[&address(shape)].1
    }
}
