// A six-axis Phantom behind OpenHaptics' HD interface. MOCK_TYPE=touch gives it a Touch's ratings.
//
// From the start: `absent`, `uncalibrated`, `inkwell` for a calibration that is ready to be applied,
// `encoder-reset` for one that only the user can time, and `watchdog` for a model that has one.
// Faults that stay: `unplug` and `nan`.
// Faults that pass: `warm`, `force`, `impulse`, `velocity` and `power-cycle`.

#include <atomic>
#include <chrono>
#include <initializer_list>
#include <thread>

struct ErrorInfo {
    unsigned code;
    int internal;
    unsigned device;
};

namespace {
constexpr unsigned HANDLE = 7;
std::atomic<bool> running;
std::thread scheduler;
unsigned (*callback)(void*);
void* user;
thread_local unsigned errors[8], error_count;
bool enabled, in_frame, is_updated;
double force[3], torque[3], last_frame;

void push_error(unsigned code) {
    if (error_count < 8) errors[error_count++] = code;
}

void put(double* target, std::initializer_list<double> values) {
    for (const double value : values) *target++ = value;
}
}  // namespace

extern "C" {
unsigned hdInitDevice(const char*) {
    if (has_fault("absent")) return push_error(0x0300), 0xFFFFFFFF;
    open_log();
    return HANDLE;
}

void hdDisableDevice(unsigned) {
    log_event(running || callback ? "closed while scheduled" : "closed");
    fclose(log_file);
}

void hdEnable(unsigned name) {
    if (name == 0x4000) enabled = true, log_event("output on");
}

void hdDisable(unsigned name) {
    if (name == 0x4000) enabled = false, log_event("output off");
}

const char* hdGetErrorString(unsigned code) { return code == 0x0300 ? "no device found" : "communication error"; }
ErrorInfo hdGetError() { return {error_count ? errors[--error_count] : 0, 0, HANDLE}; }

unsigned hdCheckCalibration() {
    if (has_fault("uncalibrated") || is_failing("power-cycle")) return 0x5002;
    const bool needs_update = has_fault("inkwell") || has_fault("encoder-reset") || has_failed("power-cycle");
    return needs_update && !is_updated ? 0x5001 : 0x5000;
}

void hdUpdateCalibration(unsigned style) {
    is_updated = true;
    log_event(style == 4 ? "calibrated in the inkwell" : "calibrated anywhere");
}

void hdBeginFrame(unsigned handle) {
    if (in_frame || handle != HANDLE) push_error(0x0400);
    in_frame = true;
}

void hdEndFrame(unsigned) {
    const double on = enabled, milli = enabled * 1e-3;
    log_command(force[0] * on, -force[2] * on, force[1] * on, torque[0] * milli, -torque[2] * milli, torque[1] * milli);
    // The fatal error lies under a warning on the stack.
    if (has_failed("unplug")) push_error(0x0302), push_error(0x0203);
    if (is_failing("warm")) push_error(0x0200);
    if (is_failing("force")) push_error(0x0201);
    if (is_failing("impulse")) push_error(0x0202);
    if (is_failing("velocity")) push_error(0x0203);
    const double now = seconds();
    if (has_fault("watchdog") && last_frame > 0 && now - last_frame > 0.5) push_error(0x0300), log_event("watchdog");
    last_frame = now;
    in_frame = false;
}

void hdGetDoublev(unsigned name, double* values) {
    const double c = cos(0.3), s = sin(0.3), z = has_failed("nan") ? NAN : 30;
    const bool is_touch = getenv("MOCK_TYPE") && !strcmp(getenv("MOCK_TYPE"), "touch");
    switch (name) {
        // From the workspace's middle, 10 mm towards the user, 20 mm to the right and 5 mm up, and
        // turned by 0.3 rad about the axis that points right.
        case 0x2052: return put(values, {1, 0, 0, 0, 0, c, s, 0, 0, -s, c, 0, 20, 55, z, 1});
        case 0x2551: return put(values, {-100, -25, -60, 100, 125, 100});
        case 0x2602: return put(values, {4});
        case 0x2603: return put(values, {is_touch ? 3.3 : 12});
        case 0x2604: return put(values, {is_touch ? 0.88 : 8});
        case 0x2609: return put(values, {0.03});
        default: push_error(0x0100);
    }
}

void hdGetIntegerv(unsigned name, int* value) {
    if (name == 0x2554) *value = 6;
    else if (name == 0x2555) *value = has_fault("encoder-reset") ? 1 : 1 | 4;
    else push_error(0x0100);
}

void hdSetDoublev(unsigned name, const double* values) {
    if (!in_frame || name / 2 != 0x2700 / 2) push_error(0x0100);
    memcpy(name == 0x2700 ? force : torque, values, sizeof force);
}

unsigned long hdScheduleAsynchronous(unsigned (*function)(void*), void* data, unsigned short) {
    callback = function, user = data;
    return 1ul << 40;
}

void hdUnschedule(unsigned long handle) {
    if (handle == 1ul << 40) callback = nullptr;
}

void hdStartScheduler() {
    running = true;
    last_frame = 0;
    scheduler = std::thread([] {
        while (running && callback(user)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    });
}

void hdStopScheduler() {
    running = false;
    scheduler.join();
}
}
