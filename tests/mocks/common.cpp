// What both haptic mocks start with. They keep still, and append each command and event to
// `device.log`. MOCK_FAULT names what goes wrong.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {
constexpr int FAULT_COMMANDS = 300;
FILE* log_file;
// The commands since the first that pushed with more than 0.5 N. A fault begins with that one.
int commands_since_push = -1;

bool has_fault(const char* name) {
    const char* fault = getenv("MOCK_FAULT");
    return fault && !strcmp(fault, name);
}

// For a fault that stays.
bool has_failed(const char* name) { return has_fault(name) && commands_since_push >= 0; }

// For a fault that passes.
bool is_failing(const char* name) { return has_failed(name) && commands_since_push < FAULT_COMMANDS; }

double seconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

void open_log() {
    log_file = fopen("device.log", "a");
    setvbuf(log_file, nullptr, _IOLBF, 0);
}

void log_event(const char* event) { fprintf(log_file, "%s\n", event); }

// What the motors give: right, away and up, in N and N·m. The line starts with the time.
void log_command(double fx, double fy, double fz, double tx, double ty, double tz) {
    fprintf(log_file, "%.6f %g %g %g %g %g %g\n", seconds(), fx, fy, fz, tx, ty, tz);
    if (commands_since_push >= 0 || fabs(fz) > 0.5) commands_since_push++;
    if (commands_since_push == 0) log_event("fault begins");
    if (commands_since_push == FAULT_COMMANDS) log_event("fault ends");
}
}  // namespace
