#include "analysis/timeline/range.h"

#include "analysis/timeline/labels.h"
#include "analysis/timeline/lanes.h"
#include "model/schema_core.h"
#include "model/schema_profile.h"

enum { MOST_TOTALS = 200, MOST_LOGS = 500 };

typedef struct {
    uint32_t key; /* A name or a thread. */
    int64_t count, time, longest;
} Total;

typedef struct {
    VEC(Total) rows;
    IntMap positions;
} Totals;

/* The items of one lane that touch the range. */
typedef struct {
    const Timeline *timeline;
    const TimelineRange *range;
    TimelineKind kind;
    const Lane *lane;
    size_t at, end;

    RowId row;
    int64_t time; /* Within the range. */
} Walk;

static Walk walk_lane(const Timeline *timeline, const TimelineRange *range,
                      const TimelineTrack *track, size_t depth)
{
    Walk walk = {.timeline = timeline,
                 .range = range,
                 .kind = track->kind,
                 .lane = &timeline_lanes(timeline, track)[depth]};
    walk.at = lane_after(walk.lane, 0, range->start);
    walk.at -= walk.at > 0;
    walk.end = lane_after(walk.lane, walk.at, range->end);
    return walk;
}

static bool walk_next(Walk *walk)
{
    while (walk->at < walk->end) {
        walk->row = lane_row(walk->lane, walk->at++);
        int64_t start = item_start(walk->lane->items, walk->row);
        int64_t end = start + item_duration(walk->lane->items, walk->row, start);
        walk->time = MIN_OF(end, walk->range->end) - MAX_OF(start, walk->range->start);
        /* An instant counts at the range's edge, but what only ends or begins there does not. */
        bool has_instant = start == end || walk->range->start == walk->range->end;
        if (walk->time > 0 || (walk->time == 0 && has_instant))
            return true;
    }
    return false;
}

static uint32_t key_of(const Walk *walk)
{
    const Model *model = walk->timeline->model;
    TimelineKind kind = walk->kind;
    RowId row = walk->row;
    if (kind == TIMELINE_CPU)
        return sched_utid(model, row);
    if (kind == TIMELINE_STATES)
        return sonde_thread_state_state(walk->lane->items->table, row).index;
    RowId frame = kind == TIMELINE_ACTUAL ? timeline_frame_of(model, row) : NO_ROW;
    return (frame == NO_ROW ? slice_name(model, row) : frame_timeline_jank_tag(model, frame)).index;
}

static void add_up(Arena *arena, Walk walk, Totals *totals)
{
    const Model *model = walk.timeline->model;
    while (walk_next(&walk)) {
        if (walk.kind == TIMELINE_CPU && thread_is_idle(model, sched_utid(model, walk.row)))
            continue;
        uint32_t key = key_of(&walk);
        uint64_t *position = intmap_slot(arena, &totals->positions, key, NULL);
        if (*position == 0) {
            VEC_PUSH(arena, &totals->rows, (Total){key});
            *position = totals->rows.len;
        }
        Total *total = &totals->rows.items[*position - 1];
        total->count++;
        total->time = wrapping_add(total->time, walk.time);
        total->longest = MAX_OF(total->longest, walk.time);
    }
}

static int compare_totals(const void *left, const void *right)
{
    const Total *a = left;
    const Total *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->key, b->key);
}

static const char *label_of(Arena *arena, const Model *model, TimelineKind kind, uint32_t key)
{
    if (kind == TIMELINE_CPU)
        return arena_printf(arena, "%s · %s", label_thread(arena, model, key),
                            label_process(arena, model, thread_upid(model, key)));
    return kind == TIMELINE_STATES ? label_state(model, (StrId){key})
                                   : model_cstring(model, (StrId){key});
}

typedef struct {
    TimelineKind kind;
    const char *title, *heading;
} TotalsTable;

static void add_totals(Arena *arena, const Timeline *timeline, const TimelineRange *range,
                       const TotalsTable *table, Document *document)
{
    Totals totals = {0};
    for (size_t i = 0; i < range->tracks.len; i++) {
        const TimelineTrack *track = &timeline->tracks.items[range->tracks.items[i]];
        for (size_t depth = 0; track->kind == table->kind && depth < track->depth; depth++)
            add_up(arena, walk_lane(timeline, range, track, depth), &totals);
    }
    VEC_SORT(&totals.rows, compare_totals);

    const RowColumn columns[] = {
        {"name", table->heading},  {"time", "Time", UNIT_NS},       {"count", "Count", UNIT_COUNT},
        {"mean", "Mean", UNIT_NS}, {"longest", "Longest", UNIT_NS},
    };
    Section *section = document_section(document, timeline_kind_name(table->kind), table->title);
    Sheet *sheet = document_table(section, "totals", NULL, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN_OF(totals.rows.len, (size_t)MOST_TOTALS); i++) {
        const Total *total = &totals.rows.items[i];
        document_row(
            sheet,
            (Value[]){value_string(label_of(arena, timeline->model, table->kind, total->key)),
                      value_int(total->time), value_int(total->count),
                      value_int(total->time / total->count), value_int(total->longest)});
    }
    if (totals.rows.len > MOST_TOTALS)
        document_note(section, "The %d longest of %zu.", MOST_TOTALS, totals.rows.len);
}

/* A rail is taken to draw even power from the poll at position `at` to the next. */
static double energy_at(const Lane *lane, size_t at, int64_t time)
{
    const Model *model = lane->items->model;
    double energy = counter_value(model, lane_row(lane, at));
    int64_t polled = lane_start(lane, at);
    if (time <= polled || at + 1 == lane->len)
        return energy;
    return energy + (counter_value(model, lane_row(lane, at + 1)) - energy) *
                        (double)(time - polled) / (double)(lane_start(lane, at + 1) - polled);
}

/* Of a power rail, the energy that it used. NULL for an idle state. */
static const char *describe_change(Arena *arena, CounterUnit unit, Walk walk)
{
    const Lane *lane = walk.lane;
    if (strcmp(unit.symbol, COUNTER_IDLE) == 0)
        return NULL;
    if (!unit.is_rate)
        return counter_unit_format(arena, unit,
                                   lane_level(lane, walk.end - 1) - lane_level(lane, walk.at));
    double used = energy_at(lane, walk.end - 1, walk.range->end) -
                  energy_at(lane, walk.at, walk.range->start);
    unit.symbol = "J";
    return used >= 0 ? counter_unit_format(arena, unit, used) : NULL;
}

static void add_counter(Arena *arena, const TimelineTrack *track, Walk walk, Sheet *sheet)
{
    if (walk.at == walk.end)
        return;
    double low;
    double high;
    lane_extremes(walk.lane, walk.at, walk.end, &low, &high);
    double last = lane_level(walk.lane, walk.end - 1);
    const char *change = describe_change(arena, track->unit, walk);
    document_row(sheet, (Value[]){value_string(track->name),
                                  value_string(counter_unit_format(arena, track->unit, low)),
                                  value_string(counter_unit_format(arena, track->unit, high)),
                                  value_string(counter_unit_format(arena, track->unit, last)),
                                  value_string(change)});
}

static void add_logs(Walk walk, Document *document)
{
    static const RowColumn COLUMNS[] = {{"time", "Time", UNIT_TIMESTAMP},
                                        {"level", "Level"},
                                        {"tag", "Tag"},
                                        {"message", "Message"}};
    const Model *model = walk.timeline->model;
    Section *section = document_section(document, "logs", "Logs");
    Sheet *sheet = document_table(section, "lines", NULL, COLUMNS, COUNT_OF(COLUMNS));
    for (size_t count = 0; count < MOST_LOGS && walk_next(&walk); count++) {
        AndroidLogRow log = android_logs_row(model, walk.row);
        document_row(sheet, (Value[]){value_int(item_start(walk.lane->items, walk.row)),
                                      value_string(label_log_level(log.prio)),
                                      value_text(model_text(model, log.tag)),
                                      value_text(model_text(model, log.msg))});
    }
    if (walk.at < walk.end)
        document_note(section, "The first %d lines. Select less to see the rest.", MOST_LOGS);
}

Document *timeline_totals(Arena *arena, const Timeline *timeline, const TimelineRange *range,
                          Error *err)
{
    static const TotalsTable TABLES[] = {
        {TIMELINE_ACTUAL, "Frames", "Jank"},
        {TIMELINE_STATES, "Thread states", "State"},
        {TIMELINE_SLICES, "Slices", "Name"},
        {TIMELINE_CPU, "On the CPUs", "Thread"},
    };
    static const RowColumn COUNTER_COLUMNS_SHOWN[] = {{"name", "Counter"},
                                                      {"min", "Lowest"},
                                                      {"max", "Highest"},
                                                      {"last", "Last"},
                                                      {"change", "Change"}};
    if (!timeline_prepare(timeline, range->tracks, err))
        return NULL;
    Document *document = document_new(arena);
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        add_totals(arena, timeline, range, &TABLES[i], document);

    Sheet *counters = document_table(document_section(document, "counters", "Counters"), "values",
                                     NULL, COUNTER_COLUMNS_SHOWN, COUNT_OF(COUNTER_COLUMNS_SHOWN));
    for (size_t i = 0; i < range->tracks.len; i++) {
        const TimelineTrack *track = &timeline->tracks.items[range->tracks.items[i]];
        if (track->kind == TIMELINE_COUNTER)
            add_counter(arena, track, walk_lane(timeline, range, track, 0), counters);
        else if (track->kind == TIMELINE_LOGS)
            add_logs(walk_lane(timeline, range, track, 0), document);
    }
    return document;
}

static ProfileThread thread_of(Profile *profile, const Timeline *timeline,
                               const TimelineTrack *track)
{
    StrId group = profile_intern(profile, bytes_of(timeline->groups.items[track->group].name));
    return (ProfileThread){track->group, 0, group, profile_intern(profile, bytes_of(track->name))};
}

/* Each slice's time goes to its own stack and is taken from its parent's, which leaves self time.
 * Lanes are in order of depth, so a parent is always seen first. */
static void add_slices(Profile *profile, const Timeline *timeline, const TimelineRange *range,
                       const TimelineTrack *track)
{
    const Model *model = timeline->model;
    ProfileMeasure *measure = profile_measure(profile, BYTES("slices"), UNIT_NS);
    measure->label = profile_intern(profile, BYTES("Slices"));
    uint32_t thread = profile_thread(profile, thread_of(profile, timeline, track));
    IntMap stacks = {0};
    for (size_t depth = 0; depth < track->depth; depth++) {
        for (Walk walk = walk_lane(timeline, range, track, depth); walk_next(&walk);) {
            StrId name = profile_intern(
                profile, bytes_of(model_cstring(model, slice_name(model, walk.row))));
            uint32_t parent =
                (uint32_t)intmap_get(&stacks, slice_parent_id(model, walk.row), PROFILE_ROOT);
            uint32_t stack =
                profile_stack(profile, parent, profile_function(profile, (ProfileFunction){name}));
            intmap_put(profile->arena, &stacks, walk.row, stack);
            profile_add(profile, measure, (ProfileEntry){stack, thread, 1, walk.time});
            if (parent != PROFILE_ROOT)
                profile_add(profile, measure, (ProfileEntry){parent, thread, 0, -walk.time});
        }
    }
    intmap_release(profile->arena, &stacks);
}

static bool add_threads(const Timeline *timeline, TrackIds tracks, bool *threads)
{
    bool has_any = false;
    for (size_t i = 0; i < tracks.len; i++) {
        Utid utid = timeline->tracks.items[tracks.items[i]].utid;
        if (utid != NO_ROW)
            threads[utid] = has_any = true;
    }
    return has_any;
}

static void narrow_to_tracks(Arena *arena, const Timeline *timeline, TrackIds tracks,
                             ProfileOptions *options)
{
    bool *threads = ARENA_ARRAY(arena, bool, thread_row_count(timeline->model));
    bool *is_added = ARENA_ARRAY(arena, bool, timeline->groups.len);
    bool has_own = add_threads(timeline, tracks, threads), has_threads = has_own;
    for (size_t i = 0; i < tracks.len && !has_own; i++) {
        const TimelineTrack *track = &timeline->tracks.items[tracks.items[i]];
        if (track->kind == TIMELINE_CPU)
            intmap_put(arena, &options->cpus, track->keys.items[0], 1);
        else if (!is_added[track->group])
            has_threads |=
                add_threads(timeline, timeline->groups.items[track->group].tracks, threads);
        is_added[track->group] |= track->kind != TIMELINE_CPU;
    }
    options->threads = has_threads && options->cpus.len == 0 ? threads : NULL;
}

Profile *timeline_profile(Arena *arena, const Timeline *timeline, const TimelineRange *range,
                          Error *err)
{
    const Model *model = timeline->model;
    if (!timeline_prepare(timeline, range->tracks, err))
        return NULL;
    ProfileOptions options = {.only_samples = true, .start = range->start, .end = range->end};
    narrow_to_tracks(arena, timeline, range->tracks, &options);
    Profile *profile = profile_new(arena);
    if (perf_sample_row_count(model) > 0 && !profile_add_recording(profile, model, &options, err))
        return NULL;
    for (size_t i = 0; i < range->tracks.len; i++) {
        const TimelineTrack *track = &timeline->tracks.items[range->tracks.items[i]];
        if (track->kind == TIMELINE_SLICES)
            add_slices(profile, timeline, range, track);
    }
    return profile;
}
