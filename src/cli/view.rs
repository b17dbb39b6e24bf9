//! `noyes` with no command: the viewer or, where there can be none, `run`.

use anyhow::Result;

use super::options::RunArguments;
use super::{resources, run};
use crate::haptics::Holder;
use crate::render::Look;
use crate::run::Setup;
use crate::stderr::say;
use crate::viewer::{self, NoWindow, Request};

pub fn view(arguments: &RunArguments) -> Result<()> {
    let outputs = arguments.outputs.outputs();
    let writes_files =
        outputs.frames.or(outputs.vtk).or(outputs.meshes).or(outputs.checkpoint_every).is_some();
    if arguments.resume.is_some() || arguments.video.is_some() || writes_files {
        say!("note: the viewer writes no results; doing what `noyes run` does instead");
        return run::run(arguments);
    }
    let backend = resources::backend(arguments.scene.backend)?;
    let overrides = arguments.scene.overrides(arguments.particles);
    outputs.check()?;
    let setup = Setup::new(&overrides, &backend)?;
    let scene = setup.build(&backend)?;
    let mut holding = resources::holding(&arguments.hand, arguments.out.force, &scene.model)?;
    if holding.holder == Holder::Nobody {
        holding.holder = Holder::Mouse;
    }
    let request = Request {
        overrides,
        setup,
        scene: scene.clone(),
        backend: backend.clone(),
        adapter: arguments.adapter.as_deref(),
        size: outputs.picture.size(),
        look: &|camera| Look::of(&outputs.picture, camera),
        holding,
    };
    match viewer::show(request) {
        Err(error) if error.is::<NoWindow>() => {
            say!("note: {error}; doing what `noyes run` does instead");
            run::start(scene, arguments, &backend)
        }
        shown => shown,
    }
}
