/* Whether a device is slowing itself down to cool. */
#pragma once

#include "record/android/session.h"

typedef enum { THERMAL_UNKNOWN, THERMAL_COOL, THERMAL_THROTTLED } ThermalState;

/* Unknown before Android 10, and on a device with no thermal HAL. */
bool thermal_read(Session *session, ThermalState *state, Error *err);
/* Waits while it is throttled. At `deadline`, by clock_monotonic, fails with ERROR_CANCELLED. */
bool thermal_await_cool(Session *session, int64_t deadline, Error *err);
