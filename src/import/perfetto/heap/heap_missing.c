/* Android's heap profilers write nothing at all for an app that is absent or closed to them.
 * The trace's config, processes and packages often tell which it was. */
#include "codec/perfetto/config_fields.h"
#include "import/message.h"
#include "import/perfetto/heap/heap_packets.h"
#include "model/notes.h"
#include "model/schema_heap.h"
#include "model/stats.h"

enum { MAX_TARGETS_EXPLAINED = 5 };

typedef struct {
    uint32_t config_field, cmdline_field;
    bool is_native;
    const char *what;
} Profiler;

static const Profiler profilers[] = {
    {SOURCE_CONFIG_HEAPPROFD, HEAPPROFD_CONFIG_PROCESSES, true, "the heap profile is empty"},
    {SOURCE_CONFIG_JAVA_HPROF, JAVA_HPROF_CONFIG_PROCESSES, false, "the Java heap was not dumped"},
};

typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } Answer;

static Answer was_running(const Model *model, Bytes target)
{
    /* One name, such as the recorder's own, is no list of what ran. */
    size_t named = 0;
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        Bytes name = model_text(model, process_name(model, upid));
        if (bytes_equal(bytes_basename(name), bytes_basename(target)))
            return ANSWER_YES;
        named += name.len > 0 && process_pid(model, upid) != 0;
    }
    return named > 1 && !bytes_contains(target, "*") ? ANSWER_NO : ANSWER_UNKNOWN;
}

static Answer is_profileable(const Model *model, Bytes target)
{
    Bytes fingerprint = notes_text(model, METADATA_FINGERPRINT);
    if (bytes_contains(fingerprint, ":userdebug/") || bytes_contains(fingerprint, ":eng/"))
        return ANSWER_YES;
    Bytes package = bytes_cut(&target, ':');
    for (RowId row = 0; row < package_list_row_count(model); row++) {
        if (bytes_equal(model_text(model, package_list_package_name(model, row)), package))
            return package_list_debuggable(model, row) ||
                           package_list_profileable_from_shell(model, row)
                       ? ANSWER_YES
                       : ANSWER_NO;
    }
    return ANSWER_UNKNOWN;
}

static const char *reason(const Model *model, Bytes target)
{
    Answer running = was_running(model, target), profileable = is_profileable(model, target);
    if (profileable == ANSWER_NO)
        return "is not profileable; add <profileable android:shell=\"true\"/> to its manifest";
    if (running == ANSWER_NO)
        return "was not running; check the name, and start it before or while recording";
    if (running == ANSWER_YES && profileable == ANSWER_YES)
        return "was running, but did not answer; it may have been frozen in the background, or the "
               "recording was too short";
    if (running == ANSWER_YES)
        return "was running, so it is probably not profileable";
    return profileable == ANSWER_YES ? "was probably not running"
                                     : "was either not running or not profileable";
}

static bool has_dump(const Model *model, bool is_native)
{
    for (RowId dump = 0; dump < heap_dump_row_count(model); dump++)
        if ((heap_dump_heap_name(model, dump).index != 0) == is_native)
            return true;
    return is_native && stats_total(model, "heapprofd_rejected_concurrent") > 0;
}

static void explain(Model *model, const Profiler *profiler, Bytes trace_config)
{
    Bytes source, target;
    size_t explained = 0;
    bool was_asked = false;
    for (ProtoReader all = proto_reader(trace_config);
         message_next_bytes(&all, TRACE_CONFIG_DATA_SOURCES, &source);) {
        ProtoField config =
            proto_find(proto_find(source, DATA_SOURCE_CONFIG).bytes, profiler->config_field);
        was_asked |= config.number != 0;
        for (ProtoReader names = proto_reader(config.bytes);
             explained < MAX_TARGETS_EXPLAINED &&
             message_next_bytes(&names, profiler->cmdline_field, &target);
             explained++)
            notes_warn(model, "%s: %.*s %s", profiler->what, BYTES_ARG(target),
                       reason(model, target));
    }
    if (was_asked && explained == 0)
        notes_warn(model, "%s: the process was either not running or not profileable",
                   profiler->what);
}

void heap_explain_missing(TraceContext *trace)
{
    for (size_t i = 0; i < COUNT_OF(profilers); i++)
        if (!has_dump(trace->model, profilers[i].is_native))
            explain(trace->model, &profilers[i], trace->config);
}
