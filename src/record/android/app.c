#include "record/android/app.h"

#include "base/suggest.h"

typedef VEC(int) UserIds;

static bool has_id(const int *ids, size_t count, int id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static const char *ids_text(Arena *arena, const int *ids, size_t count)
{
    Out *out = out_to_memory(arena);
    for (size_t i = 0; i < count; i++)
        out_printf(out, "%s%d", i ? " " : "", ids[i]);
    return out_cstring(out);
}

/* Finds what may be done with the app, and which users have it. */
static bool ask_package_manager(Adb *adb, int api, const Users *users, App *app, UserIds *owners,
                                Error *err)
{
    /* A package manager that cannot find the platform's own package proves nothing. */
    const char *script = arena_printf(
        adb->arena,
        "a=%s; has() { case $(pm path $o \"$1\") in *package:/*) ;; *) return 1;; esac; }; "
        "for u in %s; do o=; [ $u = 0 ] || o=\"--user $u\"; "
        "{ has \"$a\" || { [ $u = 0 ] && ! has android; }; } && echo installed $u; "
        "run-as \"$a\" $o id >/dev/null && echo debuggable; done; %s",
        app->package, ids_text(adb->arena, users->ids.items, users->ids.len),
        api >= API_ANDROID_12 ? "simpleperf_app_runner \"$a\" --show-app-type" : "true");
    AdbReply reply;
    if (!adb_shell(adb, "looking for the app", script, &reply, err))
        return false;

    app->access = api >= API_ANDROID_10 ? APP_NOT_DEBUGGABLE : APP_CLOSED;
    while (reply.output.len) {
        Bytes line = bytes_cut(&reply.output, '\n');
        int64_t user;
        if (bytes_eat(&line, "installed ") && bytes_to_int(line, &user))
            VEC_PUSH(adb->arena, owners, (int)user);
        else if (bytes_is(line, "debuggable"))
            app->access = APP_DEBUGGABLE;
        else if (bytes_is(line, "profileable"))
            app->access = APP_PROFILEABLE;
        else if (bytes_is(line, "non_profileable"))
            app->access = APP_CLOSED;
    }
    return true;
}

static bool take_named_user(Arena *arena, const char *typed, const Users *users, App *app,
                            Error *err)
{
    int64_t id;
    if (!bytes_to_int(bytes_of(typed), &id) || id != (int)id ||
        !has_id(users->ids.items, users->ids.len, (int)id))
        return error_set(err, ERROR_NOT_FOUND,
                         "the device has no user %s\nGive --user one of these ids: %s", typed,
                         ids_text(arena, users->ids.items, users->ids.len));
    app->user = (int)id;
    return true;
}

static bool choose_user(Adb *adb, bool launches, UserIds owners, UserProcesses processes, App *app,
                        Error *err)
{
    UserIds runners = {0};
    for (size_t i = 0; i < processes.len; i++)
        if (!has_id(runners.items, runners.len, processes.items[i].user))
            VEC_PUSH(adb->arena, &runners, processes.items[i].user);
    bool current_has_it = has_id(owners.items, owners.len, app->current_user);
    UserIds likely = runners.len && !(launches && current_has_it) ? runners : owners;
    bool is_current = !likely.len || has_id(likely.items, likely.len, app->current_user);
    if (!is_current && likely.len > 1)
        return error_set(err, ERROR_USAGE, "several users have %s\nGive --user one of: %s",
                         app->name, ids_text(adb->arena, likely.items, likely.len));
    app->user = is_current ? app->current_user : likely.items[0];
    if (owners.len > 1)
        monitor_info(adb->monitor, "Using %s of user %d; --user picks one of: %s.", app->name,
                     app->user, ids_text(adb->arena, owners.items, owners.len));
    return true;
}

static void take_processes(Arena *arena, UserProcesses processes, App *app)
{
    app->pids.len = 0;
    for (size_t i = 0; i < processes.len; i++)
        if (processes.items[i].user == app->user)
            VEC_PUSH(arena, &app->pids, processes.items[i].pid);
    app->runs_for_others = app->pids.len < processes.len;
}

bool app_inspect(Adb *adb, int api, AppRequest choice, App *app, Error *err)
{
    if (!*choice.name || *choice.name == '-')
        return error_set(err, ERROR_USAGE, "\"%s\" is not the name of an app", choice.name);
    Bytes rest = bytes_of(choice.name);
    *app = (App){.name = choice.name,
                 .package = adb_quote(adb, arena_cstring(adb->arena, bytes_cut(&rest, ':')))};
    Users users;
    UserIds owners = {0};
    UserProcesses processes;
    if (!users_list(adb, api, &users, err) ||
        !ask_package_manager(adb, api, &users, app, &owners, err) ||
        !users_find_processes(adb, api, app->name, &processes, err))
        return false;
    app->current_user = users.current;
    if (choice.user ? !take_named_user(adb->arena, choice.user, &users, app, err)
                    : !choose_user(adb, choice.launches, owners, processes, app, err))
        return false;
    app->is_installed = has_id(owners.items, owners.len, app->user);
    if (choice.user && owners.len && !app->is_installed)
        return error_set(err, ERROR_NOT_FOUND, "user %d does not have %s\nThese users do: %s",
                         app->user, app->name, ids_text(adb->arena, owners.items, owners.len));
    app->user_option = users.ids.len > 1 ? arena_printf(adb->arena, " --user %d", app->user) : "";
    take_processes(adb->arena, processes, app);
    return true;
}

bool app_find_processes(Adb *adb, int api, App *app, Error *err)
{
    UserProcesses processes;
    if (!users_find_processes(adb, api, app->name, &processes, err))
        return false;
    take_processes(adb->arena, processes, app);
    return true;
}

bool app_is_one_process(const App *app)
{
    return strchr(app->name, ':') != NULL;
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
    return error_set(err, ERROR_NOT_FOUND, "%s is not running%s\nStart it, or add --launch.",
                     app->name, app->runs_for_others ? " for that user" : "");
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
