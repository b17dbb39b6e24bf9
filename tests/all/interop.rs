//! What the renderer reads is what the simulation wrote.

use std::sync::mpsc::channel;

use noyes::render::Sprite;
use noyes::render::interop::{Graphics, SpriteBuffer};
use noyes::scene::Source;
use noyes::sim::{Backend, Simulation};

use crate::support::{on_both_back_ends, require, try_model};

on_both_back_ends!(a_hundred_frames_arrive_whole);

/// As in the viewer, one thread fills one buffer while another reads the other.
fn a_hundred_frames_arrive_whole(backend: &Backend) {
    let Some(graphics) = require("vulkan", Graphics::headless(backend, None)) else { return };
    let on_cuda = matches!(backend, Backend::Cuda(_));
    assert_eq!(graphics.shared_with.is_some(), on_cuda, "{}", graphics.describe());
    let mut source = Source::built_in("paper").unwrap();
    source.set("simulation.spacing", if on_cuda { "0.005" } else { "0.025" }, "");
    let mut simulation = Simulation::new(try_model(&source).unwrap().into(), backend).unwrap();

    let ((to_simulation, blanks), (to_reader, filled)) = (channel::<SpriteBuffer>(), channel());
    for _ in 0..2 {
        to_simulation
            .send(
                SpriteBuffer::new(&graphics, simulation.model().particle_capacity as usize)
                    .unwrap(),
            )
            .unwrap();
    }
    let writer = std::thread::spawn(move || {
        for mut buffer in blanks.iter().take(100) {
            simulation.step(3).unwrap();
            let expected = simulation.sprites().unwrap();
            buffer.write(&mut simulation).unwrap();
            to_reader.send((buffer, expected)).unwrap();
        }
    });
    let (mut frames, mut previous) = (0, Vec::new());
    for (mut buffer, expected) in filled {
        buffer.acquire();
        let read: Vec<u32> =
            graphics.read(buffer.buffer(), buffer.count() * size_of::<Sprite>() / 4).unwrap();
        buffer.release();
        assert!(
            read == bytemuck::cast_slice::<_, u32>(&expected) && read != previous,
            "frame {frames}"
        );
        (frames, previous) = (frames + 1, read);
        let _ = to_simulation.send(buffer);
    }
    writer.join().unwrap();
    assert_eq!(frames, 100);
}
