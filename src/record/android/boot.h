/* Tracing a reboot, which Android's init does from version 13 when it finds a config. */
#pragma once

#include "record/android/session.h"

#define BOOT_TRACE_PATH "/data/misc/perfetto-traces/boottrace.perfetto-trace"
#define BOOT_CONFIG_PATH "/data/misc/perfetto-configs/boottrace.pbtxt"
#define BOOT_PROPERTY "persist.debug.perfetto.boottrace"
#define BOOT_UNDO_SCRIPT "setprop " BOOT_PROPERTY " ''; rm -f " BOOT_CONFIG_PATH

/* Fails on a config or an API level that init cannot serve. */
bool boot_check(const Config *config, int api, Error *err);

/* Reboots the device, and waits until the session's recording is complete. */
bool boot_record(Session *session, const Config *config, Error *err);

/* Waits for the end of a boot trace that may be under way, or with `at_once`, ends it. */
bool boot_wait(Session *session, int64_t duration_ns, bool at_once, Error *err);
