#include "import/perfetto/track_event/track_descriptors.h"

#include "base/guard.h"
#include "codec/perfetto/track_fields.h"
#include "import/message.h"
#include "import/perfetto/track_event/event_record.h"
#include "model/stats.h"

enum { MAX_ANCESTORS = 100 };

static const Stat stat_conflict = {"track_descriptor_conflicting_reservation", SEVERITY_ERROR,
                                   "tracks that are described again as something else"};
static const Stat stat_loop = {"track_event_track_hierarchy_loop", SEVERITY_ERROR,
                               "tracks whose parents form a loop or nest more than 100 deep"};

_Static_assert(sizeof(TrackDetails) == 56, "details are compared as bytes");
static const TrackDetails no_details;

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

static const TrackKind state_kinds[] = {
    {"global_state_track_event", "%s", TRACK_GLOBAL, .number_key = "track_uuid", .is_state = true},
    {"thread_state_track_event", "%s", TRACK_OF_THREAD, .number_key = "track_uuid",
     .is_state = true},
    {"process_state_track_event", "%s", TRACK_OF_PROCESS, .number_key = "track_uuid",
     .is_state = true},
};

TrackDescriptors *track_descriptors_new(TraceContext *trace)
{
    TrackDescriptors *all = ARENA_NEW(trace->arena, TrackDescriptors);
    all->trace = trace;
    VEC_PUSH(trace->arena, &all->by_number, NULL);
    all->text = out_to_memory(trace->arena);
    return all;
}

TrackDescriptor *track_descriptors_get(TrackDescriptors *all, uint64_t uuid)
{
    TrackDescriptor *descriptor = (TrackDescriptor *)(uintptr_t)intmap_get(&all->by_uuid, uuid, 0);
    if (LIKELY(descriptor))
        return descriptor;
    if (all->by_number.len >> EVENT_TRACK_BITS)
        guard_escape("the trace has more than the limit of 67 million tracks");
    descriptor = ARENA_NEW(all->trace->arena, TrackDescriptor);
    descriptor->number = (uint32_t)all->by_number.len;
    VEC_PUSH(all->trace->arena, &all->by_number, descriptor);
    descriptor->uuid = uuid;
    descriptor->details = &no_details;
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

static StrId categories_of(TrackDescriptors *all, Bytes counter)
{
    enum { CATEGORIES = 2 };
    all->text->len = 0;
    Bytes name;
    for (ProtoReader names = proto_reader(counter); message_next_bytes(&names, CATEGORIES, &name);)
        out_printf(all->text, ",%.*s", BYTES_ARG(name));
    return all->text->len ? model_intern(all->trace->model, bytes_skip(out_contents(all->text), 1))
                          : NO_STR;
}

static void read_counter(TrackDescriptors *all, TrackDescriptor *descriptor, TrackDetails *details,
                         Bytes bytes)
{
    enum { TYPE = 1, UNIT = 3, MULTIPLIER = 4, IS_INCREMENTAL = 5, UNIT_NAME = 6, AXIS = 7 };
    enum { THREAD_TIME = 1, THREAD_INSTRUCTIONS = 2 };
    static const char *const units[] = {NULL, "ns", "count", "bytes"};
    Model *model = all->trace->model;
    Message counter;
    message_read(&counter, bytes);
    uint64_t type = message_uint(&counter, TYPE);
    bool is_built_in = type == THREAD_TIME || type == THREAD_INSTRUCTIONS;
    if (is_built_in)
        details->built_in_type = model_intern_cstring(
            model, type == THREAD_TIME ? "thread_time" : "thread_instruction_count");
    if (!descriptor->name.index)
        descriptor->name = details->built_in_type;
    details->category = categories_of(all, bytes);
    details->shared_axis = text_of(model, &counter, AXIS);
    /* The two built-in types have the numbers of their units. */
    details->unit = message_name(model, is_built_in ? type : message_uint(&counter, UNIT), units,
                                 COUNT_OF(units));
    if (!details->unit.index)
        details->unit = text_of(model, &counter, UNIT_NAME);
    descriptor->is_counter = true;
    descriptor->is_incremental = message_uint(&counter, IS_INCREMENTAL);
    descriptor->is_thread_time = bytes_is(model_text(model, descriptor->name), "thread_time");
    details->multiplier = message_int(&counter, MULTIPLIER);
}

static TrackDescriptor parse(TrackDescriptors *all, const Message *message, TrackDetails *details)
{
    enum { IS_SANDBOXED = 3 };
    enum { MERGE_NEVER = 2, MERGE_BY_KEY = 3 };
    static const char *const orders[] = {NULL, "lexicographic", "chronological", "explicit"};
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
        .is_described = true,
        .has_tid = message_has(message, TRACK_THREAD),
        .has_pid = message_has(message, TRACK_THREAD) || message_has(message, TRACK_PROCESS),
        .is_apart = message_uint(message, TRACK_IS_APART),
        .never_merges = merging == MERGE_NEVER,
        .is_state = message_has(message, TRACK_STATE),
        .has_rank = message_has(message, TRACK_RANK),
        .ranks_processes = message_uint(message, TRACK_PROCESS_ORDER),
        .ranks_threads = message_uint(message, TRACK_THREAD_ORDER),
    };
    details->description = text_of(model, message, TRACK_DESCRIPTION);
    details->rank = message_i32(message, TRACK_RANK);
    details->child_order =
        message_name(model, message_uint(message, TRACK_CHILD_ORDER), orders, COUNT_OF(orders));
    if (merging == MERGE_BY_KEY && message_has(message, TRACK_MERGE_KEY))
        details->merge_key = text_of(model, message, TRACK_MERGE_KEY);
    else if (merging == MERGE_BY_KEY)
        details->merge_key = model_intern_cstring(
            model, arena_printf(all->trace->arena, "sibling_merge_key_int:%llu",
                                (unsigned long long)message_uint(message, TRACK_MERGE_NUMBER)));
    Bytes task = message_bytes(message, descriptor.has_tid ? TRACK_THREAD : TRACK_PROCESS);
    details->pid = (uint32_t)proto_find(task, TASK_PID).value;
    details->tid = descriptor.has_tid ? (int64_t)proto_find(task, TASK_TID).value : 0;
    if (proto_find(message_bytes(message, TRACK_CHROME_THREAD), IS_SANDBOXED).value)
        details->tid = sandboxed_tid(details->pid, details->tid);
    if (message_has(message, TRACK_COUNTER) && !descriptor.has_pid)
        read_counter(all, &descriptor, details, message_bytes(message, TRACK_COUNTER));
    descriptor.is_state &= !descriptor.has_pid && !descriptor.is_counter;
    return descriptor;
}

static TaskIds ids_of(const TrackDetails *details)
{
    return (TaskIds){.pid = details->pid, .tid = details->tid, .writer_pid = details->writer_pid};
}

DescribedTask track_descriptors_read(TrackDescriptors *all, Bytes message, uint32_t writer_pid)
{
    Message fields;
    message_read(&fields, message);
    TrackDetails details = {0};
    TrackDescriptor fresh = parse(all, &fields, &details);
    details.writer_pid = fresh.has_pid ? writer_pid : 0;
    DescribedTask task = {.is_kept = true,
                          .has_pid = fresh.has_pid,
                          .has_tid = fresh.has_tid,
                          .ids = ids_of(&details)};
    TrackDescriptor *known = track_descriptors_get(all, fresh.uuid);
    if (!known->is_described) {
        if (fresh.uuid == 0 && !fresh.name.index)
            fresh.name = known->name;
        fresh.number = known->number;
        fresh.details = &no_details;
        if (memcmp(&details, &no_details, sizeof details) != 0)
            fresh.details =
                memcpy(ARENA_NEW(all->trace->arena, TrackDetails), &details, sizeof details);
        *known = fresh;
    } else if (known->parent != fresh.parent || known->details->pid != details.pid ||
               known->details->tid != details.tid || known->is_counter != fresh.is_counter ||
               known->is_state != fresh.is_state) {
        stats_add(all->trace->model, &stat_conflict, 1);
        task.is_kept = false;
    } else if (fresh.name.index && (!known->name.index || known->never_merges)) {
        known->name = fresh.name;
    }
    return task;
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

static bool is_on_threads_row(const TrackDescriptor *descriptor)
{
    return descriptor->has_tid && !descriptor->is_apart;
}

/* Otherwise, unless it is on its thread's row, it shares lanes with its siblings. */
static bool gets_new_row(const TrackDescriptor *descriptor)
{
    return descriptor->is_counter || descriptor->is_state || descriptor->has_pid ||
           descriptor->never_merges;
}

const bool *track_descriptors_find_own_rows(const TrackDescriptors *all)
{
    bool *has_own_row = ARENA_ARRAY(all->trace->arena, bool, all->by_number.len);
    IntMap uses_of_tid = {0};
    bool has_inner_tids = false;
    for (size_t i = 1; i < all->by_number.len; i++) {
        const TrackDetails *details = all->by_number.items[i]->details;
        if (!all->by_number.items[i]->has_tid)
            continue;
        ++*intmap_slot(all->trace->arena, &uses_of_tid, (uint64_t)details->tid, NULL);
        has_inner_tids |= details->writer_pid && details->writer_pid != details->pid;
    }
    for (size_t i = 1; i < all->by_number.len; i++) {
        const TrackDescriptor *track = all->by_number.items[i];
        if (is_on_threads_row(track))
            has_own_row[i] =
                !has_inner_tids && intmap_get(&uses_of_tid, (uint64_t)track->details->tid, 0) == 1;
        else
            has_own_row[i] = gets_new_row(track) && !track->is_counter && !track->is_state;
    }
    intmap_release(all->trace->arena, &uses_of_tid);
    return has_own_row;
}

/* A second uuid for one id means that the id was reused. */
static bool claim(TrackDescriptors *all, TrackScope scope, uint32_t owner)
{
    bool is_first;
    intmap_slot(all->trace->arena, &all->claimed, intmap_pair(scope, owner), &is_first);
    return is_first;
}

/* Ranks order threads and processes only if track 0 says so. */
static void rank_owner(TrackDescriptors *all, const TrackDescriptor *descriptor)
{
    const TrackDescriptor *root = track_descriptors_get(all, 0);
    Arg rank = arg_int(NO_STR, descriptor->details->rank);
    if (descriptor->has_tid && root->ranks_threads)
        trackers_add_thread_arg(all->trace->trackers, descriptor->owner, ARG_THREAD_RANK, rank);
    else if (!descriptor->has_tid && root->ranks_processes)
        trackers_add_process_arg(all->trace->trackers, descriptor->owner, ARG_PROCESS_RANK, rank);
}

static void resolve_one(TrackDescriptors *all, TrackDescriptor *descriptor)
{
    Threads *threads = all->trace->trackers->threads;
    TaskIds ids = track_descriptors_outer_ids(threads, ids_of(descriptor->details));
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
    if (descriptor->has_pid && descriptor->has_rank)
        rank_owner(all, descriptor);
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
    const struct {
        const char *key;
        Arg value;
        bool is_absent;
    } facts[] = {
        {"source", arg_text(NO_STR, model_intern(model, BYTES("descriptor")))},
        {"trace_id", arg_int(NO_STR, (int64_t)descriptor->uuid)},
        {"is_root_in_scope", arg_bool(NO_STR, descriptor->has_pid || descriptor->uuid == 0)},
        {"category", arg_text(NO_STR, descriptor->details->category)},
        {"builtin_counter_type", arg_text(NO_STR, descriptor->details->built_in_type)},
        {"y_axis_share_key", arg_text(NO_STR, descriptor->details->shared_axis)},
        {"has_first_packet_on_sequence", arg_bool(NO_STR, true), !descriptor->has_first_packet},
        {"child_ordering", arg_text(NO_STR, descriptor->details->child_order)},
        {"sibling_order_rank", arg_int(NO_STR, descriptor->details->rank), !descriptor->has_rank},
        {"description", arg_text(NO_STR, descriptor->details->description)},
    };
    Arg args[COUNT_OF(facts)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (facts[i].is_absent || (facts[i].value.type == ARG_TEXT && !facts[i].value.text.index))
            continue;
        args[count] = facts[i].value;
        args[count++].key = model_intern_cstring(model, facts[i].key);
    }
    track_set_source_arg_set_id(model, track, args_store(model, args, count));
    track_set_name(model, track, descriptor->name);
    track_set_unit(model, track, descriptor->details->unit);
    track_set_parent_id(model, track, descriptor->parent_track);
}

RowId track_descriptors_lane(Tracks *tracks, LaneGroup group, int64_t cookie, LaneUse use)
{
    RowId track = use == LANE_USE_END ? NO_ROW : tracks_group_begin(tracks, group, cookie);
    return use == LANE_USE_BEGIN ? track : tracks_group_end(tracks, group, cookie);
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
static void place(TrackDescriptors *all, TrackDescriptor *descriptor, const Sequence *writer)
{
    Tracks *tracks = all->trace->trackers->tracks;
    const TrackDescriptor *parent = descriptor->parent;
    descriptor->is_placed = true;
    descriptor->takes_slices = !descriptor->is_counter && !descriptor->is_state;
    descriptor->has_first_packet = writer->has_first_packet && descriptor->uuid != 0;
    descriptor->track = NO_ROW;
    /* A thread or process is its tracks' owner, and not their parent. */
    bool has_parent_track = parent && !parent->has_pid && !descriptor->has_pid;
    descriptor->parent_track =
        has_parent_track ? placed_row(all, parent, LANE_USE_INSTANT) : NO_ROW;
    if (is_on_threads_row(descriptor)) {
        descriptor->track = tracks_of_thread(tracks, descriptor->owner);
    } else if (gets_new_row(descriptor)) {
        const TrackKind *kinds = descriptor->is_counter ? counter_kinds
                                 : descriptor->is_state ? state_kinds
                                                        : slice_kinds;
        descriptor->track =
            tracks_add(tracks, (TrackKey){&kinds[descriptor->scope], descriptor->owner,
                                          .number = (int64_t)descriptor->uuid});
        describe_row(all->trace->model, descriptor, descriptor->track);
    } else {
        descriptor->lanes = tracks_lanes(
            tracks, (TrackKey){&merged_kinds[descriptor->scope], descriptor->owner,
                               descriptor->details->merge_key.index ? descriptor->details->merge_key
                                                                    : descriptor->name,
                               parent ? (int64_t)parent->uuid : 0});
    }
}

RowId track_descriptors_row(TrackDescriptors *all, TrackDescriptor *descriptor, StrId event_name,
                            const Sequence *writer, LaneUse use)
{
    if (UNLIKELY(!descriptor->is_placed)) {
        if (!descriptor->name.index && !descriptor->has_pid && !descriptor->is_counter)
            descriptor->name = event_name;
        TrackDescriptor *chain[MAX_ANCESTORS];
        for (size_t count = list_ancestors(descriptor, chain); count-- > 0;)
            if (!chain[count]->is_placed)
                place(all, chain[count], writer);
    }
    return placed_row(all, descriptor, use);
}
