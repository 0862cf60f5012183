#include "import/perfetto/track_event/track_descriptors.h"

#include "codec/perfetto/track_fields.h"
#include "import/message.h"
#include "model/stats.h"

enum { MAX_ANCESTORS = 100 };

static const Stat stat_conflict = {"track_descriptor_conflicting_reservation", SEVERITY_ERROR,
                                   "tracks that are described again as something else"};
static const Stat stat_loop = {"track_event_track_hierarchy_loop", SEVERITY_ERROR,
                               "tracks whose parents form a loop or nest more than 100 deep"};

/* By scope. */
static const TrackKind slice_kinds[] = {
    {"global_track_event", "%s", TRACK_GLOBAL, .number_key = "track_uuid"},
    {"thread_track_event", "%s", TRACK_OF_THREAD, .number_key = "track_uuid"},
    {"process_track_event", "%s", TRACK_OF_PROCESS, .number_key = "track_uuid"},
};
static const TrackKind merged_kinds[] = {
    {"global_merged_track_event", "%s", TRACK_GLOBAL, false, "merge_key_value",
     "parent_track_uuid"},
    {"thread_merged_track_event", "%s", TRACK_OF_THREAD, false, "merge_key_value",
     "parent_track_uuid"},
    {"process_merged_track_event", "%s", TRACK_OF_PROCESS, false, "merge_key_value",
     "parent_track_uuid"},
};
static const TrackKind counter_kinds[] = {
    {"global_counter_track_event", "%s", TRACK_GLOBAL, true, .number_key = "track_uuid"},
    {"thread_counter_track_event", "%s", TRACK_OF_THREAD, true, .number_key = "track_uuid"},
    {"process_counter_track_event", "%s", TRACK_OF_PROCESS, true, .number_key = "track_uuid"},
};

struct TrackDescriptors {
    TraceContext *trace;
    IntMap by_uuid;
    IntMap claimed; /* The threads and processes that have a track, by scope and row. */
};

TrackDescriptors *track_descriptors_new(TraceContext *trace)
{
    TrackDescriptors *all = ARENA_NEW(trace->arena, TrackDescriptors);
    all->trace = trace;
    return all;
}

TrackDescriptor *track_descriptors_get(TrackDescriptors *all, uint64_t uuid)
{
    TrackDescriptor *descriptor = (TrackDescriptor *)(uintptr_t)intmap_get(&all->by_uuid, uuid, 0);
    if (LIKELY(descriptor))
        return descriptor;
    descriptor = ARENA_NEW(all->trace->arena, TrackDescriptor);
    descriptor->uuid = uuid;
    if (uuid == 0)
        descriptor->name = model_intern(all->trace->model, BYTES("Default Track"));
    intmap_put(all->trace->arena, &all->by_uuid, uuid, (uintptr_t)descriptor);
    return descriptor;
}

static StrId text_of(Model *model, const Message *message, uint32_t field)
{
    return message_has(message, field) ? model_intern(model, message_bytes(message, field))
                                       : NO_STR;
}

static void read_counter(Model *model, TrackDescriptor *descriptor, Bytes bytes)
{
    enum { TYPE = 1, UNIT = 3, MULTIPLIER = 4, IS_INCREMENTAL = 5, UNIT_NAME = 6 };
    enum { THREAD_TIME = 1, THREAD_INSTRUCTIONS = 2 };
    static const char *const units[] = {NULL, "ns", "count", "bytes"};
    Message counter;
    message_read(&counter, bytes);
    uint64_t type = message_uint(&counter, TYPE);
    bool is_built_in = type == THREAD_TIME || type == THREAD_INSTRUCTIONS;
    if (is_built_in && !descriptor->name.index)
        descriptor->name = model_intern_cstring(
            model, type == THREAD_TIME ? "thread_time" : "thread_instruction_count");
    /* The two built-in types have the numbers of their units. */
    descriptor->unit = message_name(model, is_built_in ? type : message_uint(&counter, UNIT), units,
                                    COUNT_OF(units));
    if (!descriptor->unit.index)
        descriptor->unit = text_of(model, &counter, UNIT_NAME);
    descriptor->is_counter = true;
    descriptor->is_incremental = message_uint(&counter, IS_INCREMENTAL);
    descriptor->is_thread_time = bytes_is(model_text(model, descriptor->name), "thread_time");
    descriptor->multiplier = message_int(&counter, MULTIPLIER);
}

static TrackDescriptor parse(TrackDescriptors *all, const Message *message)
{
    enum { IS_SANDBOXED = 3 };
    enum { MERGE_NEVER = 2, MERGE_BY_KEY = 3 };
    Model *model = all->trace->model;
    uint64_t parent = message_uint(message, TRACK_PARENT),
             merging = message_uint(message, TRACK_MERGING);
    uint32_t name_field = message_has(message, TRACK_NAME)          ? TRACK_NAME
                          : message_has(message, TRACK_STATIC_NAME) ? TRACK_STATIC_NAME
                                                                    : TRACK_ATRACE_NAME;
    TrackDescriptor descriptor = {
        .uuid = message_uint(message, TRACK_UUID),
        .parent = parent ? track_descriptors_get(all, parent) : NULL,
        .name = text_of(model, message, name_field),
        .description = text_of(model, message, TRACK_DESCRIPTION),
        .is_described = true,
        .has_tid = message_has(message, TRACK_THREAD),
        .has_pid = message_has(message, TRACK_THREAD) || message_has(message, TRACK_PROCESS),
        .is_apart = message_uint(message, TRACK_IS_APART),
        .never_merges = merging == MERGE_NEVER,
    };
    if (merging == MERGE_BY_KEY && message_has(message, TRACK_MERGE_KEY))
        descriptor.merge_key = text_of(model, message, TRACK_MERGE_KEY);
    else if (merging == MERGE_BY_KEY)
        descriptor.merge_key = model_intern_cstring(
            model, arena_printf(all->trace->arena, "sibling_merge_key_int:%llu",
                                (unsigned long long)message_uint(message, TRACK_MERGE_NUMBER)));
    Bytes task = message_bytes(message, descriptor.has_tid ? TRACK_THREAD : TRACK_PROCESS);
    descriptor.pid = (uint32_t)proto_find(task, TASK_PID).value;
    descriptor.tid = descriptor.has_tid ? (int64_t)proto_find(task, TASK_TID).value : 0;
    if (proto_find(message_bytes(message, TRACK_CHROME_THREAD), IS_SANDBOXED).value)
        descriptor.tid = sandboxed_tid(descriptor.pid, descriptor.tid);
    if (message_has(message, TRACK_COUNTER) && !descriptor.has_pid)
        read_counter(model, &descriptor, message_bytes(message, TRACK_COUNTER));
    return descriptor;
}

TrackDescriptor *track_descriptors_read(TrackDescriptors *all, Bytes message, uint32_t writer_pid)
{
    Message fields;
    message_read(&fields, message);
    TrackDescriptor fresh = parse(all, &fields);
    fresh.writer_pid = writer_pid;
    TrackDescriptor *known = track_descriptors_get(all, fresh.uuid);
    if (!known->is_described) {
        *known = fresh;
    } else if (known->parent != fresh.parent || known->pid != fresh.pid ||
               known->tid != fresh.tid || known->is_counter != fresh.is_counter) {
        stats_add(all->trace->model, &stat_conflict, 1);
        return NULL;
    } else if (fresh.name.index && (!known->name.index || known->never_merges)) {
        known->name = fresh.name;
    }
    return known;
}

TaskIds track_descriptors_outer_ids(const Threads *threads, TaskIds ids)
{
    uint32_t pid = ids.writer_pid;
    if (!pid || threads_outer_id(threads, pid, (uint32_t)ids.pid) != pid)
        return ids;
    uint32_t tid = threads_outer_id(threads, pid, (uint32_t)ids.tid);
    /* A thread that was never listed must not pass for whichever has its number outside. */
    return (TaskIds){.pid = pid, .tid = tid || !ids.tid ? tid : sandboxed_tid(pid, ids.tid)};
}

/* A second uuid for one id means that the id was reused. */
static bool claim(TrackDescriptors *all, TrackScope scope, uint32_t owner)
{
    bool is_first;
    intmap_slot(all->trace->arena, &all->claimed, intmap_pair(scope, owner), &is_first);
    return is_first;
}

static void resolve_one(TrackDescriptors *all, TrackDescriptor *descriptor)
{
    Threads *threads = all->trace->trackers->threads;
    TaskIds ids =
        track_descriptors_outer_ids(threads, (TaskIds){.pid = descriptor->pid,
                                                       .tid = descriptor->tid,
                                                       .writer_pid = descriptor->writer_pid});
    descriptor->is_resolved = true;
    if (descriptor->has_tid) {
        descriptor->scope = TRACK_OF_THREAD;
        if (!claim(all, TRACK_OF_THREAD, threads_get_in(threads, ids.tid, ids.pid)))
            threads_start(threads, CELL_NULL, ids.tid, NO_ROW);
        descriptor->owner = threads_get_in(threads, ids.tid, ids.pid);
    } else if (descriptor->has_pid) {
        descriptor->scope = TRACK_OF_PROCESS;
        descriptor->owner = threads_get_process(threads, ids.pid);
        if (!claim(all, TRACK_OF_PROCESS, descriptor->owner))
            descriptor->owner = threads_start_process(threads, CELL_NULL, ids.pid, NO_ROW);
    } else if (descriptor->parent) {
        descriptor->scope = descriptor->parent->scope;
        descriptor->owner = descriptor->parent->owner;
    }
}

/* Lists the track and its ancestors, innermost first. Zero if there are too many. */
static size_t list_ancestors(TrackDescriptor *descriptor, TrackDescriptor **chain)
{
    size_t count = 0;
    for (; descriptor && count < MAX_ANCESTORS; descriptor = descriptor->parent)
        chain[count++] = descriptor;
    return descriptor ? 0 : count;
}

bool track_descriptors_resolve(TrackDescriptors *all, TrackDescriptor *descriptor)
{
    if (LIKELY(descriptor->is_resolved) || descriptor->is_invalid)
        return descriptor->is_resolved;
    TrackDescriptor *chain[MAX_ANCESTORS];
    size_t count = list_ancestors(descriptor, chain);
    descriptor->is_invalid = count == 0;
    if (descriptor->is_invalid)
        stats_add(all->trace->model, &stat_loop, 1);
    while (count-- > 0)
        if (!chain[count]->is_resolved)
            resolve_one(all, chain[count]);
    return descriptor->is_resolved;
}

static void describe_row(Model *model, const TrackDescriptor *descriptor, RowId track)
{
    Arg args[] = {
        arg_text(model_intern(model, BYTES("source")), model_intern(model, BYTES("descriptor"))),
        arg_int(model_intern(model, BYTES("trace_id")), (int64_t)descriptor->uuid),
        arg_bool(model_intern(model, BYTES("is_root_in_scope")),
                 descriptor->has_pid || descriptor->uuid == 0),
        arg_text(model_intern(model, BYTES("description")), descriptor->description),
    };
    size_t count = COUNT_OF(args) - (descriptor->description.index == 0);
    track_set_source_arg_set_id(model, track, args_store(model, args, count));
    track_set_name(model, track, descriptor->name);
    track_set_unit(model, track, descriptor->unit);
    track_set_parent_id(model, track, descriptor->parent_track);
}

RowId track_descriptors_lane(Tracks *tracks, TrackKey key, int64_t cookie, LaneUse use)
{
    RowId track = use == LANE_USE_END ? NO_ROW : tracks_lane_begin(tracks, key, cookie);
    return use == LANE_USE_BEGIN ? track : tracks_lane_end(tracks, key, cookie);
}

static RowId placed_row(TrackDescriptors *all, const TrackDescriptor *descriptor, LaneUse use)
{
    if (LIKELY(descriptor->track != NO_ROW))
        return descriptor->track;
    RowId first_new = track_row_count(all->trace->model);
    RowId track = track_descriptors_lane(all->trace->trackers->tracks, descriptor->lanes,
                                         (int64_t)descriptor->uuid, use);
    if (track == first_new)
        describe_row(all->trace->model, descriptor, track);
    return track;
}

/* Its parent must have been placed. */
static void place(TrackDescriptors *all, TrackDescriptor *descriptor)
{
    Tracks *tracks = all->trace->trackers->tracks;
    const TrackDescriptor *parent = descriptor->parent;
    descriptor->is_placed = true;
    descriptor->track = NO_ROW;
    /* A thread or process is its tracks' owner, and not their parent. */
    bool has_parent_track = parent && !parent->has_pid && !descriptor->has_pid;
    descriptor->parent_track =
        has_parent_track ? placed_row(all, parent, LANE_USE_INSTANT) : NO_ROW;
    if (descriptor->has_tid && !descriptor->is_apart) {
        descriptor->track = tracks_of_thread(tracks, descriptor->owner);
    } else if (descriptor->is_counter || descriptor->has_pid || descriptor->never_merges) {
        const TrackKind *kinds = descriptor->is_counter ? counter_kinds : slice_kinds;
        descriptor->track =
            tracks_add(tracks, (TrackKey){&kinds[descriptor->scope], descriptor->owner,
                                          .number = (int64_t)descriptor->uuid});
        describe_row(all->trace->model, descriptor, descriptor->track);
    } else {
        descriptor->lanes =
            (TrackKey){&merged_kinds[descriptor->scope], descriptor->owner,
                       descriptor->merge_key.index ? descriptor->merge_key : descriptor->name,
                       parent ? (int64_t)parent->uuid : 0};
    }
}

RowId track_descriptors_row(TrackDescriptors *all, TrackDescriptor *descriptor, StrId event_name,
                            LaneUse use)
{
    if (UNLIKELY(!descriptor->is_placed)) {
        if (!descriptor->name.index && !descriptor->has_pid && !descriptor->is_counter)
            descriptor->name = event_name;
        TrackDescriptor *chain[MAX_ANCESTORS];
        for (size_t count = list_ancestors(descriptor, chain); count-- > 0;)
            if (!chain[count]->is_placed)
                place(all, chain[count]);
    }
    return placed_row(all, descriptor, use);
}
