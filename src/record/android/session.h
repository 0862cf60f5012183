/* One use of a device, from choosing it to leaving it as it was found.
 *
 * What a session puts on the device goes into a folder of its own, with a script that undoes its
 * other changes. All that is needed to tidy up is thus on the device, where a later session finds
 * it if the link was lost. */
#pragma once

#include "record/android/adb.h"
#include "record/android/android.h"

#define SESSION_FOLDER_PREFIX "/data/local/tmp/sonde-"
#define SESSION_TRACE_PREFIX "/data/misc/perfetto-traces/sonde-"
/* Where a trace cannot be removed it is emptied, and a later session takes over its name. This
 * passes if $f is such a trace, and leaves its session's id in $i. */
#define SESSION_IS_SPARE_SCRIPT                                                                    \
    "{ i=${f##*-}; i=${i%.*}; [ -f \"$f\" ] && [ ! -s \"$f\" ] && "                                \
    "[ ! -d " SESSION_FOLDER_PREFIX "\"$i\" ]; }"

enum { SESSION_ID_LENGTH = 8 };

typedef struct {
    Adb adb;
    Arena *arena;
    Monitor *monitor;
    AndroidDevice device;
    const char *id;
    const char *folder;      /* NULL until session_make_folder. */
    const char *recording;   /* Its path on the device, removed with the folder... */
    bool keeps_recording;    /* ...unless it holds data that this machine lacks. */
    bool is_recording;       /* The recorder may be running, and must be left to. */
    int64_t recording_bytes; /* Set by session_collect. */
    int64_t elapsed_ns;
    AndroidAppFate app_fate;
} Session;

typedef bool (*SessionBody)(Session *session, const void *options, Error *err);

/* Runs `body` on the device and tidies up, however it ends. `result` may be NULL. */
bool session_run(Arena *arena, const char *serial, Monitor *monitor, SessionBody body,
                 const void *options, AndroidResult *result, Error *err);

bool session_make_folder(Session *session, Error *err);
/* The same, for a recording at SESSION_TRACE_PREFIX. May change the session's id. */
bool session_make_trace_folder(Session *session, Error *err);
bool session_is_id(const char *text);
/* Runs a script in which $d is the folder. Without a `reply`, its status must be zero. */
bool session_shell(Session *session, const char *step, const char *script, AdbReply *reply,
                   Error *err);
/* Has a script run when the session ends. */
bool session_on_exit(Session *session, const char *script, Error *err);
/* Has these properties, separated by spaces, set back to their present values then, or when
 * the last session that overlaps this one ends. */
bool session_save_properties(Session *session, const char *names, Error *err);
/* Copies a program into the folder, and gives its path there. NULL on failure. */
const char *session_push_program(Session *session, const char *path, const char *name, Error *err);

/* Where recordings go. Zero if the device does not say, as before Android 7. */
bool session_free_space(Session *session, int64_t *bytes, Error *err);

/* Sleeps, but not past a new stop from the monitor. */
void session_sleep(const Session *session, int64_t duration);
/* Runs a script until its status is zero. Sets `*passed` to false if the timeout came first. */
bool session_await(Session *session, const char *step, const char *script, int64_t timeout,
                   bool *passed, Error *err);

/* Pulls the recording. Sets `*found` to false, and writes nothing, if it is absent or empty. */
bool session_collect(Session *session, const char *output, bool *found, Error *err);
