#include "record/android/builds.h"

#include <inttypes.h>

#include "record/android/apk.h"

/* Compiling a large app takes minutes. */
enum { SLOW_STEP_TIMEOUTS = 20 };

#define SAVED_BUILD_PREFIX "/data/local/tmp/saved-by-sonde-"
#define SAME_VERSION_HINT                                                                          \
    "Android lets no lower version replace a higher one, so give each build the same "             \
    "versionCode.\n"                                                                               \
    "Or install one yourself first, with `adb install -r`."

/* In these scripts $a is the package, and $u the option that names its user. An app from a store
 * is several APKs, which must go in together. */
#define APKS_SCRIPT "$(pm path $u \"$a\")"
#define SAVE_SCRIPT                                                                                \
    "mkdir $d/saved && for f in " APKS_SCRIPT                                                      \
    "; do cp \"${f#package:}\" $d/saved/ || exit; done && "                                        \
    "ls $d/saved/*.apk >/dev/null"
#define PUT_BACK_SCRIPT                                                                            \
    "put_back() { s=$(pm install-create -r -d -t $u) || return; s=${s#*'['}; s=${s%']'*}; "        \
    "for f in $d/saved/*; do pm install-write -S $(stat -c %s $f) $s ${f##*/} $f >/dev/null || "   \
    "{ pm install-abandon $s >/dev/null; return 1; }; "                                            \
    "done; pm install-commit $s | grep Success; }; "                                               \
    "[ ! -e $d/replaced ] || put_back || "                                                         \
    "{ mv $d/saved " SAVED_BUILD_PREFIX "${d##*-}; exit 1; }; "
/* From Android 14, a compilation that fails says so, and exits with zero. */
#define RECOMPILE_SCRIPT                                                                           \
    "[ ! -e $d/changed ] || { said=$(cmd package compile -f $how \"$a\" 2>&1) && "                 \
    "case $said in *Failure*) false;; esac || { echo \"$said\"; false; }; }"
/* Android finishes an install even if this script dies with its link, so the marks come first. They
 * are taken back only if the first install is refused. */
#define INSTALL_SCRIPT                                                                             \
    "undo=; for f in $d/replaced $d/changed; do [ -e $f ] || undo=\"$undo $f\"; : >$f || exit; "   \
    "done; "                                                                                       \
    "said=$(pm install -r -d -t $u %s 2>&1); echo \"$said\"; "                                     \
    "case $said in *Success*) ;; *'Failure ['*) rm -f $undo; false;; *) false;; esac"

static const char *script_for(const Builds *builds, const char *script)
{
    return arena_printf(builds->session->arena, "a=%s; u='%s'; %s", builds->app->package,
                        builds->app->user_option, script);
}

/* Such a step is also left to finish, or it would race with the one that undoes it. */
static bool run_slowly(const Builds *builds, const char *step, const char *script, AdbReply *reply,
                       Error *err)
{
    Adb *adb = &builds->session->adb, usual = *adb;
    adb->timeout *= SLOW_STEP_TIMEOUTS;
    adb->is_cancellable = false;
    bool ok = session_shell(builds->session, step, script_for(builds, script), reply, err);
    *adb = usual;
    return ok;
}

/* The arguments of `cmd package compile` that give the app the filter that it has now. Its report
 * has lines like "arm64: [status=speed-profile] [reason=bg-dexopt]". */
static const char *find_compilation(const Builds *builds, Error *err)
{
    static const char *const filters[] = {"verify", "quicken",       "space",     "space-profile",
                                          "speed",  "speed-profile", "everything"};
    AdbReply reply;
    if (!session_shell(builds->session, "asking how the app is compiled",
                       script_for(builds, "dumpsys package \"$a\" | grep -F '[status='"), &reply,
                       err))
        return NULL;
    bytes_cut(&reply.output, '=');
    Bytes status = bytes_cut(&reply.output, ']');
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (bytes_is(status, filters[i]))
            return arena_printf(builds->session->arena, "-m %s", filters[i]);
    return "-r install";
}

typedef VEC(Apk) Apks;

static bool add_installed(const Builds *builds, Apks *all, Error *err)
{
    Session *session = builds->session;
    AdbReply reply;
    if (!session_shell(session, "asking for the app's version",
                       script_for(builds, "dumpsys package \"$a\" | grep versionCode="), &reply,
                       err))
        return false;
    bytes_cut(&reply.output, '=');
    Apk installed = {.path = "the installed app",
                     .is_debuggable = builds->app->access == APP_DEBUGGABLE};
    if (bytes_to_int(bytes_cut_word(&reply.output), &installed.version_code))
        VEC_PUSH(session->arena, all, installed);
    return true;
}

/* Any build may have to replace any other. Only a debuggable one, or any on a debug build of
 * Android, gives way to a lower version. */
static bool check_versions(const Builds *builds, Error *err)
{
    Session *session = builds->session;
    if (!builds->apks.len || session->device.is_debug)
        return true;
    Apks all = {0};
    VEC_EXTEND_TO(session->arena, &all, builds->apks.len);
    for (size_t i = 0; i < builds->apks.len; i++)
        if (!apk_read(session->arena, builds->apks.items[i], &all.items[i], err))
            return false;
    if (builds->had_app && !add_installed(builds, &all, err))
        return false;
    for (const Apk *high = all.items; high < all.items + all.len; high++)
        for (const Apk *low = all.items; low < all.items + all.len; low++)
            if (!high->is_debuggable && low->version_code < high->version_code)
                return error_set(err, ERROR_UNSUPPORTED,
                                 "%s has versionCode %" PRId64 ", and %s %" PRId64
                                 "\n" SAME_VERSION_HINT,
                                 high->path, high->version_code, low->path, low->version_code);
    return true;
}

static const char *path_of(const Builds *builds, size_t index)
{
    return arena_printf(builds->session->arena, "%s/%zu.apk", builds->session->folder, index);
}

bool builds_begin(Builds *builds, Session *session, App *app, StringList apks, Error *err)
{
    *builds = (Builds){.session = session, .app = app, .apks = apks, .had_app = app->is_installed};
    if (!check_versions(builds, err))
        return false;
    if (builds->had_app) {
        const char *how = find_compilation(builds, err);
        if (!how || (apks.len && !run_slowly(builds, "saving the app", SAVE_SCRIPT, NULL, err)))
            return false;
        const char *undo = arena_printf(session->arena, "d=%s; how='%s'; %s", session->folder, how,
                                        script_for(builds, PUT_BACK_SCRIPT RECOMPILE_SCRIPT));
        if (!session_on_exit(session, undo, err))
            return false;
    }
    for (size_t i = 0; i < apks.len; i++)
        if (!adb_push_file(&session->adb, "pushing the APK", apks.items[i], path_of(builds, i),
                           err))
            return false;
    return true;
}

static bool explain_refusal(const Builds *builds, size_t index, Bytes said, Error *err)
{
    error_set(err, ERROR_IO, "%s could not be installed: %.*s", builds->apks.items[index],
              BYTES_ARG(said));
    if (bytes_contains(said, "VERSION_DOWNGRADE"))
        return error_hint(err, SAME_VERSION_HINT);
    if (bytes_contains(said, "UPDATE_INCOMPATIBLE"))
        return error_hint(err, "Sign each APK with the same key as the installed app. Sonde does "
                               "not uninstall an app, which would clear its data.");
    return false;
}

bool builds_install(Builds *builds, size_t index, Error *err)
{
    Session *session = builds->session;
    App *app = builds->app;
    const char *script = arena_printf(session->arena, INSTALL_SCRIPT, path_of(builds, index));
    AdbReply reply;
    if (!run_slowly(builds, "installing the app", script, &reply, err))
        return false;
    if (reply.status != 0)
        return explain_refusal(builds, index, reply.output, err);
    AppRequest choice = {
        .name = app->name, .user = arena_printf(session->arena, "%d", app->user), .launches = true};
    return app_inspect(&session->adb, session->device.api, choice, app, err);
}

bool builds_compile(Builds *builds, const char *filter, Error *err)
{
    Session *session = builds->session;
    if (builds->app->access == APP_DEBUGGABLE)
        monitor_warn(session->monitor,
                     "%s is debuggable, so its Java code is not compiled and runs slowly\n"
                     "Measure a release build that is profileable.",
                     builds->app->name);
    const char *script =
        arena_printf(session->arena, ": >$d/changed; cmd package compile -f -m %s \"$a\"",
                     adb_quote(&session->adb, filter));
    AdbReply reply;
    if (!run_slowly(builds, "compiling the app", script, &reply, err))
        return false;
    return (reply.status == 0 && !bytes_contains(reply.output, "Failure")) ||
           error_set(err, ERROR_IO, "%s could not be compiled: %.*s", builds->app->name,
                     BYTES_ARG(reply.output));
}

void builds_end(Builds *builds)
{
    Session *session = builds->session;
    const App *app = builds->app;
    if (!builds->had_app) {
        if (app->is_installed)
            monitor_warn(session->monitor, "%s was not on the device, and is left installed",
                         app->name);
        return;
    }
    static const char script[] = "sh $d/undo; s=$?; rm -f $d/undo; [ $s = 0 ] && exit; "
                                 "[ -d " SAVED_BUILD_PREFIX "${d##*-} ] && exit 2; exit 1";
    AdbReply reply;
    Error link_is_lost; /* The session then says how to undo it all. */
    if (!run_slowly(builds, "putting the app back", script, &reply, &link_is_lost) ||
        reply.status == 0)
        return;
    if (reply.status == 2)
        monitor_warn(session->monitor,
                     "the earlier build of %s could not be put back, as happens when its "
                     "versionCode is lower\nThe app's data is kept, and that build is on the "
                     "device in " SAVED_BUILD_PREFIX "%s.",
                     app->name, session->id);
    else
        monitor_warn(session->monitor, "%s could not be compiled as it was before: %.*s", app->name,
                     BYTES_ARG(reply.output));
}
