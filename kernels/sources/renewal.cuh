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

STAGE(EachParticle) renew_liquid(u32 i, Sources& sources, Particles& particles) {
    SourceTotals& totals = sources.totals[0];
    if (sources.inlets[i] == 0 || totals.renewal == 0) return;
    const i64 fresh = sources.emitters[sources.inlets[i] - 1].solute, own = particles.solute[i];
    if (own == fresh) return;
    const i64 change =
        clamp(i64(totals.renewal * f32(fresh - own)), min(fresh - own, 0ll), max(fresh - own, 0ll));
    particles.solute[i] = own + change;
    atomic_add(change > 0 ? totals.poured : totals.drained, change > 0 ? change : -change);
}
