//! `noyes` with no command: the viewer or, where there can be none, `run`.

use anyhow::Result;

use super::options::{Outputs, RunOptions};
use super::{resources, run};
use crate::setup::Setup;
use crate::stderr::say;
use crate::viewer::{self, NoWindow, Request};

pub fn view(options: &RunOptions) -> Result<()> {
    let Outputs { picture, frames, vtk, checkpoint_every, .. } = &options.outputs;
    if options.resume.is_some()
        || options.video.is_some()
        || frames.or(*vtk).or(*checkpoint_every).is_some()
    {
        say!("note: the viewer writes no results; doing what `noyes run` does instead");
        return run::run(options);
    }
    let backend = resources::backend(options.scene.backend)?;
    let choice = options.scene.choice(options.particles);
    let mut setup = Setup::new(&choice, &backend)?;
    let model = setup.model(choice.particles, &backend)?;
    let (holder, recording) = resources::hand(&options.hand, options.out.force, &model)?;
    let request = Request {
        choice,
        name: setup.name(),
        model: model.clone(),
        backend: backend.clone(),
        adapter: options.adapter.as_deref(),
        size: picture.size(),
        look: &|camera| picture.look(camera),
        holder,
        recording,
    };
    match viewer::show(request) {
        Err(error) if error.is::<NoWindow>() => {
            say!("note: {error}; doing what `noyes run` does instead");
            run::start(&setup.name(), model, options, &backend)
        }
        shown => shown,
    }
}
