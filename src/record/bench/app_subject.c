/* An Android app: its starts, its scrolling, or a scenario of the user's. */
#include "base/shell_words.h"
#include "record/android/app_fate.h"
#include "record/android/builds.h"
#include "record/android/launch.h"
#include "record/android/screen.h"
#include "record/android/thermal.h"
#include "record/bench/subject.h"
#include "record/request/request.h"

typedef struct {
    Subject *subject;
    SubjectBody body;
    void *body_context;
    Session *session;
    App app;
    Builds builds;
    Launch launch;
    size_t installed_side; /* RUN_SET_MOST_SIDES before the first turn. */
    StringList scenario;   /* Ends with NULL. */
    int64_t work_ns;       /* How long the latest action took. */
} Phone;

/* The action of one try, which the recorder calls for. */
typedef struct {
    Phone *phone;
    Try *attempt;
    Error failure; /* Of the device or of Sonde, not of the app. */
} Performance;

static bool is_start(BenchAction action)
{
    return action == ACTION_COLD_START || action == ACTION_WARM_START || action == ACTION_HOT_START;
}

static bool open_app(Phone *phone, LaunchTask task, Try *attempt, Error *err)
{
    Session *session = phone->session;
    if (!launch_show(&phone->launch, task, err) ||
        !app_find_processes(&session->adb, session->device.api, &phone->app, err))
        return false;
    if (phone->app.pids.len)
        session_sleep(session, phone->subject->request->settle_ns);
    else
        attempt->failure = arena_printf(attempt->arena, "%s did not start", phone->app.name);
    return true;
}

/* Every try begins with a new process, so that none inherits another's caches or garbage. */
static bool set_scene(Phone *phone, Try *attempt, Error *err)
{
    const BenchRequest *request = phone->subject->request;
    if (!launch_prepare(&phone->launch, phone->session, &phone->app, request->activity, err))
        return false;
    if (phone->launch.is_locked)
        return error_set(err, ERROR_PERMISSION, "a run behind the lock screen measures nothing");
    if (request->action == ACTION_COLD_START)
        return true;
    return open_app(phone, LAUNCH_KEEPS_TASK, attempt, err) &&
           (!is_start(request->action) || screen_go_home(phone->session, err));
}

static bool act(Phone *phone, Try *attempt, Error *err)
{
    BenchAction action = phone->subject->request->action;
    if (is_start(action))
        return open_app(phone, action == ACTION_WARM_START ? LAUNCH_CLEARS_TASK : LAUNCH_KEEPS_TASK,
                        attempt, err);
    if (action == ACTION_SCROLL)
        return screen_scroll(phone->session, err);
    if (!subject_run_program(phone->subject, phone->scenario.items, attempt, err))
        return false;
    if (attempt->failure)
        attempt->failure = arena_printf(attempt->arena, "in the scenario, %s", attempt->failure);
    return true;
}

static void perform(void *context)
{
    Performance *performance = context;
    int64_t start = clock_monotonic();
    Error failure;
    if (!act(performance->phone, performance->attempt, &failure))
        performance->failure = failure;
    performance->phone->work_ns = clock_monotonic() - start;
}

static bool record(Performance *performance, Error *err)
{
    const Phone *phone = performance->phone;
    Try *attempt = performance->attempt;
    const BenchRequest *wanted = phone->subject->request;
    RecordRequest request = {
        .kind = attempt->kind == TRY_PROFILED ? RECORD_CPU : RECORD_TRACE,
        .target = {.device = phone->session->device.serial,
                   .user = arena_printf(attempt->arena, "%d", phone->app.user),
                   .driver = {.run = perform, .context = performance}},
        .has_duration = true,
        .output = attempt->output,
    };
    VEC_PUSH(attempt->arena, &request.target.apps, wanted->app);
    if (request.kind == RECORD_TRACE)
        request.trace.presets = is_start(wanted->action) ? PRESET_STARTUP : PRESET_FRAMES;
    else
        VEC_PUSH(attempt->arena, &request.perf.events,
                 phone->session->device.is_root ? "cpu-clock" : "cpu-clock:u");
    /* simpleperf has to wait for the process, so it does the launch, for as long as that took. */
    if (request.kind == RECORD_CPU && wanted->action == ACTION_COLD_START) {
        request.target.driver = (AndroidDriver){0};
        request.target.launch = true;
        request.target.activity = wanted->activity;
        request.duration_ns = phone->work_ns;
    }
    RecordResult result;
    if (!record_run(attempt->arena, &request, phone->subject->monitor, &result, err))
        return false;
    attempt->failure = attempt->failure ? attempt->failure : result.failure;
    return true;
}

static bool run(Subject *subject, Try *attempt, Error *err)
{
    Phone *phone = subject->context;
    Session *session = phone->session;
    if (!thermal_await_cool(session, subject->deadline, err) || !set_scene(phone, attempt, err))
        return false;
    if (attempt->failure && attempt->kind != TRY_WARM_UP)
        return true;
    Performance performance = {.phone = phone, .attempt = attempt};
    if (attempt->kind == TRY_WARM_UP)
        perform(&performance);
    else if (!record(&performance, err))
        return false;
    if (performance.failure.kind != ERROR_NONE) {
        *err = performance.failure;
        return false;
    }
    session->app_fate = (AndroidAppFate){0};
    app_fate_find(session, &phone->app, false);
    if (session->app_fate.death && !attempt->failure)
        attempt->failure =
            arena_printf(attempt->arena, "%s %s", phone->app.name, session->app_fate.death);
    ThermalState heat;
    if (!thermal_read(session, &heat, err))
        return false;
    attempt->was_throttled = heat == THERMAL_THROTTLED;
    return true;
}

static bool turn_to(Subject *subject, size_t side, bool *is_fresh, Error *err)
{
    Phone *phone = subject->context;
    const BenchRequest *request = subject->request;
    *is_fresh = side != phone->installed_side;
    if (!*is_fresh)
        return true;
    phone->installed_side = side;
    return (!request->apks.len || builds_install(&phone->builds, side, err)) &&
           builds_compile(&phone->builds, request->compile, err);
}

static bool read_scenario(Phone *phone, Error *err)
{
    Arena *arena = phone->session->arena;
    const BenchRequest *request = phone->subject->request;
    const char *const *words = shell_words(arena, request->scenario, err);
    if (!words)
        return false;
    StringList *argv = &phone->scenario;
    VEC_PUSH(arena, argv, "env");
    VEC_PUSH(arena, argv, arena_printf(arena, "ANDROID_SERIAL=%s", phone->session->device.serial));
    VEC_PUSH(arena, argv, arena_printf(arena, "SONDE_APP=%s", request->app));
    for (; *words; words++)
        VEC_PUSH(arena, argv, *words);
    VEC_PUSH(arena, argv, NULL);
    return true;
}

static bool note_conditions(const Phone *phone, Error *err)
{
    Session *session = phone->session;
    Subject *subject = phone->subject;
    StringList *notes = &subject->set->notes;
    subject->device = arena_printf(session->arena, "%s (Android %s)", session->device.model,
                                   session->device.release);
    VEC_PUSH(session->arena, notes,
             arena_printf(session->arena, "Measured on %s, with the compilation mode %s.",
                          subject->device, subject->request->compile));
    ThermalState heat;
    if (!thermal_read(session, &heat, err))
        return false;
    if (heat == THERMAL_UNKNOWN)
        VEC_PUSH(session->arena, notes,
                 "The device does not say when it is throttled, so no run was dropped for that.");
    return true;
}

static bool use_device(Session *session, const void *context, Error *err)
{
    Phone *phone = *(Phone *const *)context;
    const BenchRequest *request = phone->subject->request;
    phone->session = session;
    if (session->device.api < API_ANDROID_9)
        return error_set(err, ERROR_UNSUPPORTED,
                         "bench needs Perfetto, which came with Android 9, and this is Android %s",
                         session->device.release);
    AppRequest choice = {.name = request->app, .user = request->user, .launches = true};
    if ((request->scenario && !read_scenario(phone, err)) ||
        !app_inspect(&session->adb, session->device.api, choice, &phone->app, err))
        return false;
    if (!phone->app.is_installed && !request->apks.len)
        return app_fail_missing(&session->adb, &phone->app, err);
    if (!note_conditions(phone, err) || !session_make_folder(session, err) ||
        !screen_keep_on(session, request->most_ns, err) ||
        !builds_begin(&phone->builds, session, &phone->app, request->apks, err))
        return false;
    bool ok = phone->body(phone->subject, phone->body_context, err);
    builds_end(&phone->builds);
    return ok;
}

bool subject_of_app(Arena *arena, Subject *subject, SubjectBody body, void *context, Error *err)
{
    Phone *phone = ARENA_NEW(arena, Phone);
    *phone = (Phone){.subject = subject,
                     .body = body,
                     .body_context = context,
                     .installed_side = RUN_SET_MOST_SIDES};
    subject->turn_to = turn_to;
    subject->run = run;
    subject->context = phone;
    return session_run(arena, subject->request->device, subject->monitor, use_device,
                       (const void *)&phone, NULL, err);
}
