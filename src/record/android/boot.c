#include "record/android/boot.h"

#include "base/clock.h"

#define LOOK_PERIOD (500 * NS_PER_MS)
#define TIMEOUT_AFTER_STOP (5 * NS_PER_SECOND)
#define SERVICE_STATE "$(getprop init.svc.perfetto_trace_on_boot)"
#define SIGNALLED "signalled"
/* It says whether it found the recorder, since init calls the service running a moment before. */
#define STOP_SCRIPT                                                                                \
    "for p in $(pidof perfetto); do "                                                              \
    "grep -q boottrace /proc/$p/cmdline && kill -INT $p && printf %s " SIGNALLED "; done; "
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

/* A device that is on its way down or up can leave a step hanging, which must not hold up a stop.
 */
static bool look(Session *session, const char *script, AdbReply *reply, Error *err)
{
    Adb adb = session->adb;
    adb.is_cancellable = !monitor_stop_requested(session->monitor);
    if (!adb.is_cancellable)
        adb.timeout = MIN_OF(adb.timeout, TIMEOUT_AFTER_STOP);
    return adb_shell(&adb, "waiting for the boot trace", script, reply, err);
}

static bool fail_to_return(const Session *session, Error *err)
{
    error_set(err, ERROR_IO,
              "the device did not restart and finish its boot trace in time\n"
              "Unlock it, and check it with `sonde devices`.");
    return adb_is_over_network(&session->adb) &&
           error_hint(err, "A restart ends `adb tcpip`, and gives wireless debugging another port: "
                           "connect again, and put its new serial into the command below.");
}

bool boot_wait(Session *session, int64_t duration_ns, bool at_once, Error *err)
{
    int64_t deadline = clock_monotonic() + duration_ns + BOOT_TIMEOUTS * session->adb.timeout;
    bool is_running = false, was_signalled = false;
    for (; clock_monotonic() < deadline; session_sleep(session, LOOK_PERIOD)) {
        bool is_interrupted = monitor_stop_requested(session->monitor);
        bool stops = (at_once || is_interrupted) && is_running && !was_signalled;
        AdbReply reply;
        if (!look(session, stops ? STOP_SCRIPT LOOK_SCRIPT : LOOK_SCRIPT, &reply, err)) {
            if (is_interrupted)
                return error_set(err, ERROR_CANCELLED, "stopped before the device had restarted");
            monitor_progress(session->monitor, "Waiting for the device to restart", 0, 0);
            adb_reconnect(&session->adb, err);
            continue;
        }
        while (bytes_eat(&reply.output, SIGNALLED))
            was_signalled = true;
        is_running = bytes_is(reply.output, ",running");
        if (bytes_is(reply.output, ",stopped") || (at_once && !is_running)) {
            session->elapsed_ns = was_signalled ? 0 : duration_ns;
            session->is_recording = false;
            return true;
        }
        if (is_interrupted && !is_running && !was_signalled)
            return error_set(err, ERROR_CANCELLED, "stopped before the boot trace had started");
        monitor_progress(session->monitor, "Recording the boot (Ctrl-C ends early)", 0, 0);
    }
    return fail_to_return(session, err);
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

    /* Over a network, the device can go down without closing the link, and adb then hangs. */
    session->recording = BOOT_TRACE_PATH;
    if (!adb_run(adb, "restarting the device", (const char *[]){"reboot", NULL}, &ignored, err) &&
        !adb_is_over_network(adb))
        return false;
    adb->is_cancellable = false;
    session->is_recording = session->keeps_recording = true;
    return boot_wait(session, (int64_t)config_number(config->root, "duration_ms") * NS_PER_MS,
                     false, err);
}
