#include <ctype.h>
#include <inttypes.h>

#include "base/units.h"
#include "record/android/simpleperf.h"

enum {
    DEFAULT_FREQUENCY = 1000,
    /* simpleperf rewrites its file, and then copies it out of the app's folder. */
    SPACE_PER_BYTE = 4,
    TOLERABLE_LOSS_PERCENT = 1,
};

/* DWARF is the default on every ABI, since Java frames have no frame pointers. */
static const char *call_graph_option(const Session *session, const char *mode)
{
    if (!mode || strcmp(mode, "dwarf") == 0)
        return " -g";
    if (strcmp(mode, "none") == 0)
        return "";
    if (bytes_starts_with(bytes_of(session->device.abi), "armeabi"))
        monitor_warn(session->monitor, "32-bit ARM code has no usable frame pointers, so stacks "
                                       "will be cut short\nUse --call-graph dwarf.");
    return " --call-graph fp";
}

static const char *sampling_options(const Session *session, const AndroidCpuOptions *options,
                                    int64_t size_limit)
{
    const char *limit =
        size_limit ? arena_printf(session->arena, " --size-limit %" PRId64, size_limit) : "";
    uint64_t frequency = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
    return arena_printf(session->arena, "record%s -%c %" PRIu64 "%s%s", limit,
                        options->period ? 'c' : 'f', options->period ? options->period : frequency,
                        call_graph_option(session, options->call_graph),
                        options->off_cpu ? " --trace-offcpu" : "");
}

static bool sample(Simpleperf *tool, const char *how, const char *events, Error *err)
{
    return simpleperf_run(tool, arena_printf(tool->session->arena, "%s%s", how, events), err);
}

static bool sample_best_event(Simpleperf *tool, const char *how, bool off_cpu, Error *err)
{
    const Session *session = tool->session;
    /* Only root may sample the kernel. */
    bool kernel = session->device.is_root;
    const char *cycles = kernel ? " -e cpu-cycles" : " -e cpu-cycles:u";
    const char *clock = kernel ? " -e cpu-clock" : " -e cpu-clock:u";
    /* Waiting is measured in time, so running must be too. */
    if (off_cpu)
        return sample(tool, how, clock, err);
    if (!session->device.is_emulator) {
        if (sample(tool, how, cycles, err))
            return true;
        if (err->kind != ERROR_UNSUPPORTED || !monitor_continue(session->monitor, err))
            return false;
    }
    monitor_info(session->monitor, "This %s has no hardware counters; sampling cpu-clock instead.",
                 session->device.is_emulator ? "emulator" : "device");
    return sample(tool, how, clock, err);
}

/* The number after a label, which newer releases write with commas. Negative if there is none. */
static double logged_count(Bytes log, const char *label)
{
    size_t at = bytes_find(log, bytes_of(label));
    if (at == BYTES_NOT_FOUND)
        return -1;
    double count = 0;
    for (at += strlen(label); at < log.len && (isdigit(log.ptr[at]) || log.ptr[at] == ','); at++)
        count = log.ptr[at] == ',' ? count : count * 10 + (log.ptr[at] - '0');
    return count;
}

static void review(const Simpleperf *tool, int64_t size_limit)
{
    const Session *session = tool->session;
    double recorded = logged_count(tool->job.log, "Samples recorded: ");
    double lost = logged_count(tool->job.log, "Samples lost: ");
    if (recorded == 0 && lost == 0)
        monitor_warn(session->monitor, "there are no samples: the target was idle\n"
                                       "Use the app while it is being profiled.");
    if (lost > 0 && lost * 100 > (recorded + lost) * TOLERABLE_LOSS_PERCENT)
        monitor_warn(session->monitor,
                     "the device could not keep up and lost %s of the samples, so the busiest "
                     "moments weigh too little\nLower --frequency, or use --call-graph fp.",
                     units_format(UNIT_SHARE, lost / (recorded + lost)).text);
    if (size_limit && session->recording_bytes >= size_limit)
        monitor_warn(session->monitor,
                     "profiling ended after %s, before the device's storage ran out",
                     units_format(UNIT_NS, (double)session->elapsed_ns).text);
    if (tool->app.is_installed && tool->app.access == APP_DEBUGGABLE)
        monitor_info(session->monitor,
                     "%s is debuggable, so its Java code ran more slowly than a release build's.",
                     tool->app.name);
}

static bool record(Session *session, const void *context, Error *err)
{
    const AndroidCpuOptions *options = context;
    StringList events = options->perf.events;
    Simpleperf tool;
    int64_t free_bytes;
    if (!simpleperf_prepare(&tool, session, &options->perf, err) ||
        !session_free_space(session, &free_bytes, err))
        return false;
    /* A profile that fills the device is lost whole, so it has to end before that. */
    int64_t size_limit = free_bytes / SPACE_PER_BYTE;
    const char *how = sampling_options(session, options, size_limit);
    bool found;
    if (!(events.len ? sample(&tool, how, simpleperf_event_option(&tool, events), err)
                     : sample_best_event(&tool, how, options->off_cpu, err)) ||
        !session_collect(session, options->output, &found, err))
        return false;
    if (found)
        review(&tool, size_limit);
    return found || error_set(err, ERROR_IO, "simpleperf wrote no profile: %.*s",
                              BYTES_ARG(job_last_words(&tool.job)));
}

bool android_record_cpu(Arena *arena, const AndroidCpuOptions *options, Monitor *monitor,
                        AndroidResult *result, Error *err)
{
    return session_run(arena, options->perf.target.serial, monitor, record, options, result, err);
}
