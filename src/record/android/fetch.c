#include "record/android/boot.h"
#include "record/android/job.h"

typedef struct {
    const char *path, *output;
} Fetch;

/* The id of the session that made this path, or NULL if none did. Only such a file may be
 * removed from the device, so the whole path has to match. */
static const char *session_id_in(Arena *arena, const char *path)
{
    Bytes rest = bytes_of(path);
    bool in_folder = bytes_eat(&rest, SESSION_FOLDER_PREFIX);
    if (!in_folder && !bytes_eat(&rest, SESSION_TRACE_PREFIX))
        return NULL;
    const char *id = arena_cstring(arena, bytes_take(rest, SESSION_ID_LENGTH));
    rest = bytes_skip(rest, SESSION_ID_LENGTH);
    bool is_ours = in_folder ? bytes_is(rest, "/perf.data") || bytes_is(rest, "/trace.pftrace")
                             : bytes_is(rest, ".pftrace");
    return is_ours && session_is_id(id) ? id : NULL;
}

/* The boot trace's name is init's, so its session is found by what that has left to undo. */
static bool find_boot_session(Session *session, const char **id, Error *err)
{
    AdbReply reply;
    if (!adb_shell(&session->adb, "looking for the boot trace's set-up",
                   "grep -l " BOOT_PROPERTY " " SESSION_FOLDER_PREFIX "*/undo 2>/dev/null", &reply,
                   err))
        return false;
    if (bytes_eat(&reply.output, SESSION_FOLDER_PREFIX)) {
        Bytes name = bytes_cut(&reply.output, '/');
        *id = session_id_in(
            session->arena,
            arena_printf(session->arena, SESSION_TRACE_PREFIX "%.*s.pftrace", BYTES_ARG(name)));
    }
    return true;
}

static bool fetch(Session *session, const void *context, Error *err)
{
    const Fetch *request = context;
    const char *id = session_id_in(session->arena, request->path);
    bool is_boot = strcmp(request->path, BOOT_TRACE_PATH) == 0;
    if (is_boot && !find_boot_session(session, &id, err))
        return false;
    session->recording = request->path;
    if (id) {
        session->adb.is_cancellable = false;
        session->folder = arena_printf(session->arena, SESSION_FOLDER_PREFIX "%s", id);
        session->is_recording = session->keeps_recording = true;
        Job job = {session, "the recorder", "INT"};
        if (!(is_boot ? boot_wait(session, 0, true, err) : job_stop(&job, err)))
            return false;
    }
    bool found;
    return session_collect(session, request->output, &found, err) &&
           (found ||
            error_set(err, ERROR_NOT_FOUND, "%s is empty or not on the device", request->path));
}

bool android_fetch(Arena *arena, const char *serial, const char *path_on_device, const char *output,
                   Monitor *monitor, AndroidResult *result, Error *err)
{
    if (path_on_device[0] != '/')
        return error_set(err, ERROR_USAGE, "a path on a device starts with /, unlike %s",
                         path_on_device);
    return session_run(arena, serial, monitor, fetch, &(Fetch){path_on_device, output}, result,
                       err);
}
