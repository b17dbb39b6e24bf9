// Keeps a flow through the scene to lab time. Its speed must stay as it is, since k depends on
// that, but in lab time it brings in and takes out `speedup` times as much. So the volume V of
// liquid that emitters have poured, at the rate Q, is also renewed in place:
//
//     dC/dt = (speedup - 1)·Q/V·(C_emitter - C)
//
// That counts as poured and drained, and starts when liquid first reaches a drain.
#pragma once

#include "sources/emitters.cuh"

STAGE(Once) begin_renewal(u32, const Clock& clock, Sources& sources) {
    SourceTotals& totals = sources.totals[0];
    f32 flow = 0;
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        const Emitter& emitter = sources.emitters[e];
        if (is_pouring(sources, e, clock.time))
            flow += emitter.point_count * emitter.speed / emitter.pitch;
    }
    const f32 turnover =
        flow * f32(clock.time - totals.renewal_time) / max(f32(totals.resident), 1.0f);
    totals.renewal = totals.has_drained ? -expm1f(-sources.extra_renewals * turnover) : 0;
    totals.renewal_time = clock.time;
}

STAGE(EachParticle) renew_liquid(u32 i, const Solution& solution, Sources& sources,
                                 Particles& particles) {
    SourceTotals& totals = sources.totals[0];
    if (sources.inlets[i] == 0 || totals.renewal == 0) return;
    for (u32 s = 0; s < solution.substances.size(); s++) {
        i64& own = solute_of(particles, s, i);
        const i64 lack = sources.emitters[sources.inlets[i] - 1].mixture[s] - own;
        if (lack == 0) continue;
        const i64 change = clamp(i64(totals.renewal * f32(lack)), min(lack, 0ll), max(lack, 0ll));
        own += change;
        atomic_add(change > 0 ? totals.poured[s] : totals.drained[s],
                   change > 0 ? change : -change);
    }
}
