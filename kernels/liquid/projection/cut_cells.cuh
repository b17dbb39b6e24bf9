// How solids cut the grid: the open share of each face (Batty, Bertails & Bridson 2007), and the
// room that is left in each cell's kernel.
//
// A wall may be thinner than a cell. So each cell stands for one open point, its site, and a face
// is closed if a solid lies between the sites on its two sides. A point then deals only with those
// of the eight cells round it that are on its own side, and their weights N are scaled to add up to
// one:
//
//     Ñ_i = N_i/Σ N_j,   capacity_i = ∫ Ñ_i over the open space
//
// Particles and capacities use the same weights, so the liquid has its true volume in any vessel.
#pragma once

#include "liquid/projection/solids.cuh"

// Half of the diagonals of a cell and of a face. No solid that is further from its middle touches
// it.
constexpr f32 CELL_RADIUS = 0.87f, FACE_RADIUS = 0.71f;
// The distance from a cell's centre to a sample of the space round it, and on to that one's side.
constexpr f32 SAMPLE_RADIUS = 0.69f;
// How far from solids a site is put if there is room, and the least that will do. Both are in
// cells.
constexpr f32 SITE_CLEARANCE = 0.15f, MIN_SITE_CLEARANCE = 0.02f;
// A face that is less open than this is closed, and one that is less closed is open.
constexpr f32 MIN_FACE_SHARE = 0.02f;
// A solid that just touches a face covers it, by this many cells.
constexpr f32 FACE_MARGIN = 0.002f;
// The fixed-point scale of volumes in `CellSums`.
constexpr f32 VOLUME_SCALE = 1 << 19;
constexpr u32 ALL_CORNERS = 255;

// Also starts the cell's step.
STAGE(EachCell) locate_solids(u32 n, const Settings& settings, const Walls& walls,
                              const Bodies& bodies, Projection& grid) {
    const u32 cell = nth_cell(n), previous = grid.tiles[cell / TILE_CELLS].previous;
    grid.past[cell] =
        previous ? grid.history[previous * TILE_CELLS + cell % TILE_CELLS] : Past{{}, NO_PRESSURE};
    grid.sums[cell] = {};
    if (grid.forcing.size() > 0) grid.forcing[cell] = {};

    const Solids solids = {settings, walls, bodies, grid};
    const Vec3 centre = centre_of(grid, cell);
    Site site{};
    Vec3 offset{};
    for (u32 push = 0; push < 4; push++) {
        const SolidFace found = solids.nearest(centre + offset * grid.cell, SOLID_REACH);
        const auto [distance, normal] = found.face;
        if (push == 0) {
            site = {normal, distance, found.solid, found.next_distance > SITE_RANGE, {}, 0};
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
INLINE u32 separator(const Solids& solids, Waystation a, Waystation b) {
    const u32 blocker = solids.between(a.point, a.clearance, b.point, b.clearance);
    const bool is_tighter = a.clearance < b.clearance;
    const bool is_passable =
        blocker == NONE ||
        solids.has_way_round(is_tighter ? a.point : b.point, is_tighter ? b.point : a.point);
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
};

// Measures a face by its four quarters, each against the plane of its nearest solid. `ends` are the
// sites below and above it, and `is_clear` says that no solid touches it. At the edge of a thin
// wall, a quarter is open only if there is a way through it from the one to the other.
INLINE Passage measure_face(const Solids& solids, Vec3 middle, u32 axis,
                            const Waystation (&ends)[2], bool is_clear, bool is_at_edge,
                            Team team) {
    const f32 cell = solids.grid.cell;
    f32 open = 0, untested = 0;
    u32 blockers = NONE;
    for (u32 n = team.lane; n < 4; n += team.size) {
        const Vec3 point = middle + along_axis((axis + 1) % 3, n & 1 ? cell / 4 : -cell / 4) +
                           along_axis((axis + 2) % 3, n & 2 ? cell / 4 : -cell / 4);
        const f32 share =
            is_clear ? 0.25f : share_of_square(solids.nearest(point, 1).face, axis, 0.5f) / 4;
        Waystation below{}, above{};
        if (is_at_edge && share > 0) {
            below = waystation_at(solids, point - along_axis(axis, cell / 2));
            above = waystation_at(solids, point + along_axis(axis, cell / 2));
        }
        if (below.clearance == 0 || above.clearance == 0) {
            untested += share;
            continue;
        }
        u32 blocker = solids.between(below.point, below.clearance, above.point, above.clearance);
        for (u32 k = 0; k < 2 && blocker == NONE; k++)
            blocker = separator(solids, k ? above : ends[0], k ? ends[1] : below);
        open += blocker == NONE ? share : 0;
        blockers = min(blockers, blocker);
    }
    open = team.sum(open);
    untested = team.sum(untested);
    const u32 blocker = untested > 0 ? separator(solids, ends[0], ends[1]) : NONE;
    open += blocker == NONE ? untested : 0;
    return {open < MIN_FACE_SHARE       ? 0
            : open > 1 - MIN_FACE_SHARE ? 1
                                        : open,
            min(team.minimum(blockers), blocker)};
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

// Measuring a face can take long, so a thread has each quarter.
struct EachCutFace : PerTile<3 * TILE_CELLS> {
    INLINE static u32 count(const Projection& grid) {
        return grid.lengths->edge_faces + grid.lengths->faces;
    }
    INLINE static u32 team_size(const Projection&) { return 4; }
};

STAGE(EachCutFace) cut_faces(u32 n, Team team, const Settings& settings, const Walls& walls,
                             const Bodies& bodies, Projection& grid) {
    const u32 edges = grid.lengths->edge_faces,
              face = grid.cut_list[n < edges ? grid.cut_list.size() - 1 - n : n - edges];
    const u32 cell = face / 3, axis = face % 3;
    const Site &own = grid.sites[cell], &other = grid.sites[next_cell(grid, cell, axis, false)];
    const Solids solids = Solids{settings, walls, bodies, grid}.near(own);
    const Vec3 centre = centre_of(grid, cell), middle = face_point(grid, centre, axis);
    const SolidFace found = solids.nearest(middle, SOLID_REACH);
    const Waystation ends[2] = {
        {centre + (other.offset - along_axis(axis)) * grid.cell, other.clearance},
        {centre + own.offset * grid.cell, own.clearance}};
    Passage passage = {0, NONE};
    if (own.clearance > 0 && other.clearance > 0) {
        passage = measure_face(solids, middle, axis, ends, found.face.distance > FACE_RADIUS,
                               n < edges, team);
    } else if (!own.is_alone) {
        // The liquid bears on the first solid that it meets, such as a cup's base on the floor.
        const Waystation end = own.clearance > 0 ? ends[1] : ends[0];
        passage.blocker = solids.between(end.point, end.clearance, middle, 0);
    }
    if (team.lane != 0) return;
    Cuts& cuts = grid.cuts[cell];
    cuts.open[axis] = passage.open;
    cuts.distance[axis] = found.face.distance;
    cuts.solid[axis] = passage.blocker != NONE ? passage.blocker : found.solid;
}

// The trilinear weights of eight cells, at a point that is `t` cells from the lowest one's centre.
// Only those in `corners` count.
struct CornerWeights {
    f32 of[8];

    INLINE CornerWeights(Vec3 t, u32 corners = ALL_CORNERS) {
        UNROLLED for (u32 n = 0; n < 8; n++) {
            of[n] = (n & 1 ? t.x : 1 - t.x) * (n & 2 ? t.y : 1 - t.y) * (n & 4 ? t.z : 1 - t.z);
        }
        if (corners == ALL_CORNERS) return;
        f32 sum = 1e-20f;
        UNROLLED for (u32 n = 0; n < 8; n++) sum += of[n] = corners >> n & 1 ? of[n] + 1e-6f : 0;
        UNROLLED for (u32 n = 0; n < 8; n++) of[n] /= sum;
    }
};

// Which of the eight cells round an open point are on its side of any thin wall. `lowest` is the
// first of them, and the point is `t` cells from its centre.
INLINE u32 corners_in_sight(const Solids& solids, u32 lowest, u32 groups, Vec3 t) {
    if (groups <= ALL_CORNERS) return groups;
    const Projection& grid = solids.grid;
    const Vec3 origin = centre_of(grid, lowest);
    u32 untried = (groups | groups >> 8 | groups >> 16 | groups >> 24) & ALL_CORNERS;
    while (untried) {
        u32 nearest = 0;
        f32 least = FAR;
        for (u32 n = 0; n < 8; n++) {
            const Vec3 apart = corner_offset(n).as<f32>() - t;
            if (!(untried >> n & 1) || dot(apart, apart) >= least) continue;
            least = dot(apart, apart);
            nearest = n;
        }
        untried ^= 1 << nearest;
        const Site& site = grid.sites[offset_cell(grid, lowest, corner_offset(nearest))];
        const Vec3 seen = origin + (corner_offset(nearest).as<f32>() + site.offset) * grid.cell;
        if (solids.between(origin + t * grid.cell, 0, seen, site.clearance) != NONE) continue;
        while (!(groups >> nearest & 1)) groups >>= 8;
        return groups & ALL_CORNERS;
    }
    return 0;
}

// Sorts eight cells into the groups that open faces join.
INLINE u32 group_corners(const Projection& grid, const u32 (&cells)[8], u32 usable) {
    // For each axis, the corners that are joined to the one below them.
    u32 joined[3] = {};
    UNROLLED for (u32 n = 1; n < 8; n++) {
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            if (n >> axis & 1) joined[axis] |= u32(grid.cuts[cells[n]].open[axis] > 0) << n;
        }
    }
    u32 groups = 0;
    for (u32 shift = 0; usable && shift < 32; shift += 8) {
        u32 group = 1 << lowest_bit(usable);
        for (u32 before = 0; group != before;) {
            before = group;
            UNROLLED for (u32 axis = 0; axis < 3; axis++) {
                const u32 step = 1 << axis;
                group |= (group << step & joined[axis]) | (group & joined[axis]) >> step;
            }
        }
        groups |= group << shift;
        usable &= ~group;
    }
    return groups;
}

// A cell's kernel is cut into four layers along gravity. This is the share of a point in one, when
// it is `offset` cells from the centre.
INLINE f32 share_in_layer(const Projection& grid, Vec3 offset, u32 layer) {
    return positive_part(1 - fabsf(clamp(2 * dot(offset, grid.up) + 1.5f, 0.0f, 3.0f) - layer));
}

// The space between eight cells' centres is sampled where a lattice would have its particles.
INLINE Vec3 sample_point(u32 n) {
    return corner_offset(n).as<f32>() / 2 + Vec3{0.25f, 0.25f, 0.25f};
}

// The share of an uncut kernel in its bottom layer, or its top one.
INLINE f32 outer_layer_share(const Projection& grid) {
    f32 share = 0;
    for (u32 n = 0; n < 8; n++) {
        const CornerWeights weights(sample_point(n));
        for (u32 corner = 0; corner < 8; corner++) {
            const Vec3 offset = sample_point(n) - corner_offset(corner).as<f32>();
            share += weights.of[corner] * share_in_layer(grid, offset, 0) / 8;
        }
    }
    return share;
}

// Deals with the space between the centres of the eight cells that have this one as their lowest,
// and lists it if a solid may cut it.
STAGE(EachCell) group_cells(u32 index, Projection& grid) {
    const u32 cell = nth_cell(index);
    const f32 distance = grid.sites[cell].distance;
    grid.groups[cell] = distance > 0 ? ALL_CORNERS : 0;
    if (fabsf(distance) > 3 * CELL_RADIUS) return;
    u32 cells[8], usable = 0;
    f32 least = FAR;
    UNROLLED for (u32 n = 0; n < 8; n++) {
        cells[n] = offset_cell(grid, cell, corner_offset(n));
        usable |= u32(grid.sites[cells[n]].clearance > 0) << n;
        least = min(least, cells[n] < TILE_CELLS ? FAR : grid.sites[cells[n]].distance);
    }
    if (least > CELL_RADIUS) return;
    grid.groups[cell] = group_corners(grid, cells, usable);
    if (usable != 0) grid.cut_list[atomic_increment(grid.lengths->cells)] = cell;
}

// A thread has each sample point.
struct EachCutCell : EachCell {
    INLINE static u32 count(const Projection& grid) { return grid.lengths->cells; }
    INLINE static u32 team_size(const Projection&) { return 8; }
};

STAGE(EachCutCell) measure_capacity(u32 index, Team team, const Settings& settings,
                                    const Walls& walls, const Bodies& bodies, Projection& grid) {
    const u32 cell = grid.cut_list[index], groups = grid.groups[cell];
    const Solids solids = Solids{settings, walls, bodies, grid}.near(grid.sites[cell]);
    f32 changes[8][4] = {};
    for (u32 n = team.lane; n < 8; n += team.size) {
        const Vec3 t = sample_point(n);
        const auto face_at = [&](Vec3 at) {
            return solids.nearest(centre_of(grid, cell) + at * grid.cell, 1).face;
        };
        // The nearest centre's distance may show that the sample is wholly open, or closed.
        const Site& nearest = grid.sites[offset_cell(grid, cell, corner_offset(n))];
        const Face face =
            fabsf(nearest.distance) > SAMPLE_RADIUS ? Face{nearest.distance, {}} : face_at(t);
        const f32 open = clamp(0.5f + 2 * face.distance, 0.0f, 1.0f);
        const Vec3 eye = t + face.normal * positive_part(MIN_RAY_STRIDE - face.distance);
        const u32 corners = open > 0 ? corners_in_sight(solids, cell, groups, eye) : 0;
        if (open == 1 && corners == ALL_CORNERS) continue;
        // A thin wall leaves some of the sample's space open on its far side too.
        const Vec3 behind = t - face.normal / 4;
        const Face back = open > 0 && open < 1 ? face_at(behind) : Face{};
        const f32 open_behind =
            dot(back.normal, face.normal) < 0 ? clamp(2 * back.distance, 0.0f, 1 - open) : 0;
        const CornerWeights whole(t), left(t, corners),
            left_behind(t, open_behind > 0 ? corners_in_sight(solids, cell, groups, behind) : 0);
        UNROLLED for (u32 corner = 0; corner < 8; corner++) {
            const f32 change =
                (open * left.of[corner] + open_behind * left_behind.of[corner] - whole.of[corner]) /
                8;
            UNROLLED for (u32 layer = 0; layer < 4; layer++) {
                changes[corner][layer] +=
                    change * share_in_layer(grid, t - corner_offset(corner).as<f32>(), layer);
            }
        }
    }
    team.sum_each(changes, [&](u32 corner, const f32(&sums)[4]) {
        const u32 other = offset_cell(grid, cell, corner_offset(corner));
        if (grid.sites[other].clearance == 0) return;
        UNROLLED for (u32 layer = 0; layer < 4; layer++) {
            const i32 change = i32(rintf(sums[layer] * VOLUME_SCALE));
            if (change != 0) atomic_fetch_add((u32&)grid.sums[other].layers[layer], u32(change));
        }
    });
}
