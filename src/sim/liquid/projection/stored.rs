//! Moves the solver's state to and from columns. Tiles are stored in the order of their places.

use bytemuck::Zeroable;
use glam::{IVec3, Vec3, Vec3Swizzles};

use super::layout::{Past, StepState, TILE_CELLS};
use super::memory;
use crate::columns::Columns;
use crate::error::{Result, check};
use crate::sim::engine::Engine;
use crate::sim::stored::{load_all, load_next_phase, store_all};

const NEXT_PHASE: &str = "projection.next_phase";
const PLACES: &str = "projection.tiles.place";
const ACCELERATIONS: &str = "projection.cells.acceleration";
const PRESSURES: &str = "projection.cells.pressure";
const CELLS: usize = TILE_CELLS as usize;

pub fn store(engine: &Engine, columns: &mut Columns) -> Result<()> {
    let (device, grid) = (&engine.device, engine.world.liquid.projection);
    let count = device.download_one(grid.step, 0)?.previous_tiles as usize;
    let places = device.download(grid.previous_places.slice(0, count))?;
    let history = device.download(grid.history.slice(0, count * CELLS))?;
    let mut tiles: Vec<_> = places.into_iter().zip(history.chunks(CELLS)).skip(1).collect();
    tiles.sort_by_key(|(place, _)| place.zyx().to_array());
    let cells = || tiles.iter().flat_map(|tile| tile.1);
    columns.put(PLACES, &tiles.iter().map(|tile| tile.0).collect::<Vec<_>>());
    columns.put(ACCELERATIONS, &cells().map(|past| past.acceleration).collect::<Vec<_>>());
    columns.put(PRESSURES, &cells().map(|past| past.pressure).collect::<Vec<_>>());
    columns.put(NEXT_PHASE, &[engine.status.clock.next_phase]);
    store_all(device, grid.state, "projection", columns)
}

pub fn load(engine: &mut Engine, columns: &Columns) -> Result<()> {
    let phase = load_next_phase(NEXT_PHASE, columns)?;
    let places: Vec<IVec3> = columns.get(PLACES)?;
    let (accelerations, pressures): (Vec<Vec3>, Vec<f32>) =
        (columns.get(ACCELERATIONS)?, columns.get(PRESSURES)?);
    check!(
        accelerations.len() == places.len() * CELLS && pressures.len() == accelerations.len(),
        "the grid's cells do not fit `{PLACES}`"
    );
    let past = |(acceleration, pressure)| Past { alignment: [], acceleration, pressure };
    let history: Vec<Past> = accelerations.into_iter().zip(pressures).map(past).collect();

    let (device, grid) = (&mut engine.device, &mut engine.world.liquid.projection);
    if grid.tiles.len() <= places.len() {
        grid.resize(device, places.len() + 1)?;
    }
    device.upload(grid.previous_places.slice(1, places.len()), &places)?;
    device.upload(grid.history.slice(CELLS, history.len()), &history)?;
    let step = StepState { previous_tiles: places.len() as u32 + 1, ..Zeroable::zeroed() };
    device.upload(grid.step, &[step])?;
    load_all(device, grid.state, "projection", columns)?;
    let state = device.download_one(grid.state, 0)?;
    check!(
        state.limit > 0.0 && (state.landing == 0.0 || state.landing > engine.status.clock.time),
        "the solver's next step is out of range"
    );
    engine.status.clock.next_phase = phase;
    memory::fit_bodies(engine)
}
