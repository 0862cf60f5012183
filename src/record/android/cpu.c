#include <inttypes.h>

#include "record/android/simpleperf.h"

enum { DEFAULT_FREQUENCY = 1000 };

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

static const char *sampling_options(const Session *session, const AndroidCpuOptions *options)
{
    uint64_t frequency = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
    return arena_printf(session->arena, "record -%c %" PRIu64 "%s%s", options->period ? 'c' : 'f',
                        options->period ? options->period : frequency,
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

static bool record(Session *session, const void *context, Error *err)
{
    const AndroidCpuOptions *options = context;
    StringList events = options->perf.events;
    Simpleperf tool;
    if (!simpleperf_prepare(&tool, session, &options->perf, err))
        return false;
    const char *how = sampling_options(session, options);
    bool found;
    if (!(events.len ? sample(&tool, how, simpleperf_event_option(&tool, events), err)
                     : sample_best_event(&tool, how, options->off_cpu, err)) ||
        !session_collect(session, options->output, &found, err))
        return false;
    if (bytes_contains(tool.job.log, "Samples recorded: 0"))
        monitor_warn(session->monitor, "there are no samples: the target was idle\n"
                                       "Use the app while it is being profiled.");
    return found || error_set(err, ERROR_IO, "simpleperf wrote no profile: %.*s",
                              BYTES_ARG(job_last_words(&tool.job)));
}

bool android_record_cpu(Arena *arena, const AndroidCpuOptions *options, Monitor *monitor,
                        AndroidResult *result, Error *err)
{
    return session_run(arena, options->perf.target.serial, monitor, record, options, result, err);
}
