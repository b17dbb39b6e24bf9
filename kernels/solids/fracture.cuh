// A body that has dissolved through breaks into pieces, each a body of its own.
//
// Pieces are found by a lock-free union-find over each body's lattice, with sites joined through
// faces, edges and corners. A piece's root is its lowest index, whatever order threads run in.
// The largest piece keeps the body's name and motion, except that a driven body prefers a piece
// that touches a wall, such as the foot of a pillar, and a hand keeps the piece nearest its grip.
// The other pieces move freely.
#pragma once

#include "core/clock.cuh"
#include "solids/body.cuh"

INLINE bool may_have_broken(const Bodies& bodies, const Solid& solid) {
    return bodies.counts->released > 0 && solid.body != NONE && bodies.all[solid.body].is_soluble;
}

INLINE u32 find_root(Bodies& bodies, u32 s) {
    for (u32 parent; (parent = atomic_load(bodies.solids[s].parent)) != s;) {
        const u32 grandparent = atomic_load(bodies.solids[parent].parent);
        if (grandparent != parent) atomic_cas(bodies.solids[s].parent, parent, grandparent);
        s = grandparent;
    }
    return s;
}

// Each site starts under its neighbour along -x, which joins rows without any contention.
STAGE(EachSolid) seed_pieces(u32 s, Bodies& bodies) {
    Solid& solid = bodies.solids[s];
    if (!may_have_broken(bodies, solid)) return;
    const u32 before = bodies.sites[solid.site - 1].solid;
    solid.parent = before != NONE && bodies.solids[before].body == solid.body ? before : s;
    solid.piece = solid.anchored = 0;
}

STAGE(EachSolid) join_pieces(u32 s, Bodies& bodies) {
    const Solid& solid = bodies.solids[s];
    if (!may_have_broken(bodies, solid)) return;
    const Body& body = bodies.all[solid.body];
    // The twelve other neighbours that come earlier in the lattice.
    for (int n = 0; n < 12; n++) {
        const int step =
            (n % 3 - 1) + (n / 3 % 3 - 1) * int(body.row) + (n / 9 - 1) * int(body.layer);
        u32 theirs = bodies.sites[solid.site + step].solid, ours = s;
        if (theirs == NONE || bodies.solids[theirs].body != solid.body) continue;
        while ((ours = find_root(bodies, ours)) != (theirs = find_root(bodies, theirs))) {
            const u32 high = max(ours, theirs);
            if (atomic_cas(bodies.solids[high].parent, high, min(ours, theirs)) == high) break;
        }
    }
}

STAGE(EachSolid) count_pieces(u32 s, Bodies& bodies) {
    if (!may_have_broken(bodies, bodies.solids[s])) return;
    const u32 first = find_root(bodies, s);
    Solid& root = bodies.solids[first];
    atomic_increment(root.piece);
    const Body& body = bodies.all[root.body];
    if (body.hold.is_active) {
        const f32 from_grip =
            length((bodies.solids[s].cell - body.hold.grip_cell) * body.cell_size);
        atomic_max(bodies.sums[root.body].heir, u64(~float_bits(from_grip)) << 32 | first);
    }
    if (bodies.solids[s].is_on_wall && !atomic_load(root.anchored)) atomic_cas(root.anchored, 0, 1);
}

STAGE(EachSolid) rank_pieces(u32 s, Bodies& bodies) {
    const Solid& root = bodies.solids[s];
    if (!may_have_broken(bodies, root) || root.parent != s) return;
    const Body& body = bodies.all[root.body];
    const u64 anchored = root.anchored && body.is_driven;
    if (!body.hold.is_active)
        atomic_max(bodies.sums[root.body].heir, anchored << 63 | u64(root.piece) << 32 | s);
    const u32 slot = atomic_fetch_add(bodies.counts->pieces, 1);
    if (slot < bodies.all.size()) bodies.pieces[slot] = s;
}

// New bodies are numbered in the order of their roots.
STAGE(Once) name_pieces(u32, Bodies& bodies, Fault& fault) {
    BodyCounts& counts = bodies.counts[0];
    const u32 capacity = bodies.all.size();
    u32 orphans = 0;
    for (u32 n = 0; n < min(counts.pieces, capacity); n++) {
        const u32 s = bodies.pieces[n];
        Solid& root = bodies.solids[s];
        root.piece = root.body;
        if (u32(bodies.sums[root.body].heir) == s) continue;
        u32 slot = orphans++;
        for (; slot > 0 && bodies.pieces[slot - 1] > s; slot--)
            bodies.pieces[slot] = bodies.pieces[slot - 1];
        bodies.pieces[slot] = s;
    }
    if (counts.pieces > capacity || counts.bodies + orphans > capacity) {
        counts.released = 0;
        return report_fault(fault, FAULT_PIECES, bodies.all[0].centre.as<f32>());
    }
    for (u32 n = 0; n < orphans; n++) {
        Solid& root = bodies.solids[bodies.pieces[n]];
        root.piece = counts.bodies++;
        Body& piece = bodies.all[root.piece];
        piece = bodies.all[root.body];
        piece.impulse = piece.angular_impulse = {};
        piece.in_transit = piece.is_driven = piece.hold.is_active = 0;
        piece.solute = 0;
        piece.inverse_effective_mass = 0;
    }
}

// The next weighing moves each piece's centre of mass and velocity to where they belong.
STAGE(EachSolid) adopt_pieces(u32 s, Bodies& bodies) {
    if (!may_have_broken(bodies, bodies.solids[s])) return;
    const u32 body = bodies.solids[find_root(bodies, s)].piece;
    bodies.solids[s].body = body;
}
