#include "record/android/boot.h"

#include "base/clock.h"

#define LOOK_PERIOD (500 * NS_PER_MS)
#define SERVICE_STATE "$(getprop init.svc.perfetto_trace_on_boot)"
#define STOP_SCRIPT                                                                                \
    "for p in $(pidof perfetto); do grep -q boottrace /proc/$p/cmdline && kill -INT $p; done; "
/* Init clears the property as it starts the trace, which tells the new boot from the old. */
#define LOOK_SCRIPT "echo \"$(getprop " BOOT_PROPERTY "),\"" SERVICE_STATE

enum { BOOT_TIMEOUTS = 10 };

bool boot_check(const Config *config, int api, Error *err)
{
    if (api < API_ANDROID_13)
        return error_set(err, ERROR_UNSUPPORTED,
                         "boot traces need Android 13, and this is Android %d",
                         android_version(api));
    if (config->needs_binary)
        return error_set(err, ERROR_UNSUPPORTED,
                         "a boot trace takes a text config, and %s has fields that Sonde cannot "
                         "name\nGive the config as text.",
                         config->name);
    return config_number(config->root, "duration_ms") ||
           error_set(err, ERROR_USAGE, "a boot trace needs a duration\nAdd --duration 30.");
}

bool boot_wait(Session *session, int64_t duration_ns, bool at_once, Error *err)
{
    int64_t deadline = clock_monotonic() + duration_ns + BOOT_TIMEOUTS * session->adb.timeout;
    bool is_running = false, was_signalled = false;
    for (; clock_monotonic() < deadline; session_sleep(session, LOOK_PERIOD)) {
        bool wants_stop = at_once || monitor_stop_requested(session->monitor);
        bool stops = wants_stop && is_running && !was_signalled;
        AdbReply reply;
        if (!adb_shell(&session->adb, "waiting for the boot trace",
                       stops ? STOP_SCRIPT LOOK_SCRIPT : LOOK_SCRIPT, &reply, err)) {
            monitor_progress(session->monitor, "Waiting for the device to restart", 0, 0);
            continue;
        }
        was_signalled |= stops;
        is_running = bytes_is(reply.output, ",running");
        if (bytes_is(reply.output, ",stopped") || (at_once && !is_running)) {
            session->elapsed_ns = was_signalled ? 0 : duration_ns;
            session->is_recording = false;
            return true;
        }
        monitor_progress(session->monitor, "Recording the boot (Ctrl-C ends early)", 0, 0);
    }
    return error_set(err, ERROR_IO,
                     "the device did not restart and finish its boot trace in time\n"
                     "Unlock it, and check it with `sonde devices`.");
}

/* Init has one config and one output, which may be someone's work. */
static bool check_unused(Session *session, Error *err)
{
    AdbReply reply;
    if (!adb_shell(&session->adb, "looking for an earlier boot trace",
                   "for f in " BOOT_TRACE_PATH " " BOOT_CONFIG_PATH
                   "; do [ -e $f ] && echo $f; done",
                   &reply, err))
        return false;
    if (bytes_contains(reply.output, BOOT_TRACE_PATH))
        return error_set(err, ERROR_IO,
                         "an earlier boot trace is on the device, and would be lost\n"
                         "Fetch it with `sonde import --device %s " BOOT_TRACE_PATH
                         "`, and remove it if it stays.",
                         session->device.serial);
    return reply.output.len == 0 ||
           error_set(err, ERROR_IO,
                     "the device already has a boot config, which would be lost\n"
                     "Save it, then: adb -s %s shell rm " BOOT_CONFIG_PATH,
                     session->device.serial);
}

bool boot_record(Session *session, const Config *config, Error *err)
{
    static const char step[] = "setting up the boot trace";
    Adb *adb = &session->adb;
    Bytes ignored;
    if (!check_unused(session, err) || !session_on_exit(session, BOOT_UNDO_SCRIPT, err) ||
        !adb_push_bytes(adb, step, config_print(config), BOOT_CONFIG_PATH, err) ||
        !adb_shell_ok(adb, step, "setprop " BOOT_PROPERTY " 1", err) ||
        !monitor_continue(session->monitor, err))
        return false;

    /* Only a device that is back can be tidied up, so a stop now has to wait for it. */
    adb->is_cancellable = false;
    session->recording = BOOT_TRACE_PATH;
    if (!adb_run(adb, "restarting the device", (const char *[]){"reboot", NULL}, &ignored, err))
        return false;
    session->is_recording = session->keeps_recording = true;
    return boot_wait(session, (int64_t)config_number(config->root, "duration_ms") * NS_PER_MS,
                     false, err);
}
