#include "record/android/app.h"

#include "base/suggest.h"

#define LAUNCHER "-c android.intent.category.LAUNCHER"

/* Passes if the process runs. Older releases have no pidof that can be trusted. */
static const char *running_script(const Adb *adb, int api, const char *name)
{
    const char *quoted = adb_quote(adb, name);
    if (api >= API_ANDROID_7)
        return arena_printf(adb->arena, "pidof %s >/dev/null", quoted);
    return arena_printf(
        adb->arena, "ps | { while read -r l; do case $l in *' '%s) exit 0;; esac; done; exit 1; }",
        quoted);
}

bool app_inspect(Adb *adb, int api, const char *name, App *app, Error *err)
{
    if (!*name || *name == '-')
        return error_set(err, ERROR_USAGE, "\"%s\" is not the name of an app", name);
    Bytes rest = bytes_of(name);
    *app = (App){name, adb_quote(adb, arena_cstring(adb->arena, bytes_cut(&rest, ':')))};
    /* A package manager that cannot find the platform's own package proves nothing. */
    const char *script = arena_printf(
        adb->arena,
        "a=%s; has() { case $(pm path \"$1\") in *package:/*) ;; *) return 1;; esac; }; "
        "{ has \"$a\" || ! has android; } && echo installed; %s && echo running; "
        "run-as \"$a\" id >/dev/null && echo debuggable; %s",
        app->package, running_script(adb, api, name),
        api >= API_ANDROID_12 ? "simpleperf_app_runner \"$a\" --show-app-type" : "true");
    AdbReply reply;
    if (!adb_shell(adb, "looking for the app", script, &reply, err))
        return false;

    app->access = api >= API_ANDROID_10 ? APP_NOT_DEBUGGABLE : APP_CLOSED;
    while (reply.output.len) {
        Bytes line = bytes_cut(&reply.output, '\n');
        app->is_installed |= bytes_is(line, "installed");
        app->is_running |= bytes_is(line, "running");
        if (bytes_is(line, "debuggable"))
            app->access = APP_DEBUGGABLE;
        else if (bytes_is(line, "profileable"))
            app->access = APP_PROFILEABLE;
        else if (bytes_is(line, "non_profileable"))
            app->access = APP_CLOSED;
    }
    return true;
}

bool app_fail_missing(Adb *adb, const App *app, Error *err)
{
    Suggestion suggestion = {.typed = bytes_of(app->name)};
    AdbReply reply = {0};
    adb_shell(adb, "listing packages", "pm list packages", &reply, err);
    while (reply.output.len) {
        Bytes line = bytes_cut(&reply.output, '\n');
        if (bytes_eat(&line, "package:"))
            suggest_consider(&suggestion, arena_cstring(adb->arena, line));
    }
    error_set(err, ERROR_NOT_FOUND, "%s is not installed on the device", app->name);
    if (suggestion.best)
        return suggest_hint(&suggestion, err);
    return error_hint(err, "`adb shell pm list packages` shows what is.");
}

bool app_fail_not_running(const App *app, Error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "%s is not running\nStart it, or add --launch.",
                     app->name);
}

bool app_fail_closed(const App *app, const AndroidDevice *device, Error *err)
{
    if (device->api >= API_ANDROID_10)
        error_set(err, ERROR_PERMISSION,
                  "%s is neither debuggable nor profileable\n"
                  "Add <profileable android:shell=\"true\"/> to <application> in its manifest.",
                  app->name);
    else if (device->api >= API_ANDROID_8)
        error_set(err, ERROR_PERMISSION,
                  "%s is not debuggable, and Android %d has no profileable apps\n"
                  "Build it with android:debuggable=\"true\" and a wrap.sh, which keeps its code "
                  "running as a release build's does.",
                  app->name, android_version(device->api));
    else
        error_set(err, ERROR_PERMISSION,
                  "%s is not debuggable\nBuild it with android:debuggable=\"true\".", app->name);
    return error_hint(err, device->is_debug ? "Or run `adb root`, which this device allows."
                                            : "Otherwise it needs root: a userdebug build.");
}

static bool find_activity(Session *session, const App *app, const char **component, Error *err)
{
    const char *script = arena_printf(
        session->arena, "cmd package resolve-activity --brief " LAUNCHER " %s", app->package);
    AdbReply reply;
    if (!adb_shell(&session->adb, "finding the app's activity", script, &reply, err))
        return false;
    Bytes line = {0};
    while (reply.output.len)
        line = bytes_trim(bytes_cut(&reply.output, '\n'));
    *component = arena_cstring(session->arena, line);
    return (bytes_contains(line, "/") && !bytes_contains(line, " ")) ||
           error_set(err, ERROR_NOT_FOUND, "%s has no launcher activity\nName one with --activity.",
                     app->name);
}

bool app_stop(Session *session, App *app, const char *activity, Error *err)
{
    Arena *arena = session->arena;
    Adb *adb = &session->adb;
    if (!app->is_installed)
        return app_fail_missing(adb, app, err);
    if (activity) {
        const char *quoted = adb_quote(adb, activity);
        app->start_script = strchr(activity, '/')
                                ? arena_printf(arena, "am start -n %s", quoted)
                                : arena_printf(arena, "am start -n %s/%s", app->package, quoted);
    } else if (session->device.api < API_ANDROID_7) {
        app->start_script = arena_printf(arena, "monkey -p %s " LAUNCHER " 1", app->package);
    } else {
        if (!find_activity(session, app, &activity, err))
            return false;
        app->start_script =
            arena_printf(arena, "am start -a android.intent.action.MAIN " LAUNCHER " -n %s",
                         adb_quote(adb, activity));
    }
    return adb_shell_ok(adb, "stopping the app",
                        arena_printf(arena, "am force-stop %s", app->package), err);
}

bool app_launch(Session *session, const App *app, Error *err)
{
    static const char step[] = "launching the app";
    Adb *adb = &session->adb;
    AdbReply reply;
    if (!adb_shell(adb, step, app->start_script, &reply, err))
        return false;
    /* `am` reports some failures with a status of zero. */
    if (reply.status != 0 || bytes_contains(reply.output, "Error:"))
        return error_set(err, ERROR_IO, "%s could not be launched: %.*s", app->name,
                         BYTES_ARG(reply.output));
    bool is_running;
    if (!session_await(session, step, running_script(adb, session->device.api, app->name),
                       adb->timeout, &is_running, err))
        return false;
    return is_running || error_set(err, ERROR_NOT_FOUND,
                                   "%s was launched, but has no process\n"
                                   "Look for a crash in `adb logcat -b crash`.",
                                   app->name);
}
