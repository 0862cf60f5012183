#include "model/tracks.h"

#include "base/intmap.h"
#include "base/out.h"
#include "model/args.h"
#include "model/literals.h"
#include "model/track_keys.h"

/* Looking further for a free lane would make a crowded track quadratic. */
enum { MAX_TIMED_LANES_SEARCHED = 256, MAX_DIMENSIONS = 5 };

typedef struct {
    RowId track;
    int64_t busy_until;
} TimedLane;

typedef struct {
    int64_t cookie; /* That holds it, or that last did. */
    RowId track;
    uint32_t begin_count;
    bool is_in_heap;
} CookieLane;

typedef struct {
    VEC(CookieLane) held;
    IntMap lane_of_cookie;
    /* The free lanes, lowest first, and some that their cookies have since taken back. */
    VEC(uint32_t) heap;
    VEC(TimedLane) timed;
} Lanes;

typedef struct {
    TrackKey key;
    /* Most keys never need a second lane, so the first is kept here until they do. */
    RowId lane_plus_one;
    uint32_t begin_count;
    int64_t cookie;
    Lanes *lanes;
} Group;

struct Tracks {
    Arena *arena;
    Model *model;
    Literals literals;
    TrackKeys keys;
    VEC(Group) groups; /* By track_group_id. */
    VEC(RowId) thread_track_plus_one;
    Out *name;
};

Tracks *tracks_new(Arena *arena, Model *model)
{
    Tracks *tracks = ARENA_NEW(arena, Tracks);
    tracks->arena = arena;
    tracks->model = model;
    tracks->literals = (Literals){arena, model};
    tracks->name = out_to_memory(arena);
    return tracks;
}

static StrId name_of(Tracks *tracks, TrackKey key)
{
    if (!key.kind->name)
        return NO_STR;
    if (strcmp(key.kind->name, "%s") == 0)
        return key.label;
    Out *out = tracks->name;
    out->len = 0;
    for (const char *at = key.kind->name; *at; at++) {
        if (*at != '%')
            out_byte(out, (uint8_t)*at);
        else if (*++at == 's')
            out_bytes(out, model_text(tracks->model, key.label));
        else
            out_int(out, *at == 'o' ? key.owner : key.number);
    }
    return model_intern(tracks->model, out_contents(out));
}

static ArgSetId dimensions_of(Tracks *tracks, TrackKey key)
{
    static const char *const owner_keys[] = {
        [TRACK_OF_THREAD] = "utid",
        [TRACK_OF_PROCESS] = "upid",
        [TRACK_OF_CPU] = "cpu",
        [TRACK_OF_GPU] = "gpu",
    };
    const TrackKind *kind = key.kind;
    Literals *literals = &tracks->literals;
    Arg args[MAX_DIMENSIONS];
    size_t count = 0;
    if (kind->scope != TRACK_GLOBAL)
        args[count++] = arg_int(literals_intern(literals, owner_keys[kind->scope]), key.owner);
    if (kind->scope == TRACK_OF_GPU)
        args[count++] = arg_int(literals_intern(literals, "ugpu"), key.owner);
    if (kind->label_key)
        args[count++] = arg_text(literals_intern(literals, kind->label_key), key.label);
    if (kind->number_key)
        args[count++] = arg_int(literals_intern(literals, kind->number_key), key.number);
    if (kind == &track_kind_process_gpu_memory)
        args[count++] = arg_int(literals_intern(literals, "ugpu"), key.number);
    return args_store(tracks->model, args, count);
}

RowId tracks_add(Tracks *tracks, TrackKey key)
{
    Model *model = tracks->model;
    TrackRow row = track_blank();
    row.name = name_of(tracks, key);
    row.type = literals_intern(&tracks->literals, key.kind->type);
    row.is_counter = key.kind->is_counter;
    row.is_state = key.kind->is_state;
    row.unit = literals_intern(&tracks->literals, key.kind->unit);
    row.dimension_arg_set_id = dimensions_of(tracks, key);
    if (key.kind->scope == TRACK_OF_THREAD)
        row.utid = key.owner;
    if (key.kind->scope == TRACK_OF_PROCESS)
        row.upid = key.owner;
    if (key.kind->scope == TRACK_OF_CPU)
        row.cpu = key.owner;
    return track_append(model, &row);
}

RowId tracks_get(Tracks *tracks, TrackKey key)
{
    TrackEntry *entry = track_keys_entry(tracks->arena, &tracks->keys, &key);
    if (UNLIKELY(entry->track_plus_one == 0))
        entry->track_plus_one = tracks_add(tracks, key) + 1;
    return entry->track_plus_one - 1;
}

RowId tracks_of_thread(Tracks *tracks, Utid utid)
{
    VEC_EXTEND_TO(tracks->arena, &tracks->thread_track_plus_one, (size_t)utid + 1);
    RowId *known = &tracks->thread_track_plus_one.items[utid];
    if (UNLIKELY(*known == 0))
        *known = tracks_get(tracks, (TrackKey){&track_kind_thread, utid}) + 1;
    return *known - 1;
}

LaneGroup tracks_lanes(Tracks *tracks, TrackKey key)
{
    TrackEntry *entry = track_keys_entry(tracks->arena, &tracks->keys, &key);
    if (UNLIKELY(entry->group_plus_one == 0)) {
        VEC_PUSH(tracks->arena, &tracks->groups, (Group){.key = key});
        entry->group_plus_one = (uint32_t)tracks->groups.len;
    }
    return (LaneGroup){entry->group_plus_one - 1};
}

static void offer_lane(Arena *arena, Lanes *lanes, uint32_t lane)
{
    if (lanes->held.items[lane].begin_count || lanes->held.items[lane].is_in_heap)
        return;
    lanes->held.items[lane].is_in_heap = true;
    VEC_PUSH(arena, &lanes->heap, lane);
    uint32_t *heap = lanes->heap.items;
    size_t at = lanes->heap.len - 1;
    for (; at > 0 && heap[(at - 1) / 2] > lane; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = lane;
}

static uint32_t pop_lane(Lanes *lanes)
{
    uint32_t *heap = lanes->heap.items;
    uint32_t lowest = heap[0], last = heap[--lanes->heap.len];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < lanes->heap.len; at = child) {
        child += child + 1 < lanes->heap.len && heap[child + 1] < heap[child];
        if (last < heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    lanes->held.items[lowest].is_in_heap = false;
    return lowest;
}

static Lanes *many_lanes(Tracks *tracks, LaneGroup group)
{
    Group *own = &tracks->groups.items[group.index];
    if (own->lanes)
        return own->lanes;
    Lanes *lanes = own->lanes = ARENA_NEW(tracks->arena, Lanes);
    if (own->lane_plus_one) {
        VEC_PUSH(tracks->arena, &lanes->held,
                 (CookieLane){own->cookie, own->lane_plus_one - 1, own->begin_count});
        intmap_put(tracks->arena, &lanes->lane_of_cookie, (uint64_t)own->cookie, 0);
        offer_lane(tracks->arena, lanes, 0);
    }
    return lanes;
}

static RowId add_lane(Tracks *tracks, LaneGroup group)
{
    RowId track = tracks_add(tracks, tracks->groups.items[group.index].key);
    track_set_track_group_id(tracks->model, track, group.index);
    return track;
}

static uint32_t take_free_lane(Tracks *tracks, LaneGroup group, Lanes *lanes)
{
    while (lanes->heap.len) {
        uint32_t lane = pop_lane(lanes);
        if (lanes->held.items[lane].begin_count == 0) {
            intmap_remove(&lanes->lane_of_cookie, (uint64_t)lanes->held.items[lane].cookie);
            return lane;
        }
    }
    VEC_PUSH(tracks->arena, &lanes->held, (CookieLane){.track = add_lane(tracks, group)});
    return (uint32_t)lanes->held.len - 1;
}

RowId tracks_group_begin(Tracks *tracks, LaneGroup group, int64_t cookie)
{
    Group *own = &tracks->groups.items[group.index];
    if (!own->lanes && (own->begin_count == 0 || own->cookie == cookie)) {
        if (own->lane_plus_one == 0)
            own->lane_plus_one = add_lane(tracks, group) + 1;
        own->cookie = cookie;
        own->begin_count++;
        return own->lane_plus_one - 1;
    }
    Lanes *lanes = many_lanes(tracks, group);
    uint32_t number = (uint32_t)intmap_get(&lanes->lane_of_cookie, (uint64_t)cookie, NO_ROW);
    if (number == NO_ROW) {
        number = take_free_lane(tracks, group, lanes);
        intmap_put(tracks->arena, &lanes->lane_of_cookie, (uint64_t)cookie, number);
    }
    CookieLane *lane = &lanes->held.items[number];
    lane->cookie = cookie;
    lane->begin_count++;
    return lane->track;
}

static CookieLane *held_lane(const Lanes *lanes, int64_t cookie)
{
    const uint64_t *number = intmap_find(&lanes->lane_of_cookie, (uint64_t)cookie);
    return number && lanes->held.items[*number].begin_count ? &lanes->held.items[*number] : NULL;
}

static RowId find_lane(const Group *own, int64_t cookie)
{
    if (!own->lanes)
        return own->begin_count && own->cookie == cookie ? own->lane_plus_one - 1 : NO_ROW;
    const CookieLane *lane = held_lane(own->lanes, cookie);
    return lane ? lane->track : NO_ROW;
}

RowId tracks_group_end(Tracks *tracks, LaneGroup group, int64_t cookie)
{
    Group *own = &tracks->groups.items[group.index];
    Lanes *lanes = own->lanes;
    if (!lanes) {
        RowId track = find_lane(own, cookie);
        own->begin_count -= track != NO_ROW;
        return track;
    }
    CookieLane *lane = held_lane(lanes, cookie);
    if (!lane)
        return NO_ROW;
    lane->begin_count--;
    offer_lane(tracks->arena, lanes, (uint32_t)(lane - lanes->held.items));
    return lane->track;
}

RowId tracks_lane_begin(Tracks *tracks, TrackKey key, int64_t cookie)
{
    return tracks_group_begin(tracks, tracks_lanes(tracks, key), cookie);
}

RowId tracks_lane_find(Tracks *tracks, TrackKey key, int64_t cookie)
{
    LaneGroup group = tracks_lanes(tracks, key);
    return find_lane(&tracks->groups.items[group.index], cookie);
}

RowId tracks_lane_end(Tracks *tracks, TrackKey key, int64_t cookie)
{
    return tracks_group_end(tracks, tracks_lanes(tracks, key), cookie);
}

RowId tracks_lane_for(Tracks *tracks, TrackKey key, int64_t ts, int64_t dur)
{
    LaneGroup group = tracks_lanes(tracks, key);
    Lanes *lanes = many_lanes(tracks, group);
    int64_t end = wrapping_add(ts, dur);
    for (size_t i = 0; i < MIN_OF(lanes->timed.len, MAX_TIMED_LANES_SEARCHED); i++) {
        TimedLane *lane = &lanes->timed.items[i];
        if (lane->busy_until <= ts) {
            lane->busy_until = end;
            return lane->track;
        }
    }
    RowId track = add_lane(tracks, group);
    VEC_PUSH(tracks->arena, &lanes->timed, (TimedLane){track, end});
    return track;
}

const TrackKind track_kind_thread = {"thread_execution", NULL, TRACK_OF_THREAD};
const TrackKind track_kind_cpu_frequency = {"cpu_frequency", "cpufreq", TRACK_OF_CPU, true};
const TrackKind track_kind_cpu_idle = {"cpu_idle", "cpuidle", TRACK_OF_CPU, true};
const TrackKind track_kind_cpu_max_frequency = {"cpu_max_frequency_limit", "Cpu %o Max Freq Limit",
                                                TRACK_OF_CPU, true};
const TrackKind track_kind_cpu_min_frequency = {"cpu_min_frequency_limit", "Cpu %o Min Freq Limit",
                                                TRACK_OF_CPU, true};
const TrackKind track_kind_gpu_frequency = {"gpu_frequency", "gpufreq", TRACK_OF_GPU, true,
                                            .unit = "kHz"};
const TrackKind track_kind_gpu_memory = {"gpu_memory", "GPU Memory", TRACK_OF_GPU, true,
                                         .unit = "bytes"};
const TrackKind track_kind_process_gpu_memory = {"process_gpu_memory", "GPU Memory",
                                                 TRACK_OF_PROCESS,     true,
                                                 .number_key = "gpu",  .unit = "bytes"};
const TrackKind track_kind_clock_frequency = {"clock_frequency", "%s Frequency", TRACK_GLOBAL, true,
                                              "linux_device"};
const TrackKind track_kind_clock_state = {"clock_state", "%s State", TRACK_GLOBAL, true,
                                          "linux_device"};
const TrackKind track_kind_process_memory = {"process_memory", "mem.%s", TRACK_OF_PROCESS, true,
                                             "process_memory_key"};
const TrackKind track_kind_oom_score_adj = {"oom_score_adj", "oom_score_adj", TRACK_OF_PROCESS,
                                            true};
const TrackKind track_kind_screen_state = {"screen_state", "ScreenState", TRACK_GLOBAL, true};
const TrackKind track_kind_device_state = {"android_device_state", "DeviceStateChanged"};
const TrackKind track_kind_battery_stats = {"battery_stats", "%s", TRACK_GLOBAL, true,
                                            "counter_key"};
