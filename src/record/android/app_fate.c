#include "record/android/app_fate.h"

/* The reasons of android.app.ApplicationExitInfo. */
enum {
    EXIT_LOW_MEMORY = 3,
    EXIT_CRASH = 4,
    EXIT_NATIVE_CRASH = 5,
    EXIT_ANR = 6,
    EXIT_USER_REQUESTED = 10, /* As by `am force-stop`. */
    EXIT_PACKAGE_UPDATED = 16,
};

/* From Android 11. Each entry has the words "pid=N" and then "reason=N". Zero if unknown. */
static int64_t find_exit_reason(Session *session, const App *app, int32_t pid)
{
    const char *script =
        arena_printf(session->arena, "dumpsys activity exit-info %s", app->package);
    AdbReply reply;
    Error ignored;
    if (session->device.api < API_ANDROID_11 ||
        !adb_shell(&session->adb, "asking why the app ended", script, &reply, &ignored))
        return 0;
    bool is_its_entry = false;
    int64_t number;
    while (reply.output.len) {
        Bytes word = bytes_cut_word(&reply.output);
        if (bytes_eat(&word, "pid="))
            is_its_entry = bytes_to_int(word, &number) && number == pid;
        else if (is_its_entry && bytes_eat(&word, "reason=") && bytes_to_int(word, &number))
            return number;
    }
    return 0;
}

/* NULL if it was stopped on purpose, as for a cold launch. */
static const char *cause_of_death(int64_t reason, bool is_replaced)
{
    switch (reason) {
    case EXIT_LOW_MEMORY:
        return "was killed for lack of memory";
    case EXIT_CRASH:
        return "crashed with an uncaught exception";
    case EXIT_NATIVE_CRASH:
        return "crashed in native code";
    case EXIT_ANR:
        return "was killed for not responding";
    case EXIT_USER_REQUESTED:
    case EXIT_PACKAGE_UPDATED:
        return NULL;
    default:
        return is_replaced ? NULL : "ended";
    }
}

static bool has_pid(const App *app, int32_t pid)
{
    for (size_t i = 0; i < app->pids.len; i++)
        if (app->pids.items[i] == pid)
            return true;
    return false;
}

void app_fate_find(Session *session, const App *app, bool may_restart)
{
    /* A native program may well finish its work. */
    if (!app->is_installed || app->pids.len == 0)
        return;
    App now = *app;
    memset(&now.pids, 0, sizeof now.pids);
    Error ignored;
    if (!app_find_processes(&session->adb, session->device.api, &now, &ignored))
        return;
    AndroidAppFate *fate = &session->app_fate;
    *fate = (AndroidAppFate){.app = app->name};
    /* A child that the app forks has its name too, and may come and go. */
    for (size_t i = 0; i < app->pids.len; i++)
        if (has_pid(&now, app->pids.items[i]))
            return;
    for (size_t i = 0; i < app->pids.len && !fate->death; i++)
        fate->death = cause_of_death(find_exit_reason(session, app, app->pids.items[i]),
                                     may_restart && now.pids.len > 0);
}
