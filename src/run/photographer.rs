//! What takes a run's pictures, in a build with the renderer and in one without.

pub use implementation::Photographer;

#[cfg(feature = "render")]
mod implementation {
    use anyhow::Result;

    use crate::io::Picture;
    use crate::lightning::Flash;
    use crate::model::Model;
    use crate::render::interop::Graphics;
    use crate::render::{Look, OffscreenRenderer};
    use crate::sim::{Backend, Simulation};

    pub struct Photographer(OffscreenRenderer);

    impl Photographer {
        /// Also says what draws.
        pub fn new(
            backend: &Backend,
            adapter: Option<&str>,
            model: &Model,
            picture: &Picture,
        ) -> Result<(Self, String)> {
            let graphics = Graphics::headless(backend, adapter)?;
            let mut renderer = OffscreenRenderer::new(&graphics, model, picture.size())?;
            renderer.look = Look::of(picture, renderer.look.camera);
            Ok((Self(renderer), graphics.describe()))
        }

        pub fn photograph(
            &mut self,
            simulation: &mut Simulation,
            flashes: Vec<Flash>,
        ) -> Result<Vec<[u8; 4]>> {
            self.0.frame.flashes = flashes;
            self.0.photograph(simulation)
        }
    }
}

#[cfg(not(feature = "render"))]
mod implementation {
    use anyhow::{Result, bail};

    use crate::io::Picture;
    use crate::lightning::Flash;
    use crate::model::Model;
    use crate::sim::{Backend, Simulation};

    pub enum Photographer {}

    impl Photographer {
        pub fn new(_: &Backend, _: Option<&str>, _: &Model, _: &Picture) -> Result<(Self, String)> {
            bail!("Noyes was built without its `render` feature")
        }

        pub fn photograph(&mut self, _: &mut Simulation, _: Vec<Flash>) -> Result<Vec<[u8; 4]>> {
            match *self {}
        }
    }
}
