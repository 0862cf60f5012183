#include "record/android/session.h"

#include "base/clock.h"
#include "base/guard.h"
#include "base/os/system.h"
#include "record/android/devices.h"
#include "record/android/job.h"

#define SLEEP_SLICE (20 * NS_PER_MS)
#define AWAIT_PERIOD (100 * NS_PER_MS)

/* Sessions that overlap share a property: a later one copies the value that an earlier one saved,
 * and only the last to leave sets it back. The file $n marks a session that has not left, and has
 * the boot's id in its name so that one killed before a restart does not count. The value stays in
 * $n.kept, so it is never read as shell code. */
#define SAVE_PROPERTIES_SCRIPT                                                                     \
    "b=$(cat /proc/sys/kernel/random/boot_id 2>/dev/null); for p in %s; do n=$p.$b; "              \
    "set -- " SESSION_FOLDER_PREFIX                                                                \
    "*/$n; { cat \"$1.kept\" 2>/dev/null || getprop $p; } >$d/$n.kept && "                         \
    ": >$d/$n && "                                                                                 \
    "echo \"d=$d p=$p n=$n;\" %s >>$d/undo || exit; done"
#define RESTORE_PROPERTY_SCRIPT                                                                    \
    "rm -f $d/$n; set -- ${d%-*}-*/$n; v=$(cat $d/$n.kept); "                                      \
    "[ -e \"$1\" ] || [ \"$(getprop $p)\" = \"$v\" ] || setprop $p \"$v\""

/* Making the folder claims the name. A file of root's would be of no use to the shell. */
#define CLAIM_SPARE_SCRIPT                                                                         \
    "for f in " SESSION_TRACE_PREFIX "????????.pftrace; do " SESSION_IS_SPARE_SCRIPT               \
    " && case $i in *[!0-9a-f]*) false;; esac && [ -O $f ] && mkdir " SESSION_FOLDER_PREFIX        \
    "$i 2>/dev/null && echo $i && break; done"

/* Android 9 and early 10 let the shell neither remove a trace nor write to it. Perfetto empties its
 * output before it looks for the service, and writes nothing if it finds none. The config is the
 * shortest that it accepts. The folder is moved first, since a killed job still writes to it. */
#define REMOVE_RECORDING_SCRIPT                                                                    \
    "rm -f $r 2>/dev/null; [ ! -s \"$r\" ] || { printf '\\030\\001' | "                            \
    "PERFETTO_CONSUMER_SOCK_NAME=/dev/null perfetto -c - -o $r >/dev/null 2>&1; }; "               \
    "mv $d $d.old 2>/dev/null; rm -rf $d.old && [ ! -s \"$r\" ]"

typedef struct {
    Session *session;
    SessionBody body;
    const void *options;
} BodyCall;

static const char *in_folder(const Session *session, const char *script)
{
    return arena_printf(session->arena, "d=%s; %s", session->folder, script);
}

bool session_shell(Session *session, const char *step, const char *script, AdbReply *reply,
                   Error *err)
{
    if (reply)
        return adb_shell(&session->adb, step, in_folder(session, script), reply, err);
    return adb_shell_ok(&session->adb, step, in_folder(session, script), err);
}

bool session_make_folder(Session *session, Error *err)
{
    session->folder = arena_printf(session->arena, SESSION_FOLDER_PREFIX "%s", session->id);
    return session_shell(session, "making a folder on the device", "mkdir $d", NULL, err);
}

bool session_is_id(const char *text)
{
    return strlen(text) == SESSION_ID_LENGTH &&
           strspn(text, "0123456789abcdef") == SESSION_ID_LENGTH;
}

bool session_make_trace_folder(Session *session, Error *err)
{
    AdbReply reply = {0};
    if (session->device.api <= API_ANDROID_10 &&
        !adb_shell(&session->adb, "making a folder on the device", CLAIM_SPARE_SCRIPT, &reply, err))
        return false;
    const char *id = arena_cstring(session->arena, reply.output);
    if (!session_is_id(id))
        return session_make_folder(session, err);
    session->id = id;
    session->folder = arena_printf(session->arena, SESSION_FOLDER_PREFIX "%s", id);
    return true;
}

bool session_on_exit(Session *session, const char *script, Error *err)
{
    const char *append =
        arena_printf(session->arena, "echo %s >>$d/undo", adb_quote(&session->adb, script));
    return session_shell(session, "noting what to undo", append, NULL, err);
}

bool session_save_properties(Session *session, const char *names, Error *err)
{
    const char *script = arena_printf(session->arena, SAVE_PROPERTIES_SCRIPT, names,
                                      adb_quote(&session->adb, RESTORE_PROPERTY_SCRIPT));
    return session_shell(session, "noting the device's settings", script, NULL, err);
}

const char *session_push_program(Session *session, const char *path, const char *name, Error *err)
{
    const char *step = arena_printf(session->arena, "pushing %s", name);
    const char *copy = arena_printf(session->arena, "%s/%s", session->folder, name);
    bool pushed =
        adb_push_file(&session->adb, step, path, copy, err) &&
        adb_shell_ok(&session->adb, step, arena_printf(session->arena, "chmod 755 %s", copy), err);
    return pushed ? copy : NULL;
}

bool session_free_space(Session *session, int64_t *bytes, Error *err)
{
    AdbReply reply = {0};
    if (session->device.api >= API_ANDROID_7 &&
        !adb_shell(&session->adb, "measuring the free space", "df -k /data/local/tmp", &reply, err))
        return false;
    /* Below the heading: the file system, its size, what is used and what is free. */
    bytes_cut(&reply.output, '\n');
    for (int column = 0; column < 3; column++)
        bytes_cut_word(&reply.output);
    int64_t kib;
    bool is_known =
        bytes_to_int(bytes_cut_word(&reply.output), &kib) && kib > 0 && kib < INT64_MAX / 1024;
    *bytes = is_known ? kib * 1024 : 0;
    return true;
}

void session_sleep(const Session *session, int64_t duration)
{
    bool was_stopped = monitor_stop_requested(session->monitor);
    int64_t end = clock_monotonic() + duration;
    for (int64_t left = duration;
         left > 0 && monitor_stop_requested(session->monitor) == was_stopped;
         left = end - clock_monotonic())
        clock_sleep(MIN_OF(left, SLEEP_SLICE));
}

bool session_await(Session *session, const char *step, const char *script, int64_t timeout,
                   bool *passed, Error *err)
{
    int64_t deadline = clock_monotonic() + timeout;
    for (AdbReply reply; adb_shell(&session->adb, step, script, &reply, err);) {
        *passed = reply.status == 0;
        if (*passed || clock_monotonic() > deadline)
            return true;
        session_sleep(session, AWAIT_PERIOD);
    }
    return false;
}

bool session_collect(Session *session, const char *output, bool *found, Error *err)
{
    int64_t size;
    if (!adb_file_size(&session->adb, session->recording, &size, err))
        return false;
    *found = size > 0;
    session->recording_bytes = size;
    if (*found && !adb_pull(&session->adb, session->recording, size, output, err))
        return false;
    session->keeps_recording = false;
    return true;
}

static bool tidy(Session *session, Error *err)
{
    const char *recording = session->recording ? session->recording : "";
    const char *removal = session->keeps_recording ? "for f in $d/*; do [ $f = \"$r\" ] || rm -rf "
                                                     "$f; done; [ -e $d/${r##*/} ] || rm -rf $d"
                                                   : REMOVE_RECORDING_SCRIPT;
    const char *script =
        arena_printf(session->arena, "r=%s; " JOB_KILL_SCRIPT "; [ -f $d/undo ] && sh $d/undo; %s",
                     recording, removal);
    return session_shell(session, "tidying up", script, NULL, err);
}

static void close_session(Session *session, bool succeeded, Error *err)
{
    session->adb.is_cancellable = false;
    Error failure;
    bool is_tidy = !session->folder || (!session->is_recording && tidy(session, &failure));
    monitor_progress_end(session->monitor);
    const char *serial = adb_quote(&session->adb, session->device.serial);
    if (!succeeded && session->keeps_recording)
        error_hint(err,
                   "The recording is still on the device. To fetch it and tidy up:\n"
                   "  sonde import --device %s %s",
                   serial, session->recording);
    else if (!is_tidy)
        monitor_warn(session->monitor,
                     "the device could not be tidied up\nOnce it is back, run: "
                     "adb -s %s shell 'sh %s/undo; rm -rf %s %s'",
                     serial, session->folder, session->folder,
                     session->recording ? session->recording : "");
}

static bool call_body(void *context, Error *err)
{
    const BodyCall *call = context;
    return call->body(call->session, call->options, err);
}

bool session_run(Arena *arena, const char *serial, Monitor *monitor, SessionBody body,
                 const void *options, AndroidResult *result, Error *err)
{
    uint32_t random;
    if (!os_random(&random, sizeof random))
        return error_errno(err, "choosing a name");
    Session session = {.arena = arena, .monitor = monitor};
    session.id = arena_printf(arena, "%0*x", SESSION_ID_LENGTH, random);
    if (!adb_init(&session.adb, arena, monitor, err))
        return false;
    bool ok = devices_choose(&session.adb, serial, &session.device, err);
    if (ok) {
        monitor_progress(monitor, "Preparing the device", 0, 0);
        ok = guard_run(call_body, &(BodyCall){&session, body, options}, err);
        close_session(&session, ok, err);
    }
    if (!ok && err->kind == ERROR_CANCELLED && !session.keeps_recording)
        error_set(err, ERROR_CANCELLED, "stopped before anything was recorded");
    if (ok && result)
        *result = (AndroidResult){
            .device = arena_printf(arena, "%s (Android %s)", session.device.model,
                                   session.device.release),
            .elapsed_ns = session.elapsed_ns,
            .app_fate = session.app_fate,
        };
    return ok;
}
