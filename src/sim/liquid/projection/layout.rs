//! Lengths on the grid are in cells. Velocities are in m/s.
//!
//! A cell's structs are aligned as `Vec4`, so that a GPU reads and writes 16 bytes at a time.

use glam::{DVec3, IVec3, Mat3, Quat, UVec3, Vec3, Vec4};

use crate::device::{Buffer, shared};
use crate::sim::core::layout::{ExactSum, FixedVec3};
use crate::sim::geometry::layout::Wall;
use crate::sim::solids::layout::Twist;

shared! {
    const SPACINGS_IN_A_CELL: f32 = 2.0;
    /// The cells along a tile's side, and in all of it.
    const TILE_SIDE: u32 = 8;
    const TILE_CELLS: u32 = 512;
    /// The multigrid's levels. The last has one cell for each tile.
    const LEVELS: u32 = 4;
    /// A pressure that is not known.
    const NO_PRESSURE: f32 = -1e30;
    ---
    /// A place in the hash table that finds tiles.
    struct TileEntry {
        /// Zero while it is free.
        key: u64,
        slot: u32,
        particles: u32,
        /// A bit for each of the 27 tiles round it that its particles need.
        reach: u32,
        padding: u32,
    }

    struct Tile {
        /// In tiles, from the grid's corner.
        place: IVec3,
        entry: u32,
        /// Its part of `members`.
        first_member: u32,
        member_count: u32,
        /// Its slot in the last step.
        previous: u32,
        /// With x running fastest, and itself in the middle.
        neighbours: [u32; 27],
    }

    /// The nearest solid to a cell's centre, and the open point that stands for the cell.
    struct Site {
        alignment: [Vec4; 0],
        normal: Vec3,
        distance: f32,
        /// A body, or a wall with `WALL_BIT`.
        solid: u32,
        /// Whether all other solids are far off.
        is_alone: u32,
        /// Of that point, from the centre.
        offset: Vec3,
        /// Its distance from any solid. It is zero for a cell that takes no part.
        clearance: f32,
        padding: [u32; 2],
    }

    /// How solids cut a cell's three lower faces.
    struct Cuts {
        alignment: [Vec4; 0],
        /// The share of each that is open.
        open: Vec3,
        /// From the middle of each to the nearest solid.
        distance: Vec3,
        solid: UVec3,
        /// The height above its middle, in cells, at which each starts to be open.
        sill: Vec3,
    }

    /// The fixed-point sums that a cell takes from the particles and the solids round it.
    struct CellSums {
        alignment: [Vec4; 0],
        momentum: IVec3,
        weight: UVec3,
        /// The volumes of liquid and of point bodies.
        amount: u32,
        displaced: u32,
        /// The volume that the fills left empty for point bodies, in the first steps.
        hole: f32,
        /// How many particles are in the cell itself, and their sum of `spread_of`, in one word.
        spreads: u32,
        /// How solids change the room in each layer of its kernel, from the bottom.
        layers: [i32; 4],
        solute: i64,
    }

    /// What bodies and nozzles add to a cell, in fixed point.
    struct Forcing {
        alignment: [Vec4; 0],
        impulse: FixedVec3,
        resistance: i64,
        inflow: i64,
        /// The solute that elements offer it.
        offered: i64,
    }

    /// How full a cell is, and the first of two passes that smooth that.
    struct Fullness {
        alignment: [Vec4; 0],
        near_amount: f32,
        near_capacity: f32,
        /// A weighted sum of the fills beside it, and the sum of the weights.
        level_fill: f32,
        level_weight: f32,
    }

    /// The liquid at a cell's centre.
    struct Medium {
        alignment: [Vec4; 0],
        /// The distance to the free surface, up to one cell. It is negative in the liquid.
        level: f32,
        /// Over the solvent's.
        density: f32,
        /// The dynamic viscosity, over the solvent's density.
        viscosity: f32,
        padding: u32,
    }

    /// What a cell keeps from one step to the next.
    struct Past {
        alignment: [Vec4; 0],
        /// Of its lower faces, by gravity and pressure.
        acceleration: Vec3,
        /// Over the solvent's density.
        pressure: f32,
    }

    /// A cell's lower faces within a step.
    struct Flow {
        alignment: [Vec4; 0],
        /// As the particles gave it.
        start: Vec3,
        velocity: Vec3,
        /// What a difference in pressure adds to the velocity. It is zero unless the face is wet.
        mobility: Vec3,
        shift: Vec3,
    }

    /// The viscous equations of a cell's lower faces.
    struct Friction {
        alignment: [Vec4; 0],
        source: Vec3,
        /// The conductance from the liquid round the face to the nearest solid.
        wall: Vec3,
        /// The velocity that the face would have with no solid.
        free_velocity: Vec3,
        /// For each face, a bit for each of its six neighbours that it is joined to.
        links: u32,
        /// How nearly the grid resolves the boundary layer here.
        no_slip: f32,
        padding: u32,
    }

    /// What a face gives back to the particles.
    struct FaceResult {
        alignment: [Vec4; 0],
        velocity: f32,
        /// What this step has added to that.
        change: f32,
        shift: f32,
        is_open: u32,
    }

    /// What a cell gives back of one substance.
    struct SoluteResult {
        /// The mean amount in the particles round it, and the share of the way to that which they go.
        mean: f32,
        mixing: f32,
        /// The share of what they lack of saturation that they take from solids.
        uptake: f32,
    }

    /// And all that a cell's centre does, with the first substance.
    struct CentreResult {
        alignment: [Vec4; 0],
        solute: SoluteResult,
        /// It is `NO_PRESSURE` outside the liquid.
        pressure: f32,
    }

    /// All that a cell has of a substance other than the first.
    struct OtherSolute {
        alignment: [Vec4; 0],
        result: SoluteResult,
        padding: f32,
        sum: i64,
        offered: i64,
    }

    /// The grains round a cell. The sums are in fixed point, and volumes are in cells.
    struct CellGrains {
        volume: i64,
        resting: i64,
        /// The volume of those that the liquid bears, times their excess density.
        excess: i64,
        impulse: FixedVec3,
        resistance: i64,
        /// The shares of the cell's room that they all fill, and that those at rest do.
        packing: f32,
        resting_packing: f32,
        /// Over the solvent's.
        added_density: f32,
        padding: f32,
    }

    struct CellResult {
        faces: [FaceResult; 3],
        centre: CentreResult,
    }

    /// The two equations that are solved together, with one matrix.
    struct Unknowns {
        alignment: [u64; 0],
        pressure: f32,
        shift: f32,
    }

    struct Level {
        /// The conductances of each cell's lower faces, and to zero pressure.
        couplings: Buffer<Vec4>,
        residual: Buffer<Unknowns>,
        correction: Buffer<Unknowns>,
    }

    /// A tile, as the sweeps of the last level see it. Its 17 words keep threads on different banks of
    /// shared memory.
    struct CoarseCell {
        neighbours: [u32; 6],
        /// The conductances to them, and the two residuals, over the diagonal.
        shares: [f32; 6],
        source: [f32; 2],
        correction: [f32; 2],
        /// It is neither colour where there is no liquid.
        colour: u32,
    }

    struct FixedTwist {
        linear: FixedVec3,
        angular: FixedVec3,
    }

    /// A body within a step. Masses are in cells of solvent.
    struct CoupledBody {
        /// As the step began.
        orientation: Quat,
        centre: DVec3,
        impulse: DVec3,
        angular_impulse: DVec3,
        contact_impulse: DVec3,
        /// A sum of the liquid's impulses, which each use empties.
        push: FixedTwist,
        /// The sum of the pressures in that push, each times the share of its face.
        pressure: i64,
        /// The sum of the shares that it covers of the faces of cells of air.
        dry_weight: i64,
        /// The push of one unit of pressure in all the cells of liquid that it cuts.
        cover: FixedTwist,
        /// The columns of the matrix of its viscous links to the liquid.
        friction: [FixedTwist; 6],
        start: Twist,
        /// Its velocity before viscosity, and as far as the step has got.
        predicted: Twist,
        velocity: Twist,
        /// What the pressure of this iteration would add to it.
        response: Twist,
        /// `cover` over the sum of those shares, if it is sunk.
        spill: Twist,
        inverse_inertia: Mat3,
        inverse_mass: f32,
    }

    /// What the next step depends on, beside the particles and the grid's past.
    struct ProjectionState {
        /// The space that the liquid takes up, less its particles' volume, in m³.
        swelling: f64,
        /// When the step ends, if it must end at just that time; else zero.
        landing: f64,
        /// The limit that the flow puts on the next step.
        limit: f32,
        /// Of the fastest particle.
        max_speed: f32,
        /// Of the fastest ball whose drag is corrected.
        max_ball_speed: f32,
        steps_since_sort: u32,
        /// For which the holes that the fills left for point bodies may still be open.
        steps_with_holes: u32,
        padding: u32,
    }

    /// What the stages of one step share.
    struct StepState {
        /// Of r·z and z·Az, for pressure and then for the shift.
        products: [ExactSum; 4],
        /// Of the right-hand sides, the cells of liquid, and the liquid's volume.
        totals: [ExactSum; 4],
        /// The scalars of the conjugate gradients.
        alpha: Unknowns,
        beta: Unknowns,
        gamma: Unknowns,
        first_gamma: Unknowns,
        /// The mean that a sealed container's right-hand sides lose.
        excess: Unknowns,
        /// Each particle's share of the solute that rounding has left over.
        refunds: [i64; 8],
        /// All that the pressure solves have taken, and their number.
        all_iterations: u64,
        solves: u64,
        /// In use, with the empty one, now and in the last step. If there is no room, those wanted.
        tiles: u32,
        previous_tiles: u32,
        members: u32,
        /// The time over which forces act.
        kick: f32,
        /// No particle gives a face a higher speed.
        speed_bound: f32,
        /// The share of a cell's kernel in its top layer, and in its bottom one.
        outer_layer: f32,
        max_viscosity: f32,
        over_relaxation: f32,
        iterations: u32,
        has_free_surface: u32,
        /// The least pressure, as an integer that has its order.
        least_pressure: u32,
        /// The squared change of velocity at which the pressure solve ends.
        tolerance: f32,
    }

    /// The costly work near solids is listed first, so that a warp's threads all have some.
    struct ListLengths {
        /// Those at the edges of thin walls take longest, and are listed from the other end.
        faces: u32,
        edge_faces: u32,
        cells: u32,
        particles: u32,
    }

    struct Projection {
        state: Buffer<ProjectionState>,
        step: Buffer<StepState>,
        /// The rest of each particle's velocity gradient, whose first part is in its velocity's padding.
        gradient_a: Buffer<Vec4>,
        gradient_b: Buffer<Vec4>,

        /// These last only for a step, and borrow the sort's memory. The first two are each
        /// particle's cell and the corners that it sees.
        homes: Buffer<u32>,
        corners: Buffer<u32>,
        /// The particles of each tile in turn, and later those that are near solids.
        members: Buffer<u32>,
        lengths: Buffer<ListLengths>,
        /// How far each moves, and how far it is from any solid, which is negative out of the liquid.
        displacements: Buffer<Vec4>,

        /// Their number is a power of two.
        entries: Buffer<TileEntry>,
        /// The first is empty, and stands for all that are absent.
        tiles: Buffer<Tile>,
        previous_places: Buffer<IVec3>,

        /// For each cell, in the last step's tiles and in this step's.
        history: Buffer<Past>,
        past: Buffer<Past>,
        sites: Buffer<Site>,
        cuts: Buffer<Cuts>,
        /// A byte for each connected group of the eight cells that have this one as their lowest.
        groups: Buffer<u32>,
        sums: Buffer<CellSums>,
        /// It is empty with no bodies, powders or emitters.
        forcing: Buffer<Forcing>,
        /// It is empty with no powders.
        grains: Buffer<CellGrains>,
        /// Each substance after the first has one for each cell.
        other_solutes: Buffer<OtherSolute>,
        fullness: Buffer<Fullness>,
        medium: Buffer<Medium>,
        flow: Buffer<Flow>,
        friction: Buffer<Friction>,
        /// The faces that solids may cut, and then such cells. It borrows the memory of `friction`.
        cut_list: Buffer<u32>,
        results: Buffer<CellResult>,
        /// Whether a free body cuts each cell of liquid.
        is_coupled: Buffer<u8>,
        /// The conjugate gradients' vectors: x, p, A·p and A·z.
        solution: Buffer<Unknowns>,
        direction: Buffer<Unknowns>,
        direction_image: Buffer<Unknowns>,
        correction_image: Buffer<Unknowns>,
        levels: [Level; 4],
        coarse_cells: Buffer<CoarseCell>,

        bodies: Buffer<CoupledBody>,
        /// As the step began.
        walls: Buffer<Wall>,

        sample_interval: f64,
        corner: Vec3,
        /// A cell's side, in metres.
        cell: f32,
        /// Against gravity, or zero with none.
        up: Vec3,
        /// The limit from gravity, viscosity, diffusion and the emitters.
        max_time_step: f32,
        steps_between_sorts: u32,
        has_forcing: u32,
        has_grains: u32,
        other_substances: u32,
    }
}
