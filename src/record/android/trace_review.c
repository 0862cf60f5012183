#include "record/android/trace_review.h"

#include "base/file.h"
#include "base/path.h"
#include "codec/perfetto/packet_fields.h"
#include "codec/perfetto/profile_fields.h"
#include "codec/proto.h"

static const struct {
    uint32_t flag; /* A field of a process's dump. */
    const char *meaning;
} heap_failures[] = {
    {DUMP_REJECTED, "another session is already profiling this heap\nEnd that one first."},
    {DUMP_OVERRAN, "the app allocated faster than heapprofd could read, which ended the profile\n"
                   "Sample less often, with a larger --interval."},
    {DUMP_CORRUPTED, "heapprofd's shared buffer was corrupted, which ended the profile"},
    {DUMP_HIT_GUARDRAIL, "heapprofd reached its memory or CPU limit, which ended the profile"},
    {DUMP_CLIENT_ERROR,
     "heapprofd's client inside the app failed\nLook for it in `adb logcat -s perfetto`."},
};

typedef struct {
    bool has_dump, has_samples, has_graph;
    bool is_compressed, heap_is_cut;
    bool failures[COUNT_OF(heap_failures)];
} Findings;

static void read_profile(Bytes profile, Findings *found)
{
    found->heap_is_cut = proto_find(profile, PROFILE_CONTINUED).value;
    ProtoReader reader = proto_reader(profile);
    for (ProtoField dump; proto_next(&reader, &dump);) {
        if (dump.number != PROFILE_DUMPS)
            continue;
        found->has_dump = true;
        found->has_samples |= proto_find(dump.bytes, DUMP_SAMPLES).number != 0;
        for (size_t i = 0; i < COUNT_OF(heap_failures); i++)
            found->failures[i] |= proto_find(dump.bytes, heap_failures[i].flag).value != 0;
    }
}

static void read_packet(Bytes packet, Findings *found)
{
    ProtoReader reader = proto_reader(packet);
    for (ProtoField field; proto_next(&reader, &field);) {
        if (field.number == PACKET_PROFILE) {
            read_profile(field.bytes, found);
        } else if (field.number == PACKET_HEAP_GRAPH) {
            found->has_graph = true;
            found->heap_is_cut = proto_find(field.bytes, GRAPH_CONTINUED).value;
        } else if (field.number == PACKET_DEFLATED || field.number == PACKET_ZSTD) {
            found->is_compressed = true;
        }
    }
}

static void explain_no_heap(const Session *session, const App *app, const char *what)
{
    const char *cause = "the process ended, or may not be profiled\n"
                        "Look for the reason in `adb logcat -s perfetto`.";
    Error refusal;
    if (app && !app->pids.len) {
        cause = "the app was not running\nStart it, or add --launch.";
    } else if (app && app->access >= APP_CLOSED && !session->device.is_debug) {
        app_fail_closed(app, &session->device, &refusal);
        cause = refusal.message;
    }
    monitor_warn(session->monitor, "the trace has no %s: %s", what, cause);
}

static void review(const Session *session, const Config *config, const App *app,
                   const Findings *found)
{
    Monitor *monitor = session->monitor;
    bool has_failed = false;
    for (size_t i = 0; i < COUNT_OF(heap_failures); i++) {
        has_failed |= found->failures[i];
        if (found->failures[i])
            monitor_warn(monitor, "%s", heap_failures[i].meaning);
    }
    if (found->heap_is_cut)
        monitor_warn(monitor, "the last heap dump is cut short\nRecord with a larger --buffer.");
    if (found->has_dump && !found->has_samples && !has_failed)
        monitor_warn(monitor, "the heap profile is empty: the process was idle, and only what it "
                              "allocates while being profiled is seen\n"
                              "Use the app meanwhile, or add --launch.");
    if (!found->has_dump && config_find_source(config, SOURCE_NATIVE_HEAP) &&
        session->device.api >= API_ANDROID_10)
        explain_no_heap(session, app, "heap profile");
    if (!found->has_graph && config_find_source(config, SOURCE_JAVA_HEAP) &&
        session->device.api >= API_ANDROID_11)
        explain_no_heap(session, app, "Java heap graph");
}

void trace_review(const Session *session, const Config *config, const App *app, const char *path)
{
    bool has_heaps = config_find_source(config, SOURCE_NATIVE_HEAP) ||
                     config_find_source(config, SOURCE_JAVA_HEAP);
    if (!has_heaps || !file_is_regular(path))
        return;
    Arena *scratch = arena_new(session->arena);
    Bytes trace;
    Error ignored;
    if (file_map(scratch, path, &trace, &ignored)) {
        Findings found = {0};
        ProtoReader reader = proto_reader(trace);
        for (ProtoField packet; proto_next(&reader, &packet);)
            read_packet(packet.bytes, &found);
        if (!found.is_compressed)
            review(session, config, app, &found);
    }
    arena_free(scratch);
}
