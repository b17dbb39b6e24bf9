//! What a program that uses the library can rely on.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use noyes::render::interop::SpriteBuffer;
use noyes::run::Outputs;
use noyes::{Backend, Destination, Error, Overrides, Run, RunOptions, Setup, Simulation};
use tempfile::tempdir;

use crate::support::{graphics, model, on_both_solvers, run, start, tank};

on_both_solvers!(
    a_particle_keeps_its_id_and_no_other_is_given_it,
    a_state_without_the_solvers_section_goes_on_from_its_common_fields,
    a_scene_gives_the_same_results_wherever_it_is
);

const EVERYTHING: &str = include_str!("../fixtures/everything.toml");

/// The example that the first release's documentation gave.
#[apply(test_case)]
fn a_plan_and_a_source_still_make_a_simulation() {
    let mut source = noyes::scene::Source::open("plume".as_ref()).unwrap();
    source.set("simulation.spacing", "8 mm", "my program");
    let model =
        noyes::model::Plan::new(source.scene().unwrap(), &source.folder).unwrap().build().unwrap();
    let mut simulation =
        noyes::sim::Simulation::new(model.into(), &noyes::sim::Backend::Cpu).unwrap();
    simulation.advance_to(0.1).unwrap();
    assert!(simulation.sample().unwrap().dissolved > 0.0);
}

fn a_particle_keeps_its_id_and_no_other_is_given_it(backend: &Backend) {
    let drain = "drain = [{ shape.sphere.radius = '12 mm', position = ['-20 mm', 0, '30 mm'] }]\n";
    // The projection solver's steps end on each sample, so this keeps them as short as SPH's.
    let scene =
        format!("{drain}{EVERYTHING}").replace("duration", "sample_interval = 3e-4, duration");
    let mut simulation = start(&scene, backend);
    let (mut last, mut gone) = (HashMap::<u32, DVec3>::new(), BTreeSet::<u32>::new());
    for _ in 0..200 {
        simulation.step(3).unwrap();
        let particles = simulation.particles().unwrap();
        assert_eq!(BTreeSet::from_iter(&particles.id).len(), particles.len());
        let now: HashMap<u32, DVec3> =
            particles.liquid().map(|i| (particles.id[i], particles.position[i])).collect();
        for (id, position) in &now {
            assert!(
                !gone.contains(id)
                    && last.get(id).is_none_or(|before| before.distance(*position) < 0.004)
            );
        }
        gone.extend(last.keys().filter(|id| !now.contains_key(id)));
        last = now;
    }
    assert!(
        !gone.is_empty()
            && last.keys().any(|&id| id as usize >= simulation.model().liquid_particles())
    );
}

fn a_state_without_the_solvers_section_goes_on_from_its_common_fields(backend: &Backend) {
    let mut whole = start(&EVERYTHING.replace("1.5 s", "0.3 s"), backend);
    whole.advance_to(0.2).unwrap();
    let mut state = whole.state().unwrap();
    state.solver = None;
    let mut common = Simulation::restore(whole.model().clone(), &state, backend).unwrap();
    let [whole, common] =
        [&mut whole, &mut common].map(|simulation| run(simulation).pop().unwrap());
    crate::support::assert_near(common.dissolved, whole.dissolved, 0.02);
    assert!(common.liquid_centre.distance(whole.liquid_centre) < 5e-4);
}

fn a_scene_gives_the_same_results_wherever_it_is(backend: &Backend) {
    let far = include_str!("../cases/liquid/far-from-origin.toml")
        .replace("duration = 2.0", "duration = 0.3");
    let moves = [
        ("1000, 1000", "0, 0"),
        ("1000.014, 1000.003", "0.014, 0.003"),
        ("999.985, 999.996", "-0.015, -0.004"),
    ];
    let near = moves.iter().fold(far.clone(), |scene, (from, to)| scene.replace(from, to));
    // Here it is the container's one part that is far away.
    let container =
        "shape = { box = { size = [0.06, 0.04, 0.06] } }\nposition = [1000, 1000, 0.03]";
    let nested = far.replace(container, &format!("[[container.shape.union]]\n{container}"));
    let [near, far, nested] = [near, far, nested].map(|scene| {
        let mut simulation = start(&scene, backend);
        (run(&mut simulation).pop().unwrap(), simulation.particles().unwrap())
    });
    let shift = DVec3::new(1000.0, 1000.0, 0.0);
    for (sample, particles) in [far, nested] {
        assert!(
            near.0.dissolved > 0.0 && sample.dissolved == near.0.dissolved,
            "{} for {}",
            sample.dissolved,
            near.0.dissolved
        );
        assert!(sample.bodies[1].centre.distance(near.0.bodies[1].centre + shift) < 1e-9);
        assert!(sample.liquid_centre.distance(near.0.liquid_centre + shift) < 1e-9);
        assert!(
            particles
                .position
                .iter()
                .zip(&near.1.position)
                .all(|(far, near)| far.distance(near + shift) < 1e-9)
        );
    }
}

#[apply(test_case)]
fn particles_that_do_not_fit_a_simulation_are_refused_and_change_nothing() {
    let mut simulation = start(EVERYTHING, &Backend::Cpu);
    let (hash, particles) = (simulation.state_hash().unwrap(), simulation.particles().unwrap());
    let edits: [fn(&mut noyes::Particles); 5] = [
        |particles| particles.position.resize(1 << 20, DVec3::ZERO),
        |particles| particles.concentration.truncate(3),
        |particles| particles.id.reverse(),
        |particles| particles.position[0].x = f64::NAN,
        |particles| particles.concentration[0] = -1.0,
    ];
    for edit in edits {
        let mut edited = particles.clone();
        edit(&mut edited);
        assert!(matches!(simulation.edit_particles(&edited), Err(Error::BadInput(_))));
        assert_eq!(simulation.state_hash().unwrap(), hash);
    }
}

#[apply(test_case)]
fn a_state_or_a_buffer_of_another_scene_is_refused() {
    let mut small = start(&tank(10.0, 1.0, [40.0; 3], 20.0), &Backend::Cpu);
    let (own, mut large) = (small.state().unwrap(), start(EVERYTHING, &Backend::Cpu));
    assert!(matches!(small.set_state(&large.state().unwrap()), Err(Error::BadInput(_))));
    assert!(matches!(small.step(1), Err(Error::Fault(_))));
    small.set_state(&own).unwrap();
    small.step(1).unwrap();

    let Some(graphics) = graphics() else { return };
    let mut buffer = SpriteBuffer::new(&graphics, small.particle_count()).unwrap();
    assert!(buffer.write(&mut large).is_err() && buffer.count() == 0);
}

#[apply(test_case)]
fn a_model_that_a_program_has_broken_is_refused() {
    let edits: [fn(&mut noyes::Model); 5] = [
        |model| model.particle_capacity = 10,
        |model| model.scene.simulation.support = Some(40.0),
        |model| model.walls[0].nodes.push(noyes::model::Node::CsgMin),
        |model| model.liquid.extend_from_within(..),
        |model| model.emitters[0].points.clear(),
    ];
    for edit in edits {
        let mut model = Arc::unwrap_or_clone(model(EVERYTHING));
        edit(&mut model);
        assert!(matches!(Simulation::new(model.into(), &Backend::Cpu), Err(Error::BadInput(_))));
    }
}

#[apply(test_case)]
fn a_run_saves_itself_by_the_wall_clock_and_leaves_no_stale_checkpoint() {
    assert_eq!(RunOptions::default().max_unsaved_time, Duration::from_secs(300));
    let (folder, backend) = (tempdir().unwrap(), Backend::Cpu);
    let overrides = Overrides::scene("default")
        .with("simulation.spacing", "12 mm")
        .with("simulation.duration", "0.1");
    let scene = Setup::new(&overrides, &backend).unwrap().build(&backend).unwrap();
    let saved_times = |name: &str, max_unsaved_time| {
        let (out, outputs) =
            (folder.path().join(name), Outputs { no_picture: true, ..Outputs::default() });
        let destination = Destination::Folder(out.clone());
        let options =
            RunOptions { destination, outputs, max_unsaved_time, ..RunOptions::default() };
        let (mut run, mut times) =
            (Run::start(scene.clone(), &backend, options).unwrap(), Vec::new());
        let saved_time = || {
            let checkpoint = noyes::io::checkpoint::read(&out.join("checkpoint.noyes")).ok()?;
            checkpoint.state.columns.single::<f64>("clock.time").ok()
        };
        let note = |_: &mut Run| {
            times.extend(saved_time());
            ControlFlow::Continue(())
        };
        assert!(run.finish(note).unwrap());
        times.extend(saved_time());
        (times, run.simulation().time(), run.simulation().state_hash().unwrap())
    };
    let (times, end, hash) = saved_times("often", Duration::ZERO);
    assert!(times.len() > 3 && times[1] < end && times.last() == Some(&end), "{times:?}");
    assert_eq!(saved_times("never", Duration::MAX), (Vec::new(), end, hash));
}
