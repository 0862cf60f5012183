/* What can be recorded on a device, and how to get the rest. */
#include "record/android/app.h"
#include "record/android/devices.h"
#include "record/android/sdk.h"
#include "record/check.h"

typedef struct {
    Arena *arena;
    const AndroidDevice *device;
    HostChecks checks;
} Checker;

static void add(Checker *checker, const char *name, bool ok, const char *detail, const char *fix)
{
    VEC_PUSH(checker->arena, &checker->checks, (HostCheck){name, ok, detail, ok ? NULL : fix});
}

static void add_by_level(Checker *checker, const char *name, int since, const char *detail)
{
    bool ok = checker->device->api >= since;
    add(checker, name, ok,
        ok ? detail : arena_printf(checker->arena, "needs Android %d", android_version(since)),
        "Use a newer device or emulator.");
}

static void check_cpu(Checker *checker)
{
    const AndroidDevice *device = checker->device;
    bool has_own = device->api >= API_ANDROID_10;
    const char *binary = has_own ? "the device's simpleperf"
                                 : sdk_find_simpleperf(checker->arena, NULL, device->abi);
    add(checker, "CPU profiles", binary && device->api >= API_ANDROID_5,
        binary ? arena_printf(checker->arena, "with %s", binary) : "the device has no simpleperf",
        "Set ANDROID_NDK_HOME, or give --ndk or --simpleperf.");
    add(checker, "System-wide CPU profiles", device->is_root,
        device->is_root ? "adbd is root" : "adbd is not root",
        device->is_debug ? "Run `adb root`."
                         : "Use a userdebug build, or an emulator without Google Play.");
}

static void check_traces(Checker *checker)
{
    const AndroidDevice *device = checker->device;
    const char *open_to = device->is_debug ? "of any app" : "of debuggable and profileable apps";
    bool has_perfetto = device->api >= API_ANDROID_9;
    add(checker, "System traces", has_perfetto,
        has_perfetto ? "with the device's Perfetto" : "the device has no Perfetto",
        "Get tracebox from Perfetto's releases, and give --tracebox.");
    add_by_level(checker, "Memory counters", API_ANDROID_10, "of the system and each process");
    add_by_level(checker, "Frame timelines", API_ANDROID_12, "with the cause of each late frame");
    add_by_level(checker, "Native heap profiles", API_ANDROID_10, open_to);
    add_by_level(checker, "Java heap graphs", API_ANDROID_11, open_to);
    add_by_level(checker, "Boot traces", API_ANDROID_13, "with --boot");
}

static bool check_app(Checker *checker, Adb *adb, AppRequest choice, Error *err)
{
    static const char *const descriptions[] = {
        [APP_DEBUGGABLE] = "debuggable, which slows its Java code",
        [APP_PROFILEABLE] = "profileable",
        [APP_CLOSED] = "open to root",
        [APP_NOT_DEBUGGABLE] = "not debuggable; only trying tells if it is profileable",
    };
    const AndroidDevice *device = checker->device;
    App app;
    if (!app_inspect(adb, device->api, choice, &app, err))
        return false;
    if (!app.is_installed)
        return app_fail_missing(adb, &app, err);
    if (app.access == APP_CLOSED && !device->is_root)
        return app_fail_closed(&app, device, err);
    add(checker, app.name, true,
        *app.user_option
            ? arena_printf(checker->arena, "%s (user %d)", descriptions[app.access], app.user)
            : descriptions[app.access],
        NULL);
    return true;
}

/* A killed Sonde cannot tidy up, or say what it left. */
static void check_leftovers(Checker *checker, Adb *adb)
{
    static const char script[] =
        "for f in " SESSION_TRACE_PREFIX "*.pftrace; do " SESSION_IS_SPARE_SCRIPT
        " || { [ -f \"$f\" ] && echo \"$f\"; }; done; for f in " SESSION_FOLDER_PREFIX
        "*/perf.data " SESSION_FOLDER_PREFIX
        "*/trace.pftrace; do [ -f \"$f\" ] && echo \"$f\"; done";
    AdbReply reply = {0};
    Error ignored;
    adb_shell(adb, "looking for recordings", script, &reply, &ignored);
    while (reply.output.len) {
        const char *path = arena_cstring(checker->arena, bytes_cut(&reply.output, '\n'));
        add(checker, "Unfetched recording", false, path,
            arena_printf(checker->arena, "If it is not being made now: sonde import --device %s %s",
                         adb_quote(adb, adb->serial), adb_quote(adb, path)));
    }
}

/* See builds.h. */
static void check_changed_apps(Checker *checker, Adb *adb)
{
    static const char script[] = "for d in " SESSION_FOLDER_PREFIX "*; do "
                                 "[ -f $d/changed ] && [ -f $d/undo ] && echo $d; done";
    AdbReply reply = {0};
    Error ignored;
    adb_shell(adb, "looking for changed apps", script, &reply, &ignored);
    while (reply.output.len) {
        const char *folder = arena_cstring(checker->arena, bytes_cut(&reply.output, '\n'));
        const char *word = adb_quote(adb, folder);
        const char *undo = arena_printf(checker->arena, "sh %s/undo && rm -rf %s", word, word);
        add(checker, "App changed by bench", false, folder,
            arena_printf(checker->arena, "If that is not running now: adb -s %s shell %s",
                         adb_quote(adb, adb->serial), adb_quote(adb, undo)));
    }
}

HostChecks android_check(Arena *arena, const AndroidDevice *device, const char *app,
                         const char *user)
{
    Checker checker = {arena, device};
    if (!device->api) {
        add(&checker, "Connection", false, device->state, devices_state_fix(device->state));
        return checker.checks;
    }
    check_cpu(&checker);
    check_traces(&checker);
    Error failure;
    Adb adb;
    if (!adb_init(&adb, arena, NULL, &failure))
        return checker.checks;
    adb.serial = device->serial;
    check_leftovers(&checker, &adb);
    check_changed_apps(&checker, &adb);
    if (app && !check_app(&checker, &adb, (AppRequest){.name = app, .user = user}, &failure))
        VEC_PUSH(arena, &checker.checks, check_failed(arena, app, failure.message));
    return checker.checks;
}
