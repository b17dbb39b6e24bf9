// Time, pauses and faults. The clock is in the back end's memory, so that steps need no host.
#pragma once

#include "core/fixed_point.cuh"

// Ends the run after this step. The first fault is the one that is reported.
INLINE void report_fault(Fault& fault, u32 cause, Vec3 place, u32 body = NONE, u32 wall = NONE) {
    if (atomic_cas(fault.cause, 0, cause) == 0) fault = {cause, place, body, wall};
}

INLINE void advance_clock(Clock& clock) {
    clock.time += clock.time_step;
    clock.steps++;
    clock.previous_time_step = clock.time_step;
}

// Goes on to a phase, unless the host has asked for a pause by now, or has work to do.
INLINE void enter_phase(Clock& clock, const Fault& fault, u32 phase) {
    const bool is_over = clock.time >= clock.stop_time || clock.steps >= clock.stop_step;
    clock.next_phase = phase;
    clock.phase = is_over || clock.wants_survey || fault.cause ? PAUSED : phase;
}

// In leapfrog, forces act from the middle of the last step to the middle of this one.
INLINE f32 kick_interval(const Clock& clock) {
    return (clock.time_step + clock.previous_time_step) / 2;
}
