// A sigma.7, or the type that MOCK_TYPE gives, behind Force Dimension's DHD interface.
//
// From the start: `absent`, `uncalibrated`, and `watchdog` for a model that has one.
// Faults that stay: `unplug` and `nan`.
// Faults that the user ends with the force button: `velocity`, `button` and `power-cycle`.

namespace {
constexpr char ID = 3;
enum Cause { NONE, BUTTON, VELOCITY, WATCHDOG, SOFTWARE };
Cause force_off_cause = SOFTWARE;
bool is_expert;
double watchdog_timeout, last_command;

bool is_lost(char id) { return id != ID || has_failed("unplug"); }
bool is_uncalibrated() { return has_fault("uncalibrated") || is_failing("power-cycle"); }

void run_watchdog() {
    if (force_off_cause == NONE && watchdog_timeout > 0 && seconds() - last_command > watchdog_timeout) {
        force_off_cause = WATCHDOG;
        log_event("watchdog");
    }
}
}  // namespace

extern "C" {
int dhdOpen() {
    if (has_fault("absent")) return -1;
    open_log();
    return ID;
}

int dhdClose(char) {
    log_event(force_off_cause == NONE ? "closed with force on" : "closed");
    return fclose(log_file);
}

int dhdEnableForce(unsigned char on, char) {
    force_off_cause = on ? NONE : SOFTWARE;
    log_event(on ? "output on" : "output off");
    return 0;
}

int dhdEnableExpertMode() { return is_expert = true, 0; }
int dhdDisableExpertMode() { return is_expert = false, 0; }

int dhdSetWatchdog(unsigned char duration, char) {
    if (!is_expert || !has_fault("watchdog")) return -1;
    watchdog_timeout = duration * 125e-6;
    return 0;
}

int dhdGetStatus(int status[17], char id) {
    run_watchdog();
    memset(status, 0, 17 * sizeof *status);
    status[0] = status[1] = status[2] = 1;
    status[3] = is_uncalibrated();
    status[5] = force_off_cause == NONE;
    status[6] = force_off_cause != NONE;
    status[14] = force_off_cause;
    return is_lost(id) ? -1 : 0;
}

int dhdGetSystemType(char) { return getenv("MOCK_TYPE") ? atoi(getenv("MOCK_TYPE")) : 104; }
const char* dhdErrorGetLastStr() { return has_fault("absent") ? "no device found" : "communication error"; }

// 10 mm towards the user, 20 mm to the right and 5 mm up. A result of 1 is the time guard, and no error.
int dhdGetPosition(double* x, double* y, double* z, char id) {
    *x = has_failed("nan") ? NAN : 0.01, *y = 0.02, *z = 0.005;
    return is_lost(id) ? -1 : 1;
}

// Turned by 0.3 rad about the axis that points right.
int dhdGetOrientationFrame(double m[3][3], char id) {
    const double turned[3][3] = {{cos(0.3), 0, sin(0.3)}, {0, 1, 0}, {-sin(0.3), 0, cos(0.3)}};
    memcpy(m, turned, sizeof turned);
    return is_lost(id) ? -1 : 0;
}

// A result of 2 is a saturated motor, and no error.
int dhdSetForceAndTorque(double fx, double fy, double fz, double tx, double ty, double tz, char id) {
    run_watchdog();
    last_command = seconds();
    const double on = force_off_cause == NONE;
    log_command(fy * on, -fx * on, fz * on, ty * on, -tx * on, tz * on);
    if (has_fault("velocity") || has_fault("button") || has_fault("power-cycle")) {
        if (commands_since_push == 0) force_off_cause = has_fault("velocity") ? VELOCITY : BUTTON;
        if (commands_since_push == FAULT_COMMANDS) force_off_cause = NONE;
    }
    return is_lost(id) ? -1 : 2;
}
}
