/* Drives `xctrace record` and `xctrace export`. Its exit codes are undocumented, so each step is
 * judged by the files that it leaves. */
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/suggest.h"
#include "base/units.h"
#include "record/ios/xcrun.h"

#define POLL_INTERVAL (100 * NS_PER_MS)
#define EXPORT_TIMEOUT (30 * NS_PER_MINUTE)

static const char *choose_template(Arena *arena, const char *wanted, Error *err)
{
    if (bytes_ends_with(bytes_of(wanted), ".tracetemplate") && file_exists(wanted))
        return wanted;
    StringList names = {0};
    if (!ios_list_templates(arena, &names, err))
        return NULL;
    Suggestion suggestion = {.typed = bytes_of(wanted)};
    for (size_t i = 0; i < names.len; i++) {
        if (bytes_is_ignoring_case(bytes_of(names.items[i]), wanted))
            return names.items[i];
        suggest_consider(&suggestion, names.items[i]);
    }
    error_set(err, ERROR_USAGE, "Instruments has no template \"%s\"", wanted);
    suggest_hint(&suggestion, err);
    error_hint(err, "`sonde instruments --list` shows them all.");
    return NULL;
}

const char *ios_template_for_event(const char *event)
{
    if (strcmp(event, "cpu-clock") == 0)
        return "Time Profiler";
    return strcmp(event, "cpu-cycles") == 0 || strcmp(event, "cycles") == 0 ? "CPU Profiler" : NULL;
}

/* What is found out before xctrace starts. */
typedef struct {
    const char *template;
    const char *program;     /* The path of the Mac's command, which xctrace does not search for. */
    const char *output_path; /* Of that command. On xctrace's own, it could pass for an error. */
} Plan;

static void add_option(Arena *arena, StringList *argv, const char *name, const char *value)
{
    VEC_PUSH(arena, argv, name);
    if (value)
        VEC_PUSH(arena, argv, value);
}

static const char *const *record_command(Arena *arena, const IosOptions *options, Plan plan,
                                         const IosResult *result)
{
    StringList argv = {0};
    add_option(arena, &argv, "xcrun", "xctrace");
    add_option(arena, &argv, "record", "--no-prompt");
    add_option(arena, &argv, "--template", plan.template);
    add_option(arena, &argv, "--output", options->trace_path);
    if (!options->through_mac && !options->mac.is_target)
        add_option(arena, &argv, "--device", result->simulator.udid);
    long long milliseconds = (options->duration_ns - 1) / NS_PER_MS + 1;
    if (options->duration_ns > 0)
        add_option(arena, &argv, "--time-limit",
                   milliseconds % 1000 ? arena_printf(arena, "%lldms", milliseconds)
                                       : arena_printf(arena, "%llds", milliseconds / 1000));
    if (plan.program) {
        add_option(arena, &argv, "--target-stdout", plan.output_path);
        add_option(arena, &argv, "--launch", NULL);
        add_option(arena, &argv, "--", plan.program);
        for (const char *const *word = options->mac.command + 1; *word; word++)
            VEC_PUSH(arena, &argv, *word);
    } else if ((!options->app && !result->pid) || options->through_mac) {
        add_option(arena, &argv, "--all-processes", NULL);
    } else if (options->launch) {
        add_option(arena, &argv, "--launch", NULL);
        add_option(arena, &argv, "--", options->app);
    } else {
        add_option(arena, &argv, "--attach", arena_printf(arena, "%lld", (long long)result->pid));
    }
    VEC_PUSH(arena, &argv, NULL);
    return argv.items;
}

static bool has_said(Subprocess *process, const char *text)
{
    return bytes_contains(out_contents(process->output), text) ||
           bytes_contains(out_contents(process->errors), text);
}

/* The exit code alone proves nothing, since it may be that of the launched app. */
static bool reports_errors(Subprocess *process)
{
    return has_said(process, "[Error]") || has_said(process, "Recording failed") ||
           has_said(process, "Failed to start") || (process->status != 0 && process->errors->len);
}

static bool fail_as_hung(const IosOptions *options, bool started, Error *err)
{
    error_set(err, ERROR_IO, "xctrace did not %s within %s, and was stopped",
              started ? "save the trace" : "start recording",
              units_format(UNIT_NS, (double)options->timeout_ns).text);
    if (started || options->through_mac || options->mac.is_target)
        return error_hint(err, "Allow it longer with --timeout.");
    return error_hint(err, "Some versions of Xcode hang on simulators: try --through-mac.");
}

/* The line that says it has started may sit in a buffer, so its absence alone proves nothing
 * until the whole duration has passed too. */
static bool supervise(Subprocess *process, const IosOptions *options, Monitor *monitor,
                      IosResult *result, Error *err)
{
    int64_t launched = clock_monotonic(), started = 0, stopped = 0;
    while (!subprocess_poll(process, POLL_INTERVAL)) {
        int64_t now = clock_monotonic();
        if (!started && has_said(process, "Ctrl-C to stop"))
            started = now;
        if (!stopped && monitor_stop_requested(monitor)) {
            subprocess_interrupt(process);
            stopped = now;
            result->was_stopped = true;
        }
        int64_t elapsed = (stopped ? stopped : now) - (started ? started : launched);
        bool is_over = options->duration_ns > 0 && elapsed > options->duration_ns;
        result->elapsed_ns = is_over ? options->duration_ns : MAX_OF(elapsed, 0);
        int64_t overtime = is_over ? elapsed - options->duration_ns : stopped ? now - stopped : 0;
        if (options->duration_ns == 0 && !started && !options->mac.is_target)
            overtime = now - launched;
        if (overtime > options->timeout_ns)
            return fail_as_hung(options, started != 0, err);
        monitor_progress(monitor,
                         !started             ? "Starting xctrace"
                         : is_over || stopped ? "Saving"
                                              : "Recording",
                         (uint64_t)result->elapsed_ns, (uint64_t)options->duration_ns);
    }
    return true;
}

static bool plan_for_mac(Arena *arena, const IosOptions *options, Plan *plan, Error *err)
{
    if (!options->mac.command)
        return true;
    const char *name = options->mac.command[0];
    plan->program = strchr(name, '/') ? os_resolve(arena, name) : subprocess_find(arena, name);
    if (!plan->program)
        return error_set(err, ERROR_NOT_FOUND, "cannot run %s: there is no such program", name);
    plan->output_path = file_scratch(arena, file_parent(arena, options->trace_path));
    return plan->output_path ? file_write(arena, plan->output_path, BYTES(""), err)
                             : error_errno(err, "writing beside %s", options->trace_path);
}

bool ios_record(Arena *arena, const IosOptions *options, Monitor *monitor, IosResult *result,
                Error *err)
{
    *result = (IosResult){.pid = options->mac.pid};
    if (file_exists(options->trace_path))
        return error_set(err, ERROR_USAGE, "%s exists already\nRemove it, or choose another -o.",
                         options->trace_path);
    Plan plan = {0};
    if (!(options->mac.is_target
              ? plan_for_mac(arena, options, &plan, err)
              : simulator_choose(arena, options->device, &result->simulator, err)))
        return false;
    plan.template = choose_template(arena, options->template, err);
    if (!plan.template ||
        (options->app && !options->launch &&
         !simulator_find_app(arena, &result->simulator, options->app, &result->pid, err)))
        return false;

    /* With it off, macOS asks for a password, which someone at the screen can give. */
    Error mode;
    bool is_mode_off = !ios_check_developer_mode(arena, &mode);
    if (is_mode_off)
        monitor_warn(monitor, "%s", mode.message);

    Arena *scratch = arena_new(arena); /* Freeing it kills an xctrace that hangs. */
    SubprocessSpec spec = {record_command(scratch, options, plan, result)};
    Subprocess *process =
        monitor_continue(monitor, err) ? subprocess_start(scratch, &spec, err) : NULL;
    bool ok = process && supervise(process, options, monitor, result, err);
    monitor_progress_end(monitor);
    if (process && !ok && is_mode_off)
        error_hint(err, "%s", mode.message);
    Bytes complaint = ok ? xcrun_complaint(scratch, process) : (Bytes){0};
    if (ok && !file_exists(options->trace_path))
        ok = error_set(err, ERROR_IO, "xctrace recorded nothing: %.*s", BYTES_ARG(complaint));
    else if (ok && reports_errors(process))
        result->errors = arena_cstring(arena, complaint);
    arena_free(scratch);
    ok = ok && (!plan.output_path || file_map(arena, plan.output_path, &result->output, err));
    if (!ok && file_exists(options->trace_path))
        return error_hint(err, "What it wrote is kept at %s.", options->trace_path);
    return ok;
}

static bool export_table(Arena *arena, const char *trace_path, const char *schema,
                         const char *xml_path, Out *out, Error *err)
{
    /* xctrace wants a file that does not exist. */
    Arena *scratch = arena_new(arena);
    const char *place = file_scratch(scratch, file_parent(arena, xml_path));
    if (!place)
        return error_errno(err, "writing %s", xml_path);
    const char *partial = arena_printf(arena, "%s.xml", place);
    const char *query =
        arena_printf(arena, "/trace-toc/run[@number=\"1\"]/data/table[@schema=\"%s\"]", schema);
    const char *argv[] = {"xcrun",   "xctrace", "export",   "--input", trace_path,
                          "--xpath", query,     "--output", partial,   NULL};
    Bytes ignored, table;
    bool ok = xcrun_ask(arena, argv, EXPORT_TIMEOUT, &ignored, err) &&
              file_map(scratch, partial, &table, err);
    if (ok)
        out_bytes(out, table);
    arena_free(scratch);
    return ok;
}

static Bytes attribute_in(Bytes element, const char *opening)
{
    Bytes rest = bytes_skip(element, bytes_find(element, bytes_of(opening)));
    return bytes_eat(&rest, opening) ? bytes_cut(&rest, '"') : (Bytes){0};
}

/* From <process return-exit-status="0" pid="12" termination-reason="exit(0)"/> in the target. */
static CommandEnd read_command_end(Bytes contents)
{
    enum { MAC_SIGBUS = 10, LINUX_SIGBUS = 7 };
    Bytes target = bytes_take(contents, bytes_find(contents, BYTES("</target>")));
    Bytes process = bytes_skip(target, bytes_find(target, BYTES("<process ")));
    int64_t pid = 0, status;
    bytes_to_int(attribute_in(process, " pid=\""), &pid);
    CommandEnd end = {.pid = (int32_t)pid};
    if (bytes_contains(contents, "<end-reason>Time limit reached")) {
        end.kind = COMMAND_STOPPED;
    } else if (bytes_to_int(attribute_in(process, " return-exit-status=\""), &status)) {
        bool is_signal = bytes_starts_with(attribute_in(process, " termination-reason=\""), "SIG");
        end.kind = is_signal ? COMMAND_KILLED : COMMAND_EXITED;
        end.number = is_signal && status == MAC_SIGBUS ? LINUX_SIGBUS : (int)status;
    }
    return end;
}

/* The file is one export of samples, then those of any hangs and hitches. */
bool ios_export(Arena *arena, const char *trace_path, const char *xml_path, IosExport *exported,
                Error *err)
{
    enum { SCHEMAS_OF_SAMPLES = 3 };
    static const char *const schemas[] = {"time-profile", "cpu-profile", "counters-profile",
                                          "potential-hangs", "hitches"};
    const char *argv[] = {"xcrun", "xctrace", "export", "--input", trace_path, "--toc", NULL};
    Bytes contents;
    Out *out = xcrun_ask(arena, argv, EXPORT_TIMEOUT, &contents, err)
                   ? out_to_file(arena, xml_path, err)
                   : NULL;
    if (!out)
        return false;
    *exported = (IosExport){.command = read_command_end(contents)};
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        if ((exported->has_samples && i < SCHEMAS_OF_SAMPLES) ||
            !bytes_contains(contents, arena_printf(arena, "schema=\"%s\"", schemas[i])))
            continue;
        if (!export_table(arena, trace_path, schemas[i], xml_path, out, err))
            return false;
        exported->has_samples = true;
    }
    if (!exported->has_samples)
        out_bytes(out, contents);
    return out_finish(out, err);
}

bool ios_judge_errors(Arena *arena, const IosResult *result, const char *xml_path, Monitor *monitor,
                      Error *err)
{
    Bytes xml;
    if (!result->errors)
        return true;
    if (!file_map(arena, xml_path, &xml, err))
        return false;
    if (!bytes_contains(xml, "<row>"))
        return error_set(err, ERROR_IO, "xctrace failed: %s", result->errors);
    monitor_warn(monitor, "the recording may be incomplete, as xctrace said: %s", result->errors);
    return true;
}
