/* The data source android.input.inputevent: each touch and key, and the windows that got it. */
#include "import/arg_writer.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

/* The packet is shared with Winscope's data sources, which are not read. */
enum { WINSCOPE_INPUT_EVENT = 5 };
enum { EVENT_TIME = 2 };

static const Stat stat_winscope = {"winscope_packets_skipped", SEVERITY_INFO,
                                   "packets for Winscope, which Sonde does not read"};

static const NamedField axis_fields[] = {{1, "axis"}, {2, "value", FORM_REAL}, {0}};
static const NamedField pointer_fields[] = {
    {1, "axis_value", FORM_MESSAGE, true, axis_fields}, {2, "pointer_id"}, {3, "tool_type"}, {0}};
static const NamedField motion_fields[] = {
    {1, "event_id", FORM_UINT},
    {EVENT_TIME, "event_time_nanos"},
    {3, "source", FORM_UINT},
    {4, "action"},
    {5, "device_id"},
    {6, "display_id", FORM_ZIGZAG},
    {7, "classification"},
    {8, "flags", FORM_UINT},
    {9, "pointer", FORM_MESSAGE, true, pointer_fields},
    {16, "original_event_id", FORM_UINT, true},
    {17, "down_time_nanos"},
    {18, "cursor_position_x", FORM_REAL},
    {19, "cursor_position_y", FORM_REAL},
    {20, "action_button"},
    {21, "button_state", FORM_UINT},
    {22, "meta_state", FORM_UINT},
    {23, "policy_flags", FORM_UINT},
    {24, "precision_x", FORM_REAL},
    {25, "precision_y", FORM_REAL},
    {0},
};
static const NamedField key_fields[] = {
    {1, "event_id", FORM_UINT},
    {EVENT_TIME, "event_time_nanos"},
    {3, "down_time_nanos"},
    {4, "source", FORM_UINT},
    {5, "action"},
    {6, "device_id"},
    {7, "display_id", FORM_ZIGZAG},
    {8, "key_code"},
    {9, "scan_code", FORM_UINT},
    {10, "meta_state", FORM_UINT},
    {11, "repeat_count"},
    {12, "flags", FORM_UINT},
    {13, "policy_flags", FORM_UINT},
    {0},
};
static const NamedField dispatched_fields[] = {
    {1, "pointer_id"},
    {2, "x_in_display", FORM_REAL},
    {3, "y_in_display", FORM_REAL},
    {4, "axis_value_in_window", FORM_MESSAGE, true, axis_fields},
    {0},
};
static const NamedField dispatch_fields[] = {
    {1, "event_id", FORM_UINT},
    {2, "vsync_id"},
    {3, "window_id"},
    {4, "dispatched_pointer", FORM_MESSAGE, true, dispatched_fields},
    {5, "resolved_flags", FORM_UINT},
    {0},
};

/* Each has two fields from 1 on: the whole event, and one without its private details. */
static const struct {
    const char *kind;
    const NamedField *fields;
    uint32_t down_time;
} kinds[] = {{"motion", motion_fields, 17}, {"key", key_fields, 3}, {"dispatch", dispatch_fields}};

typedef struct {
    Clocks *clocks;
    ArgWriter args;
} Inputs;

static void *start(TraceContext *trace)
{
    Inputs *inputs = ARENA_NEW(trace->arena, Inputs);
    *inputs = (Inputs){.clocks = trace->clocks, .args = arg_writer_new(trace->arena, trace->model)};
    return inputs;
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    (void)field;
    const Inputs *inputs = state;
    ProtoReader reader = proto_reader(proto_find(contents, WINSCOPE_INPUT_EVENT).bytes);
    ProtoField event;
    if (proto_next(&reader, &event) && (event.number - 1) / 2 < COUNT_OF(kinds))
        packet_queue(packet, packet->ts, (event.number - 1) / 2, event.bytes);
    else
        stats_add(inputs->args.model, &stat_winscope, 1);
}

static void add_time(Inputs *inputs, const char *key, ProtoField monotonic)
{
    int64_t ts;
    if (monotonic.number &&
        clocks_convert(inputs->clocks, TRACE_CLOCK_MONOTONIC, (int64_t)monotonic.value, &ts))
        arg_writer_int(&inputs->args, key, ts);
}

static void replay(void *state, const Queued *queued)
{
    Inputs *inputs = state;
    uint32_t down_time = kinds[queued->tag].down_time;
    arg_writer_fields(&inputs->args, NULL, kinds[queued->tag].fields, queued->payload);
    if (down_time) {
        add_time(inputs, "kernel_time", proto_find(queued->payload, EVENT_TIME));
        add_time(inputs, "down_time", proto_find(queued->payload, down_time));
    }
    arg_writer_list(&inputs->args, kinds[queued->tag].kind, queued->ts, NO_ROW);
}

const PacketModule input_module = {
    .fields = {PACKET_WINSCOPE}, .start = start, .read = read_field, .replay = replay};
