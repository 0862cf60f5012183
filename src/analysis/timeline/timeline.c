/* Decides which tracks there are, and in which groups and order. */
#include "analysis/timeline/timeline.h"

#include <inttypes.h>

#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "analysis/facts/process_names.h"
#include "analysis/timeline/census.h"
#include "analysis/timeline/labels.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_heap.h"
#include "model/schema_profile.h"

/* The groups that come before those of processes. */
enum {
    GROUP_CPUS,
    GROUP_FREQUENCY,
    GROUP_CPU_DETAIL,
    GROUP_LOGS,
    GROUP_SYSTEM,
    GROUP_KERNEL,
    FIXED_GROUPS
};

static const char *const FIXED_NAMES[FIXED_GROUPS] = {
    "CPUs", "CPU frequency", "CPU idle states and interrupts", "Logs", "System", "Kernel threads"};

/* What orders groups, and the tracks of one group. Larger comes first. */
typedef struct {
    uint64_t rank[3];
    uint32_t index;
} Ranked;

typedef struct {
    Arena *arena, *scratch;
    Timeline *timeline;
    const Model *model;
    const Derived *census;
    uint32_t *process_groups; /* By upid; zero until it has one. */
    uint32_t unknown_group;
    Upid app;                              /* Or NO_ROW. */
    uint64_t *thread_work, *thread_slices; /* By utid: switches and samples, and slices. */
    const IdleNames *const *idle_names;    /* By row of `track`. */
} Layout;

static uint32_t add_group(Layout *layout, const char *name)
{
    VEC_PUSH(layout->arena, &layout->timeline->groups, (TimelineGroup){name});
    return (uint32_t)layout->timeline->groups.len - 1;
}

static uint32_t group_of_process(Layout *layout, Upid upid)
{
    const Model *model = layout->model;
    if (identity_is_kernel_thread(model, upid))
        return GROUP_KERNEL;
    uint32_t *group = upid == NO_ROW ? &layout->unknown_group : &layout->process_groups[upid];
    if (*group == 0)
        *group = add_group(layout, label_process(layout->arena, model, upid));
    return *group;
}

static uint32_t add_track(Layout *layout, TimelineTrack track, RowId key)
{
    Timeline *timeline = layout->timeline;
    uint32_t id = (uint32_t)timeline->tracks.len;
    VEC_PUSH(layout->arena, &track.keys, key);
    VEC_PUSH(layout->arena, &timeline->tracks, track);
    VEC_PUSH(layout->arena, &timeline->groups.items[track.group].tracks, id);
    return id;
}

/* The kernel keeps only the end of a main thread's name, which its process gives in full. */
static const char *thread_label(Layout *layout, Utid utid)
{
    const Model *model = layout->model;
    Upid upid = thread_upid(model, utid);
    if (thread_is_main_thread(model, utid) == 1 && upid != NO_ROW &&
        process_name(model, upid).index && group_of_process(layout, upid) != GROUP_KERNEL)
        return arena_printf(layout->arena, "Main thread %" PRId64, thread_tid(model, utid));
    return label_thread(layout->arena, model, utid);
}

/* A track of no thread, whose items do not nest. */
static uint32_t add_flat_track(Layout *layout, TimelineKind kind, const char *name, uint32_t group,
                               RowId key)
{
    return add_track(
        layout,
        (TimelineTrack){.kind = kind, .name = name, .group = group, .utid = NO_ROW, .depth = 1},
        key);
}

static uint32_t add_thread_track(Layout *layout, TimelineKind kind, Utid utid, const char *what)
{
    const char *thread = thread_label(layout, utid);
    TimelineTrack track = {.kind = kind,
                           .name = arena_printf(layout->arena, "%s · %s", thread, what),
                           .group = group_of_process(layout, thread_upid(layout->model, utid)),
                           .utid = utid,
                           .thread = thread,
                           .depth = 1};
    return add_track(layout, track, utid);
}

static void add_table_tracks(Layout *layout)
{
    const Model *model = layout->model;
    Arena *scratch = layout->scratch;
    for (RowId cpu = 0; cpu < TIMELINE_MOST_CPUS; cpu++) {
        if (cpu_census_switches(layout->census, cpu) > 0) {
            const char *name = arena_printf(layout->arena, "CPU %u", cpu);
            add_flat_track(layout, TIMELINE_CPU, name, GROUP_CPUS, cpu);
        }
    }
    layout->timeline->log_track =
        android_logs_row_count(model) == 0
            ? NO_ROW
            : add_flat_track(layout, TIMELINE_LOGS, "Android log", GROUP_LOGS, 0);

    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        ThreadCensusRow counts = thread_census_row(layout->census, utid);
        bool has_run = counts.switches > 0 && !thread_is_idle(model, utid);
        layout->timeline->state_tracks[utid] =
            has_run ? add_thread_track(layout, TIMELINE_STATES, utid, "state") : NO_ROW;
        if (counts.samples > 0)
            add_thread_track(layout, TIMELINE_SAMPLES, utid, "samples");
        layout->thread_work[utid] = (uint64_t)(counts.switches + counts.samples);
    }

    RowId processes = process_row_count(model);
    const int64_t *dumps =
        census_count_by(scratch, heap_dump_table(model), heap_dump_column_upid, processes);
    for (Upid upid = 0; upid < processes; upid++) {
        if (dumps[upid] > 0)
            add_flat_track(layout, TIMELINE_DUMPS, "Heap dumps", group_of_process(layout, upid),
                           upid);
    }
}

static void measure_slices(Layout *layout)
{
    const Model *model = layout->model;
    for (RowId id = 0; id < track_row_count(model); id++) {
        layout->timeline->placements[id].depth = (uint32_t)track_census_depth(layout->census, id);
        if (track_utid(model, id) != NO_ROW)
            layout->thread_slices[track_utid(model, id)] +=
                (uint64_t)track_census_slices(layout->census, id);
    }
}

static TimelineTrack describe_track(Layout *layout, RowId id, const TrackRow *row)
{
    const Model *model = layout->model;
    Bytes type = model_text(model, row->type);
    const char *name = model_cstring(model, row->name);
    TimelineTrack track = {.kind = row->is_counter                          ? TIMELINE_COUNTER
                                   : bytes_contains(type, "expected_frame") ? TIMELINE_EXPECTED
                                   : bytes_contains(type, "actual_frame")   ? TIMELINE_ACTUAL
                                                                            : TIMELINE_SLICES,
                           .name = *name ? name : model_cstring(model, row->type),
                           .group = GROUP_SYSTEM,
                           .utid = row->utid};
    if (row->is_counter)
        track.unit = counter_unit_of(model, row);
    track.unit.idle_names = layout->idle_names[id];
    if (row->utid != NO_ROW) {
        const char *thread = thread_label(layout, row->utid);
        track.name = *name ? arena_printf(layout->arena, "%s · %s", thread, name) : thread;
        track.group = group_of_process(layout, thread_upid(model, row->utid));
    } else if (row->upid != NO_ROW) {
        track.group = group_of_process(layout, row->upid);
    } else if (row->cpu != CELL_NULL) {
        bool frequency = bytes_starts_with(type, "cpu_") && bytes_contains(type, "frequency");
        track.group = frequency ? GROUP_FREQUENCY : GROUP_CPU_DETAIL;
        const char *what = bytes_is(type, "cpu_frequency")             ? "frequency"
                           : bytes_is(type, "cpu_min_frequency_limit") ? "lowest allowed"
                           : bytes_is(type, "cpu_max_frequency_limit") ? "highest allowed"
                           : bytes_is(type, "cpu_idle")                ? "idle state"
                                                                       : track.name;
        track.name = arena_printf(layout->arena, "CPU %" PRId64 " %s", row->cpu, what);
    }
    return track;
}

static void add_model_tracks(Layout *layout)
{
    const Model *model = layout->model;
    Timeline *timeline = layout->timeline;
    RowId count = track_row_count(model);
    StrPool *alike = strpool_new(layout->scratch);
    /* By id in `alike`: one more than its track. */
    uint32_t *stacked = ARENA_ARRAY(layout->scratch, uint32_t, (size_t)count + 1);
    for (RowId id = 0; id < count; id++) {
        Placement *placement = &timeline->placements[id];
        TrackRow row = track_row(model, id);
        placement->track = NO_ROW;
        if (row.is_counter)
            placement->depth = track_census_values(layout->census, id) > 0;
        if (placement->depth == 0)
            continue;

        const int64_t key[] = {row.is_counter ? id : NO_ROW,
                               row.name.index,
                               row.type.index,
                               row.utid,
                               row.upid,
                               row.cpu,
                               row.parent_id};
        StrId same = strpool_intern(alike, (Bytes){(const uint8_t *)key, sizeof key});
        uint32_t *known = &stacked[same.index];
        if (*known == 0 || timeline->tracks.items[*known - 1].depth >= TIMELINE_MOST_DEPTH)
            *known = add_track(layout, describe_track(layout, id, &row), id) + 1;
        else
            VEC_PUSH(layout->arena, &timeline->tracks.items[*known - 1].keys, id);
        placement->track = *known - 1;
        placement->first_depth = timeline->tracks.items[placement->track].depth;
        timeline->tracks.items[placement->track].depth += placement->depth;
    }
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    for (size_t i = 0; i < COUNT_OF(a->rank); i++) {
        if (a->rank[i] != b->rank[i])
            return COMPARE(b->rank[i], a->rank[i]);
    }
    return COMPARE(a->index, b->index);
}

/* Frames first, then the main thread, RenderThread, the others by how busy they are, the rest. */
static Ranked rank_track(const Layout *layout, uint32_t id)
{
    const TimelineTrack *track = &layout->timeline->tracks.items[id];
    Utid utid = track->utid;
    uint64_t by_kind = TIMELINE_KINDS - track->kind;
    if (utid == NO_ROW) {
        bool per_cpu = track->kind == TIMELINE_COUNTER && track->group <= GROUP_CPU_DETAIL;
        uint64_t cpu = per_cpu ? (uint64_t)track_cpu(layout->model, track->keys.items[0]) : 0;
        return (Ranked){{track->kind < TIMELINE_SAMPLES ? UINT64_MAX : 0, by_kind, ~cpu}, id};
    }
    uint64_t busy =
        layout->thread_slices[utid] << 32 | MIN_OF(layout->thread_work[utid], UINT32_MAX);
    bool is_main = track->group != GROUP_KERNEL && thread_is_main_thread(layout->model, utid) == 1;
    if (bytes_is(model_text(layout->model, thread_name(layout->model, utid)), "RenderThread"))
        busy |= UINT64_C(1) << 62;
    return (Ranked){{is_main ? UINT64_MAX - 1 : busy + 1, ~(uint64_t)utid, by_kind}, id};
}

/* The app first, then others that drew frames, then whoever left the most slices or ran the most.
 */
static Ranked rank_group(const Layout *layout, uint32_t index)
{
    const TimelineGroup *group = &layout->timeline->groups.items[index];
    Ranked ranked = {.index = index};
    if (index < FIXED_GROUPS) {
        ranked.rank[0] = index == GROUP_KERNEL ? 0 : UINT64_MAX;
        return ranked;
    }
    bool is_platform = strstr(group->name, "surfaceflinger") || strstr(group->name, "system");
    ranked.rank[0] = 1;
    for (size_t i = 0; i < group->tracks.len; i++) {
        const TimelineTrack *track = &layout->timeline->tracks.items[group->tracks.items[i]];
        if (track->kind == TIMELINE_ACTUAL || track->kind == TIMELINE_DUMPS)
            ranked.rank[0] = is_platform ? 2 : 3;
        if (track->utid != NO_ROW) {
            ranked.rank[1] +=
                track->kind == TIMELINE_SLICES ? layout->thread_slices[track->utid] : 0;
            ranked.rank[2] += layout->thread_work[track->utid];
        }
    }
    if (layout->app != NO_ROW && layout->process_groups[layout->app] == index)
        ranked.rank[0] = 4;
    return ranked;
}

static void sort_ids(Layout *layout, uint32_t *ids, size_t count,
                     Ranked (*rank)(const Layout *, uint32_t))
{
    VEC(Ranked) ranked = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(layout->scratch, &ranked, rank(layout, ids[i]));
    VEC_SORT(&ranked, compare_ranked);
    for (size_t i = 0; i < count; i++)
        ids[i] = ranked.items[i].index;
}

static void order_and_open(Layout *layout)
{
    Timeline *timeline = layout->timeline;
    for (uint32_t i = 0; i < timeline->groups.len; i++) {
        TimelineGroup *group = &timeline->groups.items[i];
        sort_ids(layout, group->tracks.items, group->tracks.len, rank_track);
        if (group->tracks.len > 0)
            VEC_PUSH(layout->arena, &timeline->group_order, i);
        group->open = i == GROUP_CPUS || i == GROUP_LOGS ||
                      (i == GROUP_SYSTEM && timeline->groups.len == FIXED_GROUPS);
    }
    sort_ids(layout, timeline->group_order.items, timeline->group_order.len, rank_group);
    for (size_t i = 0; i < timeline->group_order.len; i++) {
        if (timeline->group_order.items[i] >= FIXED_GROUPS) {
            timeline->groups.items[timeline->group_order.items[i]].open = true;
            break;
        }
    }
}

bool timeline_is_in(const Model *model)
{
    TimeSpan bounds = notes_bounds(model);
    return bounds.end > bounds.start &&
           (sched_row_count(model) || slice_row_count(model) || counter_row_count(model) ||
            android_logs_row_count(model) || perf_sample_row_count(model) ||
            heap_dump_row_count(model));
}

static bool build_layout(DerivedBuild *build, Error *err)
{
    const Model *model = build->model;
    AppChoice app;
    if (!app_choose(build->scratch, model, NULL, NULL, &app, err))
        return false;
    TimeSpan bounds = notes_bounds(model);
    uint64_t duration = (uint64_t)bounds.end - (uint64_t)bounds.start;
    Timeline *timeline = ARENA_NEW(build->arena, Timeline);
    timeline->model = model;
    timeline->origin = bounds.start;
    timeline->duration = (int64_t)MAX_OF(1, MIN_OF(duration, (uint64_t)INT64_MAX / 4));
    timeline->placements = ARENA_ARRAY(build->arena, Placement, track_row_count(model));
    timeline->state_tracks = ARENA_ARRAY(build->arena, uint32_t, thread_row_count(model));

    Layout layout = {
        .arena = build->arena,
        .scratch = build->scratch,
        .timeline = timeline,
        .model = model,
        .census = derived_of(model, &timeline_census),
        .app = app.upid,
        .idle_names = idle_names_find(build->arena, build->scratch, model),
        .process_groups = ARENA_ARRAY(build->scratch, uint32_t, process_row_count(model)),
        .thread_work = ARENA_ARRAY(build->scratch, uint64_t, thread_row_count(model)),
        .thread_slices = ARENA_ARRAY(build->scratch, uint64_t, thread_row_count(model)),
    };
    for (size_t i = 0; i < FIXED_GROUPS; i++)
        add_group(&layout, FIXED_NAMES[i]);
    add_table_tracks(&layout);
    measure_slices(&layout);
    add_model_tracks(&layout);
    order_and_open(&layout);
    build->result.value = timeline;
    return true;
}

const Derivation timeline_layout = {
    .build = build_layout, .needs = {&app_derived, &process_names_derived, &timeline_census}};

const char *timeline_kind_name(TimelineKind kind)
{
    static const char *const NAMES[TIMELINE_KINDS] = {
        [TIMELINE_CPU] = "cpu",         [TIMELINE_EXPECTED] = "expected",
        [TIMELINE_ACTUAL] = "actual",   [TIMELINE_DUMPS] = "dumps",
        [TIMELINE_LOGS] = "logs",       [TIMELINE_SAMPLES] = "samples",
        [TIMELINE_STATES] = "states",   [TIMELINE_SLICES] = "slices",
        [TIMELINE_COUNTER] = "counter",
    };
    return NAMES[kind];
}
