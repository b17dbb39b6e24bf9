//! A checkpoint is refused, or takes some steps with every index in range.
#![no_main]

use noyes::io::checkpoint;
use noyes::sim::{Backend, Cost, Simulation};

const MAX_BYTES: u64 = 100 << 20;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = checkpoint::decode(bytes);
    // With its checksum mended, what follows the header is tried too.
    let (header, contents) = bytes.split_at(bytes.len().min(checkpoint::header(0, &[]).len()));
    let version = if header.contains(&1) { 1 } else { 2 };
    let Ok(opened) =
        checkpoint::decode(&[&checkpoint::header(version, contents), contents].concat())
    else {
        return;
    };
    if Cost::of(&opened.model).is_ok_and(|cost| cost.device_bytes < MAX_BYTES)
        && let Ok(mut simulation) =
            Simulation::restore(opened.model.into(), &opened.state, &Backend::Cpu)
    {
        let _ = (simulation.step(3), simulation.sample(), simulation.particles());
    }
});
