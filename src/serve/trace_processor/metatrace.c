#include "serve/trace_processor/metatrace.h"

#include "base/guard.h"
#include "codec/perfetto/packet_fields.h"
#include "codec/proto_writer.h"

enum { MOST_BYTES = 256 * 1024 * 1024, WRITER_ID = 1, TRACK_ID = 1 };
enum { TRACE_PACKETS = 1 };
enum { DESCRIPTOR_UUID = 1, DESCRIPTOR_NAME = 2 };
enum { EVENT_ANNOTATIONS = 4, EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23 };
enum { ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };
typedef enum { SLICE_BEGIN = 1, SLICE_END = 2 } EventType;

void metatrace_stop(Metatrace *metatrace)
{
    arena_free(metatrace->arena);
    *metatrace = (Metatrace){0};
}

void metatrace_start(Metatrace *metatrace)
{
    metatrace_stop(metatrace);
    metatrace->arena = arena_new(NULL);
    if (!metatrace->arena)
        guard_escape("out of memory");
    Out *out = out_to_memory(metatrace->arena);
    size_t packet = proto_begin(out, TRACE_PACKETS);
    proto_put_int(out, PACKET_SEQUENCE_ID, WRITER_ID);
    size_t track = proto_begin(out, PACKET_TRACK_DESCRIPTOR);
    proto_put_int(out, DESCRIPTOR_UUID, TRACK_ID);
    proto_put_text(out, DESCRIPTOR_NAME, "Queries");
    proto_end(out, track);
    proto_end(out, packet);
    metatrace->packets = out;
}

static void add_event(Out *out, int64_t ts, EventType type, Bytes sql)
{
    size_t packet = proto_begin(out, TRACE_PACKETS);
    proto_put_int(out, PACKET_TIMESTAMP, ts);
    proto_put_int(out, PACKET_SEQUENCE_ID, WRITER_ID);
    size_t event = proto_begin(out, PACKET_TRACK_EVENT);
    proto_put_int(out, EVENT_TYPE, type);
    proto_put_int(out, EVENT_TRACK, TRACK_ID);
    if (type == SLICE_BEGIN) {
        proto_put_text(out, EVENT_NAME, "EXECUTE_QUERY");
        size_t annotation = proto_begin(out, EVENT_ANNOTATIONS);
        proto_put_text(out, ANNOTATION_NAME, "query");
        proto_put_bytes(out, ANNOTATION_TEXT, sql);
        proto_end(out, annotation);
    }
    proto_end(out, event);
    proto_end(out, packet);
}

void metatrace_add_query(Metatrace *metatrace, int64_t start, int64_t end, Bytes sql)
{
    if (!metatrace->packets || metatrace->packets->len >= MOST_BYTES)
        return;
    add_event(metatrace->packets, start, SLICE_BEGIN, sql);
    add_event(metatrace->packets, end, SLICE_END, sql);
}
