/* The work that the GPU did on each of its queues, and the Vulkan calls that submitted it. */
#include <inttypes.h>

#include "import/arg_writer.h"
#include "import/perfetto/graphics/compute_args.h"
#include "import/perfetto/module.h"
#include "model/stats.h"

enum {
    EVENT_ID = 1,
    EVENT_DUR = 2,
    EVENT_OLD_QUEUE = 3,
    EVENT_OLD_STAGE = 4,
    EVENT_CONTEXT = 5,
    EVENT_EXTRA = 6,
    EVENT_OLD_DESCRIPTIONS = 7,
    EVENT_TARGET = 8,
    EVENT_PASS = 9,
    EVENT_SUBMISSION = 10,
    EVENT_GPU = 11,
    EVENT_COMMAND_BUFFER = 12,
    EVENT_QUEUE = 13,
    EVENT_STAGE = 14,
    EVENT_SUBPASSES = 15,
    EVENT_PASS_INSTANCE = 16,
    EVENT_NAME = 17,
    EVENT_WAITS_FOR = 18,
    EVENT_KERNEL = 19,
    EVENT_NAME_IID = 20,
    EVENT_LAUNCH = 21,
};

static const TrackKind queue_kind = {"gpu_render_stage", "%s", TRACK_OF_GPU,
                                     .number_key = "hw_queue_id"};
static const TrackKind vulkan_kind = {"vulkan_events", "Vulkan Events"};

static const Stat stat_bad_duration = {"gpu_render_stage_parser_errors", SEVERITY_ERROR,
                                       "GPU events whose length is impossible"};

/* The Vulkan objects that an event refers to, which the app may have named. */
static const struct {
    uint32_t field, vulkan_type;
    const char *key, *name_key;
} handles[] = {
    {EVENT_TARGET, 24, "render_target", "render_target_name"},
    {EVENT_PASS, 18, "render_pass", "render_pass_name"},
    {EVENT_COMMAND_BUFFER, 6, "command_buffer", "command_buffer_name"},
};

/* Of a queue or a stage. */
typedef struct {
    uint64_t id;
    StrId name, text;
    int64_t category;
} Description;

typedef VEC(Description) Descriptions;

/* A slice could not start until an event had ended. */
typedef struct {
    uint64_t event;
    RowId slice;
} Wait;

typedef struct {
    TraceContext *trace;
    Descriptions queues, stages; /* Old drivers list these once, and intern nothing. */
    IntMap context_pids;
    IntMap handle_names[COUNT_OF(handles)];
    IntMap listed_contexts;
    IntMap slice_of_event;
    VEC(Wait) waits;
    ArgWriter args;
    Out *text;
} RenderStages;

static void *start(TraceContext *trace)
{
    RenderStages *gpu = ARENA_NEW(trace->arena, RenderStages);
    *gpu = (RenderStages){.trace = trace,
                          .args = arg_writer_new(trace->arena, trace->model),
                          .text = out_to_memory(trace->arena)};
    return gpu;
}

static StrId text_of(const RenderStages *gpu, const Message *message, uint32_t field)
{
    return message_has(message, field)
               ? model_intern(gpu->trace->model, message_bytes(message, field))
               : NO_STR;
}

static StrId take_text(RenderStages *gpu)
{
    StrId text = gpu->text->len ? model_intern(gpu->trace->model, out_contents(gpu->text)) : NO_STR;
    gpu->text->len = 0;
    return text;
}

static void list_descriptions(RenderStages *gpu, Descriptions *list, Bytes bytes, uint32_t field)
{
    enum { NAME = 1, TEXT = 2 };
    if (list->len > 0)
        return;
    Message entry;
    for (ProtoReader all = proto_reader(bytes); message_next(&all, field, &entry);) {
        Description description = {.id = list->len,
                                   .name = text_of(gpu, &entry, NAME),
                                   .text = text_of(gpu, &entry, TEXT)};
        VEC_PUSH(gpu->trace->arena, list, description);
    }
}

static void read_field(void *state, const Packet *packet, uint32_t field, Bytes contents)
{
    enum { CONTEXT = 1, QUEUES = 2, STAGES = 3 };
    enum { CONTEXT_ID = 1, CONTEXT_PID = 2 };
    RenderStages *gpu = state;
    if (field == PACKET_RENDER_STAGE) {
        Bytes lists = proto_find(contents, EVENT_OLD_DESCRIPTIONS).bytes;
        list_descriptions(gpu, &gpu->queues, lists, QUEUES);
        list_descriptions(gpu, &gpu->stages, lists, STAGES);
        Message context;
        for (ProtoReader all = proto_reader(lists); message_next(&all, CONTEXT, &context);)
            intmap_put(gpu->trace->arena, &gpu->context_pids, message_uint(&context, CONTEXT_ID),
                       message_u32(&context, CONTEXT_PID));
    }
    packet_queue(packet, packet->ts, field, contents);
}

static Description describe(const RenderStages *gpu, const Queued *queued, const Message *event,
                            bool is_queue)
{
    enum { NAME = 2, TEXT = 3, CATEGORY = 4 };
    uint32_t field = is_queue ? EVENT_QUEUE : EVENT_STAGE;
    if (!message_has(event, field)) {
        const Descriptions *list = is_queue ? &gpu->queues : &gpu->stages;
        uint32_t id = message_u32(event, is_queue ? EVENT_OLD_QUEUE : EVENT_OLD_STAGE);
        return id < list->len ? list->items[id] : (Description){.id = id};
    }
    uint64_t id = message_uint(event, field);
    const Interned *interned = sequence_find(queued->sequence, INTERNED_RENDER_STAGES, id);
    Message entry;
    message_read(&entry, interned ? interned->message : (Bytes){0});
    return (Description){.id = id,
                         .name = text_of(gpu, &entry, NAME),
                         .text = text_of(gpu, &entry, TEXT),
                         .category = message_int(&entry, CATEGORY)};
}

static void list_context(RenderStages *gpu, const Sequence *sequence, uint64_t context)
{
    static const Words apis = {.names = "UNDEFINED OPEN_GL VULKAN OPEN_CL CUDA HIP"};
    static const NamedField fields[] = {
        {ENTRY_IID, "context_id"}, {2, "pid"}, {3, "api", FORM_WORD, .words = &apis}, {0}};
    const Interned *interned = sequence_find(sequence, INTERNED_GRAPHICS_CONTEXTS, context);
    if (!interned || intmap_find(&gpu->listed_contexts, context))
        return;
    intmap_put(gpu->trace->arena, &gpu->listed_contexts, context, 1);
    arg_writer_fields(&gpu->args, NULL, fields, interned->message);
    arg_writer_list(&gpu->args, "gpu_context", CELL_NULL, NO_ROW);
}

static void add_context(RenderStages *gpu, const Sequence *sequence, uint64_t context)
{
    enum { PID = 2 };
    const Interned *interned = sequence_find(sequence, INTERNED_GRAPHICS_CONTEXTS, context);
    uint64_t pid = interned ? proto_find(interned->message, PID).value
                            : intmap_get(&gpu->context_pids, context, 0);
    arg_writer_int(&gpu->args, "context_id", (int64_t)context);
    if (pid)
        arg_writer_int(&gpu->args, "upid",
                       threads_get_process(gpu->trace->trackers->threads, (uint32_t)pid));
}

static void add_details(RenderStages *gpu, Bytes bytes, const Message *event)
{
    enum { KEY = 1, VALUE = 2 };
    Message extra;
    for (ProtoReader all = proto_reader(bytes); message_next(&all, EVENT_EXTRA, &extra);) {
        Arg arg = arg_text(text_of(gpu, &extra, KEY), text_of(gpu, &extra, VALUE));
        arg.type = arg.text.index ? ARG_TEXT : ARG_NULL;
        if (arg.key.index)
            VEC_PUSH(gpu->trace->arena, &gpu->args.list, arg);
    }
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        uint64_t handle = message_uint(event, handles[i].field);
        arg_writer_int(&gpu->args, handles[i].key, (int64_t)handle);
        arg_writer_text(&gpu->args, handles[i].name_key,
                        (StrId){(uint32_t)intmap_get(&gpu->handle_names[i], handle, 0)});
    }
    uint64_t mask, first = 0;
    for (MessageInts masks = message_ints(bytes, EVENT_SUBPASSES); message_next_int(&masks, &mask);
         first += 64)
        for (; mask; mask &= mask - 1)
            out_printf(gpu->text, "%s%" PRIu64, gpu->text->len ? "," : "",
                       first + (uint64_t)__builtin_ctzll(mask));
    arg_writer_text(&gpu->args, "render_subpasses", take_text(gpu));
    if (message_has(event, EVENT_PASS_INSTANCE))
        out_printf(gpu->text, "rp:#%" PRIu64, message_uint(event, EVENT_PASS_INSTANCE));
    arg_writer_text(&gpu->args, "correlation_id", take_text(gpu));
    arg_writer_int(&gpu->args, "submission_id", message_u32(event, EVENT_SUBMISSION));
}

/* Takes the args that have been added. Gives the slice, or NO_ROW. */
static RowId add_slice(RenderStages *gpu, TrackKey key, StrId name, int64_t ts, int64_t dur)
{
    Trackers *trackers = gpu->trace->trackers;
    int64_t end;
    if (dur < 0 || __builtin_add_overflow(ts, dur, &end)) {
        stats_add(gpu->trace->model, &stat_bad_duration, 1);
        return NO_ROW;
    }
    SliceEvent slice =
        arg_writer_slice(&gpu->args, ts, tracks_lane_for(trackers->tracks, key, ts, dur), name);
    return slices_complete(trackers->slices, &slice, dur);
}

static void note_waits(RenderStages *gpu, Bytes event, uint64_t id, RowId slice)
{
    intmap_put(gpu->trace->arena, &gpu->slice_of_event, id, slice);
    for (MessageInts ids = message_ints(event, EVENT_WAITS_FOR); message_next_int(&ids, &id);)
        VEC_PUSH(gpu->trace->arena, &gpu->waits, (Wait){.event = id, .slice = slice});
}

static void replay_stage(RenderStages *gpu, const Queued *queued)
{
    Model *model = gpu->trace->model;
    Message event;
    message_read(&event, queued->payload);
    if (message_has(&event, EVENT_CONTEXT))
        list_context(gpu, queued->sequence, message_uint(&event, EVENT_CONTEXT));
    if (!message_has(&event, EVENT_ID)) /* It only lists descriptions. */
        return;
    Description queue = describe(gpu, queued, &event, true);
    Description stage = describe(gpu, queued, &event, false);
    if (!queue.name.index) {
        out_printf(gpu->text, "Unknown GPU Queue %" PRIu64, queue.id);
        queue.name = take_text(gpu);
    }
    StrId name = message_has(&event, EVENT_NAME_IID)
                     ? sequence_text(queued->sequence, model, INTERNED_EVENT_NAMES,
                                     message_uint(&event, EVENT_NAME_IID))
                     : text_of(gpu, &event, EVENT_NAME);
    if (!name.index && !stage.name.index) {
        out_printf(gpu->text, "render stage(%" PRIu64 ")", stage.id);
        name = take_text(gpu);
    }

    if (message_has(&event, EVENT_KERNEL))
        compute_args_add_kernel(&gpu->args, queued->sequence, message_uint(&event, EVENT_KERNEL));
    compute_args_add_launch(&gpu->args, queued->sequence, message_bytes(&event, EVENT_LAUNCH));
    add_details(gpu, queued->payload, &event);
    add_context(gpu, queued->sequence, message_uint(&event, EVENT_CONTEXT));
    arg_writer_text(&gpu->args, "description", stage.text);
    arg_writer_int(&gpu->args, "render_stage_category", stage.category);
    arg_writer_int(&gpu->args, "hw_queue_id", (int64_t)queue.id);
    TrackKey key = {.kind = &queue_kind,
                    .owner = message_u32(&event, EVENT_GPU),
                    .label = queue.name,
                    .number = (int64_t)queue.id};
    RowId slice = add_slice(gpu, key, name.index ? name : stage.name, queued->ts,
                            message_int(&event, EVENT_DUR));
    if (slice == NO_ROW)
        return;
    note_waits(gpu, queued->payload, message_uint(&event, EVENT_ID), slice);
    if (queue.text.index) {
        Arg text = arg_text(model_intern(model, BYTES("description")), queue.text);
        track_set_source_arg_set_id(model, slice_track_id(model, slice),
                                    args_store(model, &text, 1));
    }
}

static void name_object(RenderStages *gpu, Bytes bytes)
{
    enum { TYPE = 3, OBJECT = 4, NAME = 5 };
    Message naming;
    message_read(&naming, bytes);
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        if (handles[i].vulkan_type == message_u32(&naming, TYPE))
            intmap_put(gpu->trace->arena, &gpu->handle_names[i], message_uint(&naming, OBJECT),
                       text_of(gpu, &naming, NAME).index);
}

static void add_submission(RenderStages *gpu, int64_t ts, Bytes bytes)
{
    enum { DUR = 1, PID = 2, TID = 3, COMMAND_BUFFERS = 5, SUBMISSION = 6 };
    Message call;
    message_read(&call, bytes);
    arg_writer_int(&gpu->args, "pid", message_u32(&call, PID));
    arg_writer_int(&gpu->args, "tid", message_u32(&call, TID));
    arg_writer_int(&gpu->args, "submission_id", message_u32(&call, SUBMISSION));
    MessageInts buffers = message_ints(bytes, COMMAND_BUFFERS);
    Model *model = gpu->trace->model;
    uint64_t buffer;
    for (size_t i = 0; message_next_int(&buffers, &buffer); i++) {
        if (i == 0)
            arg_writer_int(&gpu->args, "command_buffer", (int64_t)buffer);
        out_printf(gpu->text, "command_buffers[%zu]", i);
        Arg arg = arg_int(take_text(gpu), (int64_t)buffer);
        arg.flat_key = model_intern(model, BYTES("command_buffers"));
        VEC_PUSH(gpu->trace->arena, &gpu->args.list, arg);
    }
    add_slice(gpu, (TrackKey){.kind = &vulkan_kind}, model_intern(model, BYTES("vkQueueSubmit")),
              ts, message_int(&call, DUR));
}

static void replay(void *state, const Queued *queued)
{
    enum { VULKAN_NAMING = 1, VULKAN_SUBMISSION = 2 };
    RenderStages *gpu = state;
    gpu->args.list.len = 0;
    if (queued->tag == PACKET_RENDER_STAGE) {
        replay_stage(gpu, queued);
        return;
    }
    name_object(gpu, proto_find(queued->payload, VULKAN_NAMING).bytes);
    ProtoField submission = proto_find(queued->payload, VULKAN_SUBMISSION);
    if (submission.number)
        add_submission(gpu, queued->ts, submission.bytes);
}

static RowId slice_of_event(const RenderStages *gpu, uint64_t event)
{
    return (RowId)intmap_get(&gpu->slice_of_event, event, NO_ROW);
}

/* A track event may list the stages that it submitted, and those that it waited for. */
static void link_to_calls(const RenderStages *gpu)
{
    Model *model = gpu->trace->model;
    Slices *slices = gpu->trace->trackers->slices;
    StrId submitted = model_find(model, "gpu_correlation.render_stage_submission_event_ids");
    StrId awaited = model_find(model, "gpu_correlation.render_stage_wait_event_ids");
    for (RowId call = 0; (submitted.index || awaited.index) && call < slice_row_count(model);
         call++) {
        Arg arg;
        for (ArgReader args = args_read(model, slices_args_of(slices, call));
             args_next(&args, &arg);)
            if (str_same(arg.flat_key, submitted))
                flows_link(model, call, slice_of_event(gpu, (uint64_t)arg.integer));
            else if (str_same(arg.flat_key, awaited))
                flows_link(model, slice_of_event(gpu, (uint64_t)arg.integer), call);
    }
}

static void link_stages(void *state)
{
    const RenderStages *gpu = state;
    for (size_t i = 0; i < gpu->waits.len; i++)
        flows_link(gpu->trace->model, slice_of_event(gpu, gpu->waits.items[i].event),
                   gpu->waits.items[i].slice);
    if (gpu->slice_of_event.len)
        link_to_calls(gpu);
}

const PacketModule render_stage_module = {
    .fields = {PACKET_RENDER_STAGE, PACKET_VULKAN_CALL},
    .start = start,
    .read = read_field,
    .replay = replay,
    .finish = link_stages,
};
