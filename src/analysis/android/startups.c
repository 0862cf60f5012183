#include "analysis/android/startups.h"

#include "analysis/android/launch_markers.h"
#include "analysis/engines/flutter.h"
#include "analysis/facts/app.h"
#include "analysis/facts/process_names.h"
#include "base/clock.h"
#include "base/hash.h"
#include "model/schema_core.h"

/* A trampoline's launch may be closed a moment before the next one opens. */
#define TRAMPOLINE_GAP (100 * NS_PER_MS)
/* A process that draws later than this was started for something else. */
#define LONGEST_UNMARKED (10 * NS_PER_SECOND)

typedef struct {
    Lookup *lookup;
    const UiFrames *frames;
    RowList steps; /* The slices that mark the steps of a launch, of every app. */
    RowList *steps_by_thread;
    VEC(RowList) namesakes;    /* Processes whose names end alike, oldest first. */
    IntMap namesake_positions; /* By ending_of. */
} Search;

const char *startups_type_name(StartupType type)
{
    static const char *const names[] = {NULL, "cold", "warm", "hot"};
    return names[type];
}

int64_t startups_time_to(const Lookup *lookup, const Startup *startup, const UiFrame *frame)
{
    return frame
               ? wrapping_sub(lookup_slice_span(lookup, frame->first_draw).end, startup->span.start)
               : CELL_NULL;
}

static size_t count_before(const Search *search, RowList steps, int64_t ts)
{
    return lookup_count_until(slice_table(search->lookup->model), (RowSpan){steps.items, steps.len},
                              wrapping_sub(ts, 1));
}

/* A thread's first step of that role within `span`. */
static RowId find_step(const Search *search, SliceRole role, TimeSpan span, Utid utid)
{
    RowList steps = search->steps_by_thread[utid];
    for (size_t i = count_before(search, steps, span.start);
         i < steps.len && slice_ts(search->lookup->model, steps.items[i]) < span.end; i++)
        if (lookup_meaning(search->lookup, steps.items[i])->role == role)
            return steps.items[i];
    return NO_ROW;
}

/* The first of the app's main threads to resume an activity within `span`. */
static Utid find_resuming_thread(const Search *search, const char *app, TimeSpan span)
{
    const Model *model = search->lookup->model;
    RowList steps = search->steps;
    for (size_t i = count_before(search, steps, span.start);
         i < steps.len && slice_ts(model, steps.items[i]) < span.end; i++) {
        Utid utid = lookup_slice_thread(search->lookup, steps.items[i]);
        if (utid != NO_ROW && app_has_main_thread(model, app, utid) &&
            lookup_meaning(search->lookup, steps.items[i])->role == ROLE_ACTIVITY_RESUME)
            return utid;
    }
    return NO_ROW;
}

/* A process may be known only by the end of its name, as its main thread has it. */
static uint64_t ending_of(Bytes name)
{
    return hash_bytes(bytes_skip(name, name.len - MIN_OF(name.len, (size_t)THREAD_NAME_LENGTH)));
}

/* Without the app's own slices, its newest process that was there in time must do. */
static Upid guess_process(const Search *search, Bytes package, int64_t until)
{
    const Model *model = search->lookup->model;
    size_t at = intmap_get(&search->namesake_positions, ending_of(package), SIZE_MAX);
    RowList namesakes = at < search->namesakes.len ? search->namesakes.items[at] : (RowList){0};
    size_t low = 0, high = namesakes.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process_start_ts(model, namesakes.items[middle]) < until)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0) {
        Bytes name = process_names_get(model, namesakes.items[low]);
        if (bytes_equal(name, package) || name.len == THREAD_NAME_LENGTH)
            return namesakes.items[low];
    }
    return NO_ROW;
}

static void find_process(const Search *search, Startup *startup)
{
    const Model *model = search->lookup->model;
    const char *app = arena_cstring(search->lookup->arena, startup->package);
    startup->main_thread = find_resuming_thread(search, app, startup->span);
    if (startup->main_thread != NO_ROW) {
        startup->upid = thread_upid(model, startup->main_thread);
        return;
    }
    startup->upid = guess_process(search, startup->package, startup->span.end);
    if (startup->upid != NO_ROW)
        startup->main_thread = process_names_main_thread(model, startup->upid);
}

/* The earliest step tells the type. Each later one should be there too, but Android 7, for one,
 * marks no resume in a new activity. */
static void find_type(const Search *search, Startup *startup)
{
    static const struct {
        SliceRole role;
        StartupType type;
    } steps[] = {{ROLE_BIND_APPLICATION, STARTUP_COLD},
                 {ROLE_ACTIVITY_START, STARTUP_WARM},
                 {ROLE_ACTIVITY_RESUME, STARTUP_HOT}};
    for (size_t i = 0; i < COUNT_OF(steps) && startup->main_thread != NO_ROW; i++) {
        if (find_step(search, steps[i].role, startup->span, startup->main_thread) == NO_ROW)
            startup->is_type_guessed |= startup->type != STARTUP_UNKNOWN;
        else if (startup->type == STARTUP_UNKNOWN)
            startup->type = steps[i].type;
    }
}

static const UiFrame *first_frame(const Search *search, Upid upid, int64_t ts)
{
    return upid == NO_ROW ? NULL : ui_frames_first_drawn(search->frames, search->lookup, upid, ts);
}

static int compare_starts(const void *left, const void *right)
{
    const Startup *a = left, *b = right;
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : COMPARE(a->id, b->id);
}

/* Before Android 10 a hot start has no marker: it is a resume outside any launch. */
static void add_unmarked_resumes(const Search *search, Startups *startups)
{
    const Model *model = search->lookup->model;
    size_t marked = startups->len, next = 0;
    for (size_t i = 0; i < search->steps.len; i++) {
        RowId step = search->steps.items[i];
        Utid utid = lookup_slice_thread(search->lookup, step);
        int64_t ts = slice_ts(model, step);
        while (next < marked && startups->items[next].span.end < ts)
            next++;
        if (lookup_meaning(search->lookup, step)->role != ROLE_ACTIVITY_RESUME || utid == NO_ROW ||
            thread_is_main_thread(model, utid) != 1 ||
            (next < marked && startups->items[next].span.start <= ts))
            continue;

        Upid upid = thread_upid(model, utid);
        const UiFrame *frame = first_frame(search, upid, ts);
        if (!frame)
            continue;
        Startup hot = {(int64_t)startups->len,
                       {ts, wrapping_add(frame->ts, frame->dur)},
                       process_names_get(model, upid),
                       STARTUP_HOT};
        VEC_PUSH(search->lookup->arena, startups, hot);
    }
}

/* Without the markers, a process that draws soon after its fork has had a cold start. */
static void add_unmarked_forks(const Search *search, Startups *startups)
{
    const Model *model = search->lookup->model;
    bool *has_drawn = ARENA_ARRAY(search->lookup->arena, bool, process_row_count(model));
    for (size_t i = 0; i < search->frames->frames.len; i++) {
        const UiFrame *frame = &search->frames->frames.items[i];
        if (!frame->draw_count || has_drawn[frame->upid])
            continue;
        has_drawn[frame->upid] = true;
        TimeSpan span = {process_start_ts(model, frame->upid),
                         lookup_slice_span(search->lookup, frame->first_draw).end};
        if (span.start == CELL_NULL || span_length(span) == 0 ||
            span_length(span) > LONGEST_UNMARKED)
            continue;
        VEC_PUSH(search->lookup->arena, startups,
                 (Startup){.id = (int64_t)startups->len,
                           .span = span,
                           .package = process_names_get(model, frame->upid),
                           .type = STARTUP_COLD,
                           .upid = frame->upid,
                           .main_thread = lookup_slice_thread(search->lookup, frame->do_frame),
                           .is_unmarked = true,
                           .initial_frame = frame});
    }
    VEC_SORT(startups, compare_starts);
}

static bool leads_to(const Search *search, const Startup *first, const Startup *next)
{
    if (!bytes_equal(first->package, next->package) ||
        wrapping_sub(next->span.start, first->span.end) > TRAMPOLINE_GAP)
        return false;
    const UiFrame *frame = first_frame(search, next->upid, first->span.start);
    return frame && frame->ts >= next->span.start;
}

static void join_trampolines(const Search *search, Startups *startups)
{
    size_t kept = 0;
    for (size_t i = 0; i < startups->len; i++) {
        Startup next = startups->items[i];
        Startup *last = kept ? &startups->items[kept - 1] : NULL;
        if (!last || !leads_to(search, last, &next)) {
            startups->items[kept++] = next;
            continue;
        }
        last->span.end = MAX_OF(last->span.end, next.span.end);
        last->upid = next.upid;
        last->main_thread = next.main_thread;
        last->trampolines++;
    }
    startups->len = kept;
}

/* `until` is the app's next launch, whose frames are not this one's. */
static void find_displays(const Search *search, Startup *startup, int64_t until)
{
    const UiFrame *initial = first_frame(search, startup->upid, startup->span.start);
    if (!initial || initial->ts >= until)
        return;
    startup->initial_frame = initial;
    RowId report = startup->main_thread == NO_ROW
                       ? NO_ROW
                       : find_step(search, ROLE_FULLY_DRAWN, (TimeSpan){startup->span.start, until},
                                   startup->main_thread);
    if (report != NO_ROW)
        startup->full_frame = ui_frames_first_unfinished(
            search->frames, search->lookup, startup->upid, slice_ts(search->lookup->model, report));
}

static Search begin_search(Lookup *lookup, const UiFrames *frames)
{
    uint64_t steps = ROLE_BIT(ROLE_BIND_APPLICATION) | ROLE_BIT(ROLE_ACTIVITY_START) |
                     ROLE_BIT(ROLE_ACTIVITY_RESUME) | ROLE_BIT(ROLE_FULLY_DRAWN);
    Search search = {lookup, frames, lookup_search(lookup, steps),
                     ARENA_ARRAY(lookup->arena, RowList, thread_row_count(lookup->model))};
    for (size_t i = 0; i < search.steps.len; i++) {
        Utid utid = lookup_slice_thread(lookup, search.steps.items[i]);
        if (utid != NO_ROW)
            VEC_PUSH(lookup->arena, &search.steps_by_thread[utid], search.steps.items[i]);
    }
    for (Upid upid = 0; upid < process_row_count(lookup->model); upid++) {
        uint64_t ending = ending_of(process_names_get(lookup->model, upid));
        size_t at = intmap_get(&search.namesake_positions, ending, search.namesakes.len);
        intmap_put(lookup->arena, &search.namesake_positions, ending, at);
        VEC_EXTEND_TO(lookup->arena, &search.namesakes, at + 1);
        VEC_PUSH(lookup->arena, &search.namesakes.items[at], upid);
    }
    return search;
}

Startups startups_find(Lookup *lookup, const UiFrames *frames)
{
    Search search = begin_search(lookup, frames);
    Startups startups = launch_markers_read(lookup);
    if (launch_markers_generation(lookup) < 29)
        add_unmarked_resumes(&search, &startups);
    VEC_SORT(&startups, compare_starts);
    for (size_t i = 0; i < startups.len; i++)
        find_process(&search, &startups.items[i]);
    join_trampolines(&search, &startups);

    IntMap next_launch = {0}; /* By process. */
    for (size_t i = startups.len; i-- > 0;) {
        Startup *startup = &startups.items[i];
        if (startup->type == STARTUP_UNKNOWN)
            find_type(&search, startup);
        find_displays(&search, startup,
                      (int64_t)intmap_get(&next_launch, startup->upid, INT64_MAX));
        intmap_put(lookup->arena, &next_launch, startup->upid, (uint64_t)startup->span.start);
    }
    if (startups.len == 0 && search.steps.len == 0)
        add_unmarked_forks(&search, &startups);
    flutter_find_starts(lookup, &startups);
    VEC_SORT(&startups, compare_starts);
    return startups;
}
