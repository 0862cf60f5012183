/* Finds the same avoidable thing done again and again, and disk work on the main thread. */
#include <inttypes.h>

#include "analysis/android/binder_calls.h"
#include "analysis/explain/waste/waste.h"
#include "analysis/facts/identity.h"
#include "analysis/facts/process_names.h"
#include "analysis/facts/stable_names.h"
#include "base/clock.h"
#include "base/hash.h"
#include "model/schema_core.h"

#define LEAST_COST (20 * NS_PER_MS)
#define LEAST_SHARE 0.01 /* Of the time from the first occurrence to the last. */
#define LEAST_SPAN (NS_PER_SECOND / 2)
#define LEAST_STORAGE_COST (50 * NS_PER_MS)
#define LONG_STORAGE_WAIT (16 * NS_PER_MS)

enum { FEWEST_TIMES = 10, FEWEST_A_SECOND = 10 };

typedef enum {
    CHORE_BINDER,
    CHORE_INFLATION,
    CHORE_UPLOAD,
    CHORE_DISK,
    CHORE_STORAGE,
    CHORE_COUNT
} Chore;

static const struct {
    const char *noun;
    Cause cause;
} chores[CHORE_COUNT] = {
    [CHORE_BINDER] = {"a binder call", CAUSE_BINDER},
    [CHORE_INFLATION] = {"inflating views", CAUSE_WORK},
    [CHORE_UPLOAD] = {"a texture upload", CAUSE_WORK},
    [CHORE_DISK] = {"a wait for the disk", CAUSE_IO},
    [CHORE_STORAGE] = {"database or preferences work", CAUSE_WORK},
};

/* The occurrences of one chore in one place. */
typedef struct {
    Chore chore;
    RowId place; /* One of the app's own slices around it, or NO_ROW. */
    Upid server;
    bool is_on_main, is_inferred;
    Stretches stretches;
} Habit;

typedef struct {
    const Waste *waste;
    Lookup *lookup;
    Out *buffer;
    VEC(Habit) habits;
    IntMap positions;
} Census;

static void count(Census *census, Habit like, Stretch stretch)
{
    const Waste *waste = census->waste;
    if (span_length(stretch.span) == 0 || span_set_holds(waste->launches, stretch.span.start))
        return;
    like.is_on_main = stretch.utid == waste->explainer->main_thread;
    uint64_t place = like.place == NO_ROW
                         ? 0
                         : hash_bytes(stable_slice_name(
                               lookup_slice_name(census->lookup, like.place), census->buffer));
    uint64_t key =
        hash_combine(hash_combine(place, like.server), intmap_pair(like.chore, like.is_on_main));
    size_t at = intmap_get(&census->positions, key, census->habits.len);
    if (at >= census->habits.len) {
        intmap_put(waste->scratch, &census->positions, key, at);
        VEC_PUSH(waste->scratch, &census->habits, like);
    }
    VEC_PUSH(waste->scratch, &census->habits.items[at].stretches, stretch);
}

/* Every frame has to talk to the compositor. */
static bool is_compositor(const Model *model, Upid upid)
{
    return upid != NO_ROW &&
           bytes_is(bytes_basename(process_names_get(model, upid)), "surfaceflinger");
}

/* Reads what a slice is an occurrence of. False if nothing. */
static bool read_slice(Lookup *lookup, const AppThread *thread, RowId slice, Habit *like)
{
    const SliceMeaning *meaning = lookup_meaning(lookup, slice);
    *like = (Habit){.server = NO_ROW};
    if (meaning->role == ROLE_BINDER) {
        BinderCall call;
        Utid server = binder_calls_follow(lookup, slice, &call)
                          ? lookup_slice_thread(lookup, call.server)
                          : NO_ROW;
        like->chore = CHORE_BINDER;
        like->server = server == NO_ROW ? NO_ROW : thread_upid(lookup->model, server);
        return thread->role == THREAD_OWN && like->server != NO_ROW && call.is_sync &&
               !is_compositor(lookup->model, like->server);
    }
    like->chore = meaning->topic == TOPIC_INFLATION ? CHORE_INFLATION
                  : meaning->topic == TOPIC_UPLOAD  ? CHORE_UPLOAD
                                                    : CHORE_STORAGE;
    bool is_storage = meaning->topic == TOPIC_DATABASE || meaning->topic == TOPIC_PREFERENCES;
    return like->chore != CHORE_STORAGE ||
           (is_storage && thread_is_main_thread(lookup->model, thread->utid) == 1);
}

static void count_slices(Census *census, const AppThread *thread)
{
    Lookup *lookup = census->lookup;
    RowSpan slices = lookup_thread_slices(lookup, thread->utid);
    int64_t counted_until = INT64_MIN; /* What is inside an occurrence is part of it. */
    for (size_t i = 0; i < slices.len; i++) {
        RowId slice = slices.rows[i];
        Habit like;
        if (!read_slice(lookup, thread, slice, &like) || slice_dur(lookup->model, slice) <= 0 ||
            slice_ts(lookup->model, slice) < counted_until)
            continue;
        like.place = thread->role == THREAD_OWN ? lookup_own_slice(lookup, slice) : NO_ROW;
        Stretch stretch = {thread->utid, lookup_slice_span(lookup, slice)};
        counted_until = stretch.span.end;
        count(census, like, stretch);
    }
}

/* Reads what a state is an occurrence of. Without the driver's events, a binder call shows as a
 * sleep inside a slice that another process's binder thread ends. */
static bool read_wait(const Census *census, Utid utid, RowId state, RowId next, Habit *like)
{
    const Model *model = census->lookup->model;
    const Explainer *explainer = census->waste->explainer;
    const Table *table = lookup_state_table(census->lookup);
    char letter = model_cstring(model, sonde_thread_state_state(table, state))[0];
    const bool *has = explainer->explanation->evidence.has;
    if (letter == 'D') {
        int64_t io_wait = sonde_thread_state_io_wait(table, state);
        *like = (Habit){.chore = CHORE_DISK, .server = NO_ROW, .is_inferred = io_wait != 1};
        return utid == explainer->main_thread &&
               (io_wait == 1 || (io_wait == CELL_NULL && !has[EVIDENCE_BLOCKED_REASONS]));
    }
    Utid waker =
        letter == 'S' && !has[EVIDENCE_BINDER] ? thread_states_waker(model, table, next) : NO_ROW;
    if (waker == NO_ROW || thread_upid(model, waker) == thread_upid(model, utid))
        return false;
    *like = (Habit){.chore = CHORE_BINDER, .server = thread_upid(model, waker)};
    return accountant_thread_role(explainer->accountant, waker) == THREAD_BINDER &&
           !is_compositor(model, like->server);
}

static bool is_counted_whole(Lookup *lookup, RowId slice)
{
    SliceTopic topic = slice == NO_ROW ? TOPIC_NONE : lookup_meaning(lookup, slice)->topic;
    return topic == TOPIC_DATABASE || topic == TOPIC_PREFERENCES || topic == TOPIC_INFLATION;
}

static void count_waits(Census *census, Utid utid)
{
    Lookup *lookup = census->lookup;
    const Table *table = lookup_state_table(lookup);
    RowSpan states = lookup_states(lookup, utid);
    for (size_t i = 0; i + 1 < states.len; i++) {
        Habit like;
        if (!read_wait(census, utid, states.rows[i], states.rows[i + 1], &like))
            continue;
        Stretch stretch = {utid, thread_states_span(table, states.rows[i])};
        int64_t until;
        RowId slice = lookup_slice_at(lookup, utid, stretch.span.start, &until);
        if ((like.chore == CHORE_BINDER && slice == NO_ROW) || is_counted_whole(lookup, slice))
            continue;
        like.place = lookup_own_slice(lookup, slice);
        count(census, like, stretch);
    }
}

static int compare_stretches(const void *left, const void *right)
{
    const Stretch *a = left, *b = right;
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : COMPARE(a->utid, b->utid);
}

static int64_t unreported_time(const Waste *waste, Stretches stretches)
{
    int64_t time = 0;
    for (size_t i = 0; i < stretches.len; i++) {
        TimeSpan span = stretches.items[i].span;
        time = wrapping_add(time, span_length(span) -
                                      span_set_overlap(waste->explainer->reported.earlier, span));
    }
    return time;
}

/* How many of the app's frames hold one of the stretches, which are in order. */
static size_t count_frames(const FrameSet *set, Stretches stretches)
{
    size_t frames = 0, next = 0;
    for (size_t i = 0; i < set->frames.len; i++) {
        TimeSpan frame = set->frames.items[i]->span;
        while (next < stretches.len && stretches.items[next].span.start < frame.start)
            next++;
        if (next < stretches.len && stretches.items[next].span.start < frame.end) {
            frames++;
            next++;
        }
    }
    return frames;
}

/* "in 460 of 464 frames" or "31 times a second". NULL if it is rare. */
static const char *describe_frequency(const Waste *waste, Stretches stretches, int64_t cost)
{
    const FrameSet *set = &waste->explainer->explanation->frames;
    int64_t span =
        span_length((TimeSpan){stretches.items[0].span.start, VEC_LAST(&stretches).span.end});
    if (stretches.len < FEWEST_TIMES || cost < LEAST_COST ||
        (double)cost < (double)span * LEAST_SHARE)
        return NULL;
    size_t frames = count_frames(set, stretches);
    if (frames >= FEWEST_TIMES && frames > set->frames.len / 2)
        return arena_printf(waste->scratch, "in %zu of %zu frames", frames, set->frames.len);
    double rate = (double)stretches.len * NS_PER_SECOND / (double)MAX_OF(span, 1);
    return span >= LEAST_SPAN && rate >= FEWEST_A_SECOND
               ? arena_printf(waste->scratch, "%.0f times a second", rate)
               : NULL;
}

static void report_repeated(const Census *census, const Habit *habit, const char *frequency)
{
    const Waste *waste = census->waste;
    Arena *arena = waste->explainer->arena;
    Finding finding =
        waste_describe(waste, FINDING_REPEATED_WORK, chores[habit->chore].cause, habit->stretches);
    finding.count = (int64_t)habit->stretches.len;
    finding.is_inferred |= habit->is_inferred;
    Out *title = out_to_memory(arena);
    out_printf(title, "Repeated work: %s", chores[habit->chore].noun);
    if (habit->server != NO_ROW)
        out_printf(title, " to %s",
                   identity_describe_process(arena, census->lookup->model, habit->server));
    if (habit->place != NO_ROW)
        out_printf(title, " in %.*s",
                   BYTES_ARG(stable_short_name(lookup_slice_name(census->lookup, habit->place),
                                               census->buffer)));
    out_printf(title, ", %s, %s in all", frequency,
               units_format(UNIT_NS, (double)finding.lost).text);
    finding.title = out_cstring(title);
    VEC_PUSH(
        arena, &finding.notes,
        arena_printf(arena, "It happened %" PRId64 " times, for about %s each.", finding.count,
                     units_format(UNIT_NS, (double)finding.total / (double)finding.count).text));
    waste_report(waste, &finding);
}

static void report_storage(const Waste *waste, Stretches stretches, bool is_inferred)
{
    int64_t longest = 0;
    for (size_t i = 0; i < stretches.len; i++)
        longest = MAX_OF(longest, unreported_time(waste, (Stretches){&stretches.items[i], 1}));
    if (unreported_time(waste, stretches) < LEAST_STORAGE_COST && longest < LONG_STORAGE_WAIT)
        return;
    Finding finding = waste_describe(waste, FINDING_MAIN_THREAD_IO, CAUSE_IO, stretches);
    finding.count = (int64_t)stretches.len;
    finding.is_inferred |= is_inferred;
    if (is_inferred)
        VEC_PUSH(waste->explainer->arena, &finding.notes,
                 "The kernel gave no reason for these waits. A wait for a kernel lock, or for a "
                 "child in vfork, looks the same.");
    finding.title = arena_printf(
        waste->explainer->arena, "%s on the main thread: %" PRId64 " time%s, %s in all",
        is_inferred ? "Probable disk work" : "Disk and database work", finding.count,
        finding.count == 1 ? "" : "s", units_format(UNIT_NS, (double)finding.lost).text);
    waste_report(waste, &finding);
}

void waste_find_repeated(Waste *waste)
{
    Census census = {.waste = waste,
                     .lookup = waste->explainer->lookup,
                     .buffer = out_to_memory(waste->scratch)};
    for (size_t i = 0; i < waste->threads.len; i++) {
        count_slices(&census, &waste->threads.items[i]);
        if (waste->threads.items[i].role == THREAD_OWN)
            count_waits(&census, waste->threads.items[i].utid);
    }

    Stretches storage = {0};
    bool is_inferred = false;
    for (Habit *habit = census.habits.items;
         habit && habit < census.habits.items + census.habits.len; habit++) {
        VEC_SORT(&habit->stretches, compare_stretches);
        const char *frequency =
            describe_frequency(waste, habit->stretches, unreported_time(waste, habit->stretches));
        if (frequency) {
            report_repeated(&census, habit, frequency);
        } else if (habit->chore == CHORE_DISK || habit->chore == CHORE_STORAGE) {
            is_inferred |= habit->is_inferred;
            for (size_t i = 0; i < habit->stretches.len; i++)
                VEC_PUSH(waste->scratch, &storage, habit->stretches.items[i]);
        }
    }
    report_storage(waste, storage, is_inferred);
}
