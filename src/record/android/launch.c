#include "record/android/launch.h"

#include "base/clock.h"

#define LAUNCHER "-c android.intent.category.LAUNCHER"
#define LAUNCHER_INTENT "-a android.intent.action.MAIN " LAUNCHER
/* Each look walks the device's processes, while the start is being measured. */
#define LOOK_PERIOD (250 * NS_PER_MS)
#define UNLOCK_TIME NS_PER_SECOND

#define IS_LOCKED_SCRIPT                                                                           \
    "dumpsys window | grep -q -e mDreamingLockscreen=true -e mShowingLockscreen=true"
/* Passes if there was no lock screen. One that asks for a PIN stays. */
#define WAKE_SCRIPT                                                                                \
    "dumpsys power | grep -q mWakefulness=Awake || input keyevent KEYCODE_WAKEUP; "                \
    "if " IS_LOCKED_SCRIPT "; then wm dismiss-keyguard; false; fi"

/* Libraries for debugging add launcher activities of their own to an app. */
typedef enum { ACTIVITY_OF_TOOL, ACTIVITY_OF_OTHER_NAME, ACTIVITY_OF_APP } ActivityRank;

static ActivityRank rank_of(Bytes component)
{
    static const char *const tools[] = {"leakcanary.", "com.squareup.leakcanary.",
                                        "com.chuckerteam.", "com.readystatesoftware.chuck."};
    bytes_cut(&component, '/');
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (bytes_starts_with(component, tools[i]))
            return ACTIVITY_OF_TOOL;
    return bytes_starts_with(component, ".") ? ACTIVITY_OF_APP : ACTIVITY_OF_OTHER_NAME;
}

/* `resolve-activity` would give the system's chooser for an app that has several. */
static bool find_activity(Session *session, const App *app, const char **component, Error *err)
{
    const char *script = arena_printf(
        session->arena, "cmd package query-activities --brief%s " LAUNCHER_INTENT " %s",
        app->user_option, app->package);
    AdbReply reply;
    if (!adb_shell(&session->adb, "finding the app's activity", script, &reply, err))
        return false;
    Bytes best = {0};
    size_t candidates = 0;
    while (reply.output.len) {
        Bytes line = bytes_trim(bytes_cut(&reply.output, '\n'));
        if (!bytes_contains(line, "/") || bytes_contains(line, " "))
            continue;
        candidates += rank_of(line) != ACTIVITY_OF_TOOL;
        if (!best.len || rank_of(line) > rank_of(best))
            best = line;
    }
    if (!best.len)
        return error_set(err, ERROR_NOT_FOUND,
                         "%s has no launcher activity\nName one with --activity.", app->name);
    *component = arena_cstring(session->arena, best);
    if (candidates > 1)
        monitor_info(session->monitor, "Launching %s; --activity picks another.", *component);
    return true;
}

static bool choose_script(Launch *launch, const char *activity, Error *err)
{
    Session *session = launch->session;
    const App *app = launch->app;
    Arena *arena = session->arena;
    if (activity) {
        bool has_package = strchr(activity, '/');
        launch->script = arena_printf(arena, "am start%s -n %s%s%s", app->user_option,
                                      has_package ? "" : app->package, has_package ? "" : "/",
                                      adb_quote(&session->adb, activity));
    } else if (session->device.api < API_ANDROID_7) {
        launch->script = arena_printf(arena, "monkey -p %s " LAUNCHER " 1", app->package);
    } else {
        if (!find_activity(session, app, &activity, err))
            return false;
        launch->script = arena_printf(arena, "am start%s " LAUNCHER_INTENT " -n %s",
                                      app->user_option, adb_quote(&session->adb, activity));
    }
    return true;
}

/* Behind a dark or locked screen an app draws nothing, and its start would look fast and cheap. */
static bool wake_screen(Launch *launch, Error *err)
{
    Session *session = launch->session;
    static const char step[] = "waking the screen";
    AdbReply reply;
    if (session->device.api < API_ANDROID_7)
        return true;
    if (!adb_shell(&session->adb, step, WAKE_SCRIPT, &reply, err))
        return false;
    bool is_open = reply.status == 0;
    if (!is_open &&
        !session_await(session, step, "! " IS_LOCKED_SCRIPT, UNLOCK_TIME, &is_open, err))
        return false;
    launch->is_locked = !is_open;
    if (!is_open)
        monitor_warn(session->monitor, "the device is locked, so the app may draw nothing\n"
                                       "Unlock it, and record again.");
    return true;
}

bool launch_undo(const Launch *launch, Error *err)
{
    App *app = launch->app;
    app->pids.len = 0;
    const char *script =
        arena_printf(launch->session->arena, "am force-stop%s %s", app->user_option, app->package);
    return adb_shell_ok(&launch->session->adb, "stopping the app", script, err);
}

bool launch_prepare(Launch *launch, Session *session, App *app, const char *activity, Error *err)
{
    *launch = (Launch){.session = session, .app = app};
    if (!app->is_installed)
        return app_fail_missing(&session->adb, app, err);
    return choose_script(launch, activity, err) && wake_screen(launch, err) &&
           launch_undo(launch, err);
}

static bool run_script(const Launch *launch, const char *script, Error *err)
{
    Session *session = launch->session;
    const App *app = launch->app;
    AdbReply reply;
    if (!adb_shell(&session->adb, "launching the app", script, &reply, err))
        return false;
    /* `am` reports some failures with a status of zero. */
    if (reply.status != 0 || bytes_contains(reply.output, "Error:"))
        return error_set(err, ERROR_IO, "%s could not be launched: %.*s", app->name,
                         BYTES_ARG(reply.output));
    return true;
}

bool launch_show(const Launch *launch, LaunchTask task, Error *err)
{
    Bytes intent = bytes_of(launch->script);
    bytes_eat(&intent, "am start");
    const char *script =
        arena_printf(launch->session->arena, "am start -W%s%.*s",
                     task == LAUNCH_CLEARS_TASK ? " --activity-clear-task" : "", BYTES_ARG(intent));
    return run_script(launch, script, err);
}

bool launch_start(const Launch *launch, Error *err)
{
    Session *session = launch->session;
    App *app = launch->app;
    if (!run_script(launch, launch->script, err))
        return false;
    int64_t deadline = clock_monotonic() + session->adb.timeout;
    while (app_find_processes(&session->adb, session->device.api, app, err)) {
        if (app->pids.len)
            return true;
        if (clock_monotonic() > deadline || monitor_stop_requested(session->monitor))
            return error_set(
                err, ERROR_NOT_FOUND, "%s was launched, but has no process\n%s", app->name,
                app_is_one_process(app) ? "Make the app start that process, and leave out --launch."
                                        : "Look for a crash in `adb logcat -b crash`.");
        session_sleep(session, LOOK_PERIOD);
    }
    return false;
}
