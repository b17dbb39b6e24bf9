// How solids cut the grid: the open share of each face (Batty, Bertails & Bridson 2007).
//
// A wall may be thinner than a cell. So each cell stands for one open point, its site, and a face
// is closed if a solid lies between the sites on its two sides.
#pragma once

#include "liquid/projection/solids.cuh"

// Half of the diagonals of a cell and of a face. No solid that is further from its middle touches
// it.
constexpr f32 CELL_RADIUS = 0.87f, FACE_RADIUS = 0.71f;
// How far from solids a site is put if there is room, and the least that will do. Both are in
// cells.
constexpr f32 SITE_CLEARANCE = 0.15f, MIN_SITE_CLEARANCE = 0.02f;
// A face that is less open than this is closed, and one that is less closed is open.
constexpr f32 MIN_FACE_SHARE = 0.02f;
// A solid that just touches a face covers it, by this many cells.
constexpr f32 FACE_MARGIN = 0.002f;
// The sill of a face that is open right down to its lower edge.
constexpr f32 NO_SILL = -0.5f;

// Also starts the cell's step.
STAGE(EachCell) locate_solids(u32 n, const Settings& settings, const Walls& walls,
                              const Bodies& bodies, Projection& grid) {
    const u32 cell = nth_cell(n), previous = grid.tiles[cell / TILE_CELLS].previous;
    grid.past[cell] =
        previous ? grid.history[previous * TILE_CELLS + cell % TILE_CELLS] : Past{{}, NO_PRESSURE};
    grid.sums[cell] = {};
    if (grid.forcing.size() > 0) grid.forcing[cell] = {};
    if (grid.grains.size() > 0) grid.grains[cell] = {};
    for (u64 other = cell; other < grid.other_solutes.length; other += grid.sums.size())
        grid.other_solutes[other] = {};

    const Solids solids = {settings, walls, bodies, grid};
    const Vec3 centre = centre_of(grid, cell);
    Site site{};
    Vec3 offset{};
    for (u32 push = 0; push < 4; push++) {
        const SolidFace found = solids.nearest(centre + offset * grid.cell, SOLID_REACH);
        const auto [distance, normal] = found.face;
        if (push == 0) {
            site = {normal, distance, found.solid, found.next_distance > SITE_RANGE, {}, 0, {}};
            const f32 width = fabsf(normal.x) + fabsf(normal.y) + fabsf(normal.z);
            if (distance < -0.45f * width) break;
        }
        if (distance > max(site.clearance, MIN_SITE_CLEARANCE)) {
            site.offset = offset;
            site.clearance = distance;
        }
        if (distance > 0.9f * SITE_CLEARANCE) break;
        offset += normal * (SITE_CLEARANCE - distance);
    }
    grid.sites[cell] = site;
}

// The share of a square, which lies across an axis, that is on the open side of a plane.
INLINE f32 share_of_square(Face face, u32 axis, f32 side) {
    const f32 first = fabsf(face.normal[(axis + 1) % 3]),
              second = fabsf(face.normal[(axis + 2) % 3]);
    const f32 steep = max(first, second), gentle = min(first, second);
    const f32 distance = (face.distance - FACE_MARGIN) / side;
    const f32 overlap = (steep + gentle) / 2 - fabsf(distance);
    const f32 lesser = overlap <= 0       ? 0
                       : overlap < gentle ? square(overlap) / (2 * steep * gentle)
                                          : (overlap - gentle / 2) / steep;
    return distance > 0 ? 1 - lesser : lesser;
}

// An open point, with its distance from any solid in cells.
struct Waystation {
    Vec3 point;
    f32 clearance;
};

// The solid that keeps two open points apart, or NONE.
INLINE u32 separator(const Solids& solids, Waystation a, Waystation b, bool may_go_round = true) {
    const u32 blocker = solids.between(a.point, a.clearance, b.point, b.clearance);
    const bool is_tighter = a.clearance < b.clearance;
    const bool is_passable =
        blocker == NONE || (may_go_round && solids.has_way_round(is_tighter ? a.point : b.point,
                                                                 is_tighter ? b.point : a.point));
    return is_passable ? NONE : blocker;
}

// A point, moved just clear of any solid that it grazes. Its clearance is zero if it lies deeper.
INLINE Waystation waystation_at(const Solids& solids, Vec3 point) {
    const Face face = solids.nearest(point, 1).face;
    const f32 lift = positive_part(SLIDING_GAP - face.distance);
    return {point + face.normal * (lift * solids.grid.cell),
            lift < 0.25f ? face.distance + lift : 0};
}

struct Passage {
    // The share of a face that is open, and a solid that closes some of it from afar, or NONE.
    f32 open;
    u32 blocker;
    // The height above its middle at which it starts to be open.
    f32 sill;
};

// The height of the lowest open point in a quarter of an upright face, above the quarter's middle.
// `solid` is as seen from there.
INLINE f32 lowest_opening(Face solid, Vec3 up, u32 axis) {
    const f32 rise = dot(solid.normal, up);
    const Vec3 sideways = (solid.normal - up * rise) * (Vec3{1, 1, 1} - along_axis(axis));
    return -clamp((solid.distance + length(sideways) / 4) / max(rise, 1e-3f), -0.25f, 0.25f);
}

// The solid that bars the way from one site to the other through a point of the face between them,
// or NONE. The way has three legs: up to the face, straight across it, and on. The team tries them
// at once.
INLINE u32 blocker_through(const Solids& solids, Vec3 point, u32 axis, const Waystation (&ends)[2],
                           Team team) {
    const Vec3 half = along_axis(axis, solids.grid.cell / 2);
    const Waystation below = waystation_at(solids, point - half),
                     above = waystation_at(solids, point + half);
    // With no room beside the face, any way will do.
    const bool has_room = below.clearance > 0 && above.clearance > 0;
    u32 blocker = NONE;
    for (u32 leg = team.lane; leg < (has_room ? 3 : 1); leg += team.size) {
        const Waystation from = leg == 0 ? ends[0] : leg == 1 ? below : above;
        const Waystation to = leg == 2 || !has_room ? ends[1] : leg == 0 ? below : above;
        blocker = min(blocker, separator(solids, from, to, leg != 1));
    }
    return team.minimum(blocker);
}

// Measures a face by its four quarters, each against the plane of its nearest solid. `ends` are the
// sites below and above it, and `is_clear` says that no solid touches it. At the edge of a thin
// wall, a quarter is open only if there is a way through it from the one to the other.
template <bool IS_AT_EDGE>
INLINE Passage measure_face(const Solids& solids, Vec3 middle, u32 axis,
                            const Waystation (&ends)[2], bool is_clear, Team team) {
    const f32 cell = solids.grid.cell;
    const Team of_quarter = team.part(4);
    f32 open = 0, sill = 0.5f;
    u32 blocker = NONE;
    for (u32 n = team.lane / of_quarter.size; n < 4; n += team.size / of_quarter.size) {
        const Vec3 point = middle + along_axis((axis + 1) % 3, n & 1 ? cell / 4 : -cell / 4) +
                           along_axis((axis + 2) % 3, n & 2 ? cell / 4 : -cell / 4);
        const Face face = is_clear ? Face{1, {}} : solids.nearest(point, 1).face;
        const f32 share = share_of_square(face, axis, 0.5f) / 4;
        if (share == 0) continue;
        sill = min(sill, dot(point - middle, solids.grid.up) / cell +
                             lowest_opening(face, solids.grid.up, axis));
        const u32 own = IS_AT_EDGE ? blocker_through(solids, point, axis, ends, of_quarter) : NONE;
        open += own == NONE && of_quarter.lane == 0 ? share : 0;
        blocker = min(blocker, own);
    }
    open = team.sum(open);
    if (!IS_AT_EDGE && open > 0) {
        blocker = separator(solids, ends[0], ends[1]);
        if (blocker != NONE) open = 0;
    }
    // Positive floats have the order of their bits.
    sill = bits_as_float(team.minimum(float_bits(sill + 1))) - 1;
    return {open < MIN_FACE_SHARE       ? 0
            : open > 1 - MIN_FACE_SHARE ? 1
                                        : open,
            team.minimum(blocker), sill};
}

// Two centres have a solid between them if each is nearest to its own side of it.
INLINE bool is_at_edge(const Site& upper, const Site& lower, u32 axis) {
    return upper.normal[axis] - lower.normal[axis] > 1;
}

// Sets the faces that no solid touches, and lists the others.
STAGE(EachCell) list_cut_faces(u32 n, Projection& grid) {
    const u32 cell = nth_cell(n);
    const Site& own = grid.sites[cell];
    Cuts cuts;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const Site& other = grid.sites[next_cell(grid, cell, axis, false)];
        cuts.open[axis] = own.clearance > 0 && other.clearance > 0;
        cuts.sill[axis] = NO_SILL;
        cuts.distance[axis] = (own.distance + other.distance) / 2;
        cuts.solid[axis] = own.distance < other.distance ? own.solid : other.solid;
        if (min(own.distance, other.distance) >= CELL_RADIUS ||
            max(own.clearance, other.clearance) == 0)
            continue;
        const u32 place =
            is_at_edge(own, other, axis)
                ? grid.cut_list.size() - 1 - atomic_increment(grid.lengths->edge_faces)
                : atomic_increment(grid.lengths->faces);
        grid.cut_list[place] = 3 * cell + axis;
    }
    grid.cuts[cell] = cuts;
}

template <bool IS_AT_EDGE>
INLINE void cut_face(u32 face, Team team, const Settings& settings, const Walls& walls,
                     const Bodies& bodies, Projection& grid) {
    const u32 cell = face / 3, axis = face % 3;
    const Site &own = grid.sites[cell], &other = grid.sites[next_cell(grid, cell, axis, false)];
    const Solids solids = Solids{settings, walls, bodies, grid}.near(own);
    const Vec3 centre = centre_of(grid, cell), middle = face_point(grid, centre, axis);
    const SolidFace found = solids.nearest(middle, SOLID_REACH);
    const Waystation ends[2] = {
        {centre + (other.offset - along_axis(axis)) * grid.cell, other.clearance},
        {centre + own.offset * grid.cell, own.clearance}};
    Passage passage = {0, NONE, NO_SILL};
    if (own.clearance > 0 && other.clearance > 0) {
        passage = measure_face<IS_AT_EDGE>(solids, middle, axis, ends,
                                           found.face.distance > FACE_RADIUS, team);
    } else if (!own.is_alone) {
        // The liquid bears on the first solid that it meets, such as a cup's base on the floor.
        const Waystation end = own.clearance > 0 ? ends[1] : ends[0];
        passage.blocker = solids.between(end.point, end.clearance, middle, 0);
    }
    if (team.lane != 0) return;
    Cuts& cuts = grid.cuts[cell];
    cuts.open[axis] = passage.open;
    cuts.sill[axis] = passage.sill;
    cuts.distance[axis] = found.face.distance;
    cuts.solid[axis] = passage.blocker != NONE ? passage.blocker : found.solid;
}

// Measuring a face can take long, so a thread has each quarter.
struct EachCutFace : Heavy<PerTile<3 * TILE_CELLS>> {
    INLINE static u32 count(const Projection& grid) { return grid.lengths->faces; }
    INLINE static u32 team_size(const Projection&) { return 4; }
};

// At an edge, a thread has each leg of the way through each quarter.
struct EachEdgeFace : EachCutFace {
    INLINE static u32 count(const Projection& grid) { return grid.lengths->edge_faces; }
    INLINE static u32 team_size(const Projection&) { return 16; }
};

STAGE(EachCutFace) cut_faces(u32 n, Team team, const Settings& settings, const Walls& walls,
                             const Bodies& bodies, Projection& grid) {
    cut_face<false>(grid.cut_list[n], team, settings, walls, bodies, grid);
}

STAGE(EachEdgeFace) cut_edge_faces(u32 n, Team team, const Settings& settings, const Walls& walls,
                                   const Bodies& bodies, Projection& grid) {
    cut_face<true>(grid.cut_list[grid.cut_list.size() - 1 - n], team, settings, walls, bodies,
                   grid);
}
