//! The window's Vulkan surface, kept at the window's size and created anew when it is lost.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use glam::UVec2;
use wgpu::CurrentSurfaceTexture::{
    Lost, Occluded, Outdated, Suboptimal, Success, Timeout, Validation,
};
use winit::window::Window;

use crate::render::interop::Graphics;

const CANNOT_PRESENT: &str = "it cannot present to the window";

pub struct Swapchain {
    /// `None` once it is lost, until the next is created.
    surface: Option<wgpu::Surface<'static>>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    /// Why the device was lost, if it has been.
    device_loss: Arc<OnceLock<String>>,
    graphics: Arc<Graphics>,
    window: Arc<Window>,
}

impl Swapchain {
    /// Presents one black frame, because an adapter can claim a window that it cannot present to.
    pub fn new(graphics: &Arc<Graphics>, window: &Arc<Window>) -> Result<Self> {
        let surface = create_surface(graphics, window)?;
        let mut configuration =
            surface.get_default_config(&graphics.adapter, 1, 1).context(CANNOT_PRESENT)?;
        // The picture is in sRGB already.
        let formats = surface.get_capabilities(&graphics.adapter).formats;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm]
            .into_iter()
            .find(|format| formats.contains(format));
        configuration.format = plain.unwrap_or(configuration.format);
        configuration.present_mode = wgpu::PresentMode::Fifo;
        let device_loss = Arc::new(OnceLock::new());
        let report = device_loss.clone();
        graphics.device.set_device_lost_callback(move |_, cause| drop(report.set(cause)));
        let mut swapchain = Self {
            surface: Some(surface),
            configuration,
            is_configured: false,
            device_loss,
            graphics: graphics.clone(),
            window: window.clone(),
        };
        swapchain.probe().context(CANNOT_PRESENT)?;
        Ok(swapchain)
    }

    fn probe(&mut self) -> Result<()> {
        let size = window_size(&self.window).max(UVec2::ONE);
        if let Some(image) = self.try_acquire(size)? {
            self.try_present(image)?;
        }
        // wgpu reports a surface that was lost in presenting only at the next acquire.
        self.try_acquire(size)?;
        // An image that is not presented comes back only with a new swapchain.
        self.is_configured = false;
        Ok(())
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.configuration.format
    }

    /// The next image to draw in, or `None` if the window cannot take one just now. A surface that
    /// fails is replaced; it is an error if the new one fails too.
    pub fn acquire(&mut self, size: UVec2) -> Result<Option<wgpu::SurfaceTexture>> {
        self.try_acquire(size).or_else(|_| {
            // A window can have only one swapchain, so the old one goes first.
            self.surface = None;
            self.is_configured = false;
            self.surface = Some(create_surface(&self.graphics, &self.window)?);
            self.try_acquire(size).context(CANNOT_PRESENT)
        })
    }

    fn try_acquire(&mut self, size: UVec2) -> Result<Option<wgpu::SurfaceTexture>> {
        let surface = self.surface.as_ref().context("the surface is lost")?;
        let configured_size = UVec2::new(self.configuration.width, self.configuration.height);
        if !self.is_configured || size != configured_size {
            (self.configuration.width, self.configuration.height) = size.into();
            self.catch_errors(|| surface.configure(&self.graphics.device, &self.configuration))?;
        }
        let acquired = self.catch_errors(|| surface.get_current_texture())?;
        self.is_configured = !matches!(acquired, Suboptimal(_) | Outdated);
        match acquired {
            Success(image) | Suboptimal(image) => Ok(Some(image)),
            Timeout | Occluded | Outdated => Ok(None),
            Lost | Validation => bail!("the surface is lost"),
        }
    }

    pub fn present(&self, image: wgpu::SurfaceTexture) -> Result<()> {
        self.try_present(image).context(CANNOT_PRESENT)
    }

    fn try_present(&self, image: wgpu::SurfaceTexture) -> Result<()> {
        // Wayland does not say that a window is hidden, and presenting to one blocks until it is shown
        // again. With this notice, winit holds back the next redraw instead.
        self.window.pre_present_notify();
        self.catch_errors(|| self.graphics.queue.present(image))
    }

    /// Returns the device's errors, at which wgpu would otherwise panic.
    fn catch_errors<T>(&self, call: impl FnOnce() -> T) -> Result<T> {
        let validation = self.graphics.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let memory = self.graphics.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let value = call();
        let errors = [memory, validation].map(|scope| pollster::block_on(scope.pop()));
        if let Some(cause) = self.device_loss.get() {
            bail!("{cause}");
        }
        let Some(error) = errors.into_iter().flatten().next() else { return Ok(value) };
        let causes = std::iter::successors(error.source(), |&cause| cause.source());
        bail!("{}", causes.last().unwrap_or(&error))
    }
}

/// In physical pixels.
pub fn window_size(window: &Window) -> UVec2 {
    <[u32; 2]>::from(window.inner_size()).into()
}

fn create_surface(graphics: &Graphics, window: &Arc<Window>) -> Result<wgpu::Surface<'static>> {
    graphics.instance.create_surface(window.clone()).context("Vulkan cannot draw on this display")
}
