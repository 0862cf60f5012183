#include "record/android/thermal.h"

#include "base/clock.h"

#define LONGEST_LOOK_PERIOD (10 * NS_PER_SECOND)
#define FIRST_LOOK_PERIOD (250 * NS_PER_MS)

/* The status is one of PowerManager's, from 0 for none to 6 for shutdown. */
bool thermal_read(Session *session, ThermalState *state, Error *err)
{
    *state = THERMAL_UNKNOWN;
    AdbReply reply = {0};
    if (session->device.api >= API_ANDROID_10 &&
        !adb_shell(&session->adb, "reading the temperature", "dumpsys thermalservice", &reply, err))
        return false;
    if (bytes_contains(reply.output, "HAL Ready: false"))
        return true;
    while (reply.output.len) {
        Bytes line = bytes_trim(bytes_cut(&reply.output, '\n'));
        int64_t status;
        if (bytes_eat(&line, "Thermal Status:") && bytes_to_int(bytes_trim(line), &status))
            *state = status > 0 ? THERMAL_THROTTLED : THERMAL_COOL;
    }
    return true;
}

bool thermal_await_cool(Session *session, int64_t deadline, Error *err)
{
    ThermalState state;
    for (int64_t period = FIRST_LOOK_PERIOD; thermal_read(session, &state, err);
         period = MIN_OF(period * 2, LONGEST_LOOK_PERIOD)) {
        if (state != THERMAL_THROTTLED)
            return true;
        if (period == FIRST_LOOK_PERIOD)
            monitor_warn(session->monitor, "the device is hot; waiting for it to cool");
        int64_t left = deadline - clock_monotonic();
        if (left <= 0)
            return error_set(err, ERROR_CANCELLED, "the device did not cool in time");
        session_sleep(session, MIN_OF(period, left));
    }
    return false;
}
