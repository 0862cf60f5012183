#include "analysis/derived.h"
#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "analysis/power/suspends.h"
#include "analysis/power/wakelocks.h"
#include "analysis/trace/lookup.h"
#include "base/clock.h"
#include "base/hash.h"
#include "model/args.h"
#include "model/schema_core.h"

// clang-format off
#define WAKELOCK_COLUMNS(X, T) \
    X(T, ts,       Int,  COL_SORTED,   "When it was taken, or the recording's start") \
    X(T, dur,      Int,  COL_PLAIN,    "How long it was held within the recording") \
    X(T, name,     Text, COL_NULLABLE, "Its tag") \
    X(T, source,   Text, COL_PLAIN,    "power_service, atrace, battery_stats or kernel") \
    X(T, upid,     Ref,  COL_NULLABLE, "The process that it was held for") \
    X(T, uid,      Int,  COL_NULLABLE, "The Unix user that it was held for") \
    X(T, is_open,  Int,  COL_PLAIN,    "1 if it was still held when the recording ended") \
    X(T, slice_id, Ref,  COL_PLAIN,    "The slice that tells of it")
// clang-format on

TABLE_DECLARE(sonde_wakelock, WakelockRow, WAKELOCK_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_wakelock, WAKELOCK_COLUMNS, "Each time that a wakelock was held")

/* Battery statistics tell of a wakelock only once it has been held for this long. */
#define LONG_WAKE_AFTER (60 * NS_PER_SECOND)

typedef VEC(Wakelock) Wakelocks;

typedef struct {
    Lookup *lookup;
    IntMap by_uid, by_pid; /* Processes. */
    Wakelocks found;
} Finder;

static void index_processes(Finder *finder)
{
    const Model *model = finder->lookup->model;
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        uint64_t uid = (uint64_t)process_uid(model, upid);
        intmap_put(finder->lookup->arena, &finder->by_pid, (uint64_t)process_pid(model, upid),
                   upid);
        if (process_uid(model, upid) != CELL_NULL && !intmap_find(&finder->by_uid, uid))
            intmap_put(finder->lookup->arena, &finder->by_uid, uid, upid);
    }
}

/* Many processes of the system share a user, but an app has its own. */
static Upid app_of_user(const Finder *finder, int64_t uid)
{
    enum { USERS_APART = 100000, FIRST_APP = 10000 };
    bool is_app = uid >= 0 && uid % USERS_APART >= FIRST_APP;
    return is_app ? (Upid)intmap_get(&finder->by_uid, (uint64_t)uid, NO_ROW) : NO_ROW;
}

static Wakelock hold_of(const Finder *finder, RowId slice, WakelockSource source)
{
    return (Wakelock){.span = lookup_slice_span(finder->lookup, slice),
                      .name = lookup_slice_name(finder->lookup, slice),
                      .source = source,
                      .upid = NO_ROW,
                      .uid = CELL_NULL,
                      .is_open = slice_dur(finder->lookup->model, slice) < 0,
                      .slice = slice};
}

static int64_t number_of(const Model *model, RowId slice, const char *key)
{
    Arg arg;
    bool has = args_find(model, slice_arg_set_id(model, slice), model_find(model, key), &arg);
    return has && arg.type == ARG_INT ? arg.integer : CELL_NULL;
}

/* Only a partial wakelock keeps the CPU awake by itself; the others are about the screen. */
static void add_from_service(Finder *finder, RowId slice)
{
    enum { LEVEL_MASK = 0xffff, PARTIAL = 1 };
    const Model *model = finder->lookup->model;
    if ((number_of(model, slice, "flags") & LEVEL_MASK) != PARTIAL)
        return;
    Wakelock hold = hold_of(finder, slice, WAKELOCK_POWER_SERVICE);
    int64_t owner = number_of(model, slice, "owner_uid"),
            user = number_of(model, slice, "work_uid");
    hold.uid = user >= 0 ? user : owner;
    if (hold.uid == owner)
        hold.upid = (Upid)intmap_get(&finder->by_pid,
                                     (uint64_t)number_of(model, slice, "owner_pid"), NO_ROW);
    if (hold.upid == NO_ROW)
        hold.upid = app_of_user(finder, hold.uid);
    VEC_PUSH(finder->lookup->arena, &finder->found, hold);
}

/* PowerManager writes these in the process that takes the lock. */
static void add_from_atrace(Finder *finder, RowId slice)
{
    const Model *model = finder->lookup->model;
    Wakelock hold = hold_of(finder, slice, WAKELOCK_ATRACE);
    if (bytes_ends_with(hold.name, ")") && bytes_eat(&hold.name, "WakeLock ("))
        hold.name.len--;
    hold.upid = identity_track_process(model, slice_track_id(model, slice));
    hold.uid = hold.upid == NO_ROW ? CELL_NULL : process_uid(model, hold.upid);
    VEC_PUSH(finder->lookup->arena, &finder->found, hold);
}

static void add_from_kernel(Finder *finder, RowId slice)
{
    Wakelock hold = hold_of(finder, slice, WAKELOCK_KERNEL);
    if (bytes_ends_with(hold.name, ")") && bytes_eat(&hold.name, "Wakelock("))
        hold.name.len--;
    VEC_PUSH(finder->lookup->arena, &finder->found, hold);
}

static void add_slices(Finder *finder)
{
    const Model *model = finder->lookup->model;
    for (RowId track = 0; track < track_row_count(model); track++) {
        Bytes name = model_text(model, track_name(model, track));
        void (*add)(Finder *, RowId) =
            bytes_is(name, "app_wakelock_events") ? add_from_service
            : bytes_is(name, "WakeLocks") || bytes_starts_with(name, "WakeLock (") ? add_from_atrace
            : bytes_starts_with(name, "Wakelock(")                                 ? add_from_kernel
                                                                                   : NULL;
        RowSpan slices = add ? lookup_slices(finder->lookup, track) : (RowSpan){0};
        for (size_t i = 0; i < slices.len; i++)
            add(finder, slices.rows[i]);
    }
}

/* They are pairs of instants: +longwake=10123:"tag", and the same with a minus. */
static void add_long_wakes(Finder *finder)
{
    Lookup *lookup = finder->lookup;
    RowList marks = lookup_slices_of_tracks(lookup, "battery_stats.longwake");
    IntMap latest = {0};
    for (size_t i = 0; i < marks.len; i++) {
        Wakelock hold = hold_of(finder, marks.items[i], WAKELOCK_BATTERY_STATS);
        int64_t ts = hold.span.start;
        bool begins = bytes_eat(&hold.name, "+longwake=");
        if (!begins && !bytes_eat(&hold.name, "-longwake="))
            continue;
        uint64_t key = hash_bytes(hold.name);
        if (!bytes_to_int(bytes_cut(&hold.name, ':'), &hold.uid))
            continue;
        if (bytes_eat(&hold.name, "\"") && bytes_ends_with(hold.name, "\""))
            hold.name.len--;
        size_t known = intmap_get(&latest, key, SIZE_MAX);
        if (!begins && known != SIZE_MAX) {
            Wakelock *open = &finder->found.items[known];
            open->span.end = open->is_open ? ts : open->span.end;
            open->is_open = false;
            continue;
        }
        hold.upid = app_of_user(finder, hold.uid);
        hold.is_open = begins;
        hold.span = begins ? (TimeSpan){wrapping_sub(ts, LONG_WAKE_AFTER), lookup->bounds.end}
                           : (TimeSpan){lookup->bounds.start, ts};
        hold.span = span_overlap(hold.span, lookup->bounds);
        intmap_put(lookup->arena, &latest, key, finder->found.len);
        VEC_PUSH(lookup->arena, &finder->found, hold);
    }
}

static void end_by(Wakelock *hold, int64_t ts)
{
    if (ts == CELL_NULL || ts < hold->span.start || ts >= hold->span.end)
        return;
    hold->span.end = ts;
    hold->is_open = false;
}

static uint64_t use_key(const Wakelock *hold)
{
    uint64_t owner = hold->upid != NO_ROW ? hold->upid : ~(uint64_t)hold->uid;
    return hash_combine(hash_combine(hash_bytes(hold->name), owner),
                        hold->source == WAKELOCK_KERNEL);
}

static int compare_starts(const void *left, const void *right)
{
    const Wakelock *a = left, *b = right;
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : COMPARE(a->slice, b->slice);
}

/* A release may go unwritten: the process died, or it took a lock twice and so began two slices
 * that one release ends. No lock outlasts the device falling asleep either. */
static void end_unreleased(Finder *finder)
{
    const Model *model = finder->lookup->model;
    const Suspends *suspends = suspends_of(model);
    size_t sleep = suspends->all.len;
    IntMap next_release = {0};
    for (size_t i = finder->found.len; i-- > 0;) {
        Wakelock *hold = &finder->found.items[i];
        while (sleep && suspends->all.items[sleep - 1].span.start >= hold->span.start)
            sleep--;
        if (hold->source == WAKELOCK_ATRACE && !hold->is_open) {
            intmap_put(finder->lookup->arena, &next_release, use_key(hold),
                       (uint64_t)hold->span.end);
        } else if (hold->source == WAKELOCK_ATRACE) {
            end_by(hold, (int64_t)intmap_get(&next_release, use_key(hold), (uint64_t)CELL_NULL));
            end_by(hold, hold->upid == NO_ROW ? CELL_NULL : process_end_ts(model, hold->upid));
        }
        if (sleep < suspends->all.len)
            end_by(hold, suspends->all.items[sleep].span.start);
    }
}

/* Leaves out each hold that a better source has told under the same name. */
static Wakelocks drop_repeats(Arena *arena, Arena *scratch, Wakelocks found)
{
    VEC(Spans) told = {0};
    IntMap positions = {0};
    Wakelocks kept = {0};
    for (WakelockSource source = 0; source <= WAKELOCK_KERNEL; source++) {
        size_t first = kept.len;
        for (size_t i = 0; i < found.len; i++) {
            const Wakelock *hold = &found.items[i];
            size_t at = intmap_get(&positions, hash_bytes(hold->name), told.len);
            if (hold->source == source &&
                (source == WAKELOCK_KERNEL || at >= told.len ||
                 span_set_overlap(told.items[at], hold->span) <= span_length(hold->span) / 2))
                VEC_PUSH(arena, &kept, *hold);
        }
        for (size_t i = first; i < kept.len; i++) {
            size_t at = intmap_get(&positions, hash_bytes(kept.items[i].name), told.len);
            intmap_put(scratch, &positions, hash_bytes(kept.items[i].name), at);
            VEC_EXTEND_TO(scratch, &told, at + 1);
            VEC_PUSH(scratch, &told.items[at], kept.items[i].span);
        }
        for (size_t i = 0; i < told.len; i++)
            span_set_normalize(&told.items[i]);
    }
    VEC_SORT(&kept, compare_starts);
    return kept;
}

static int compare_uses(const void *left, const void *right)
{
    const WakelockUse *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : compare_starts(a->longest, b->longest);
}

static WakelockUses group(Arena *arena, Arena *scratch, Wakelocks holds)
{
    WakelockUses uses = {0};
    IntMap positions = {0};
    for (const Wakelock *hold = holds.items; holds.len && hold < holds.items + holds.len; hold++) {
        size_t at = intmap_get(&positions, use_key(hold), uses.len);
        if (at >= uses.len) {
            intmap_put(scratch, &positions, use_key(hold), at);
            VEC_PUSH(arena, &uses, (WakelockUse){.longest = hold});
        }
        WakelockUse *use = &uses.items[at];
        if (span_length(hold->span) > span_length(use->longest->span))
            use->longest = hold;
        use->count++;
        use->is_open |= hold->is_open;
        VEC_PUSH(arena, &use->held, hold->span);
    }
    for (size_t i = 0; i < uses.len; i++) {
        span_set_normalize(&uses.items[i].held);
        uses.items[i].time = span_set_length(uses.items[i].held);
    }
    VEC_SORT(&uses, compare_uses);
    return uses;
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    static const char *const sources[] = {"power_service", "atrace", "battery_stats", "kernel"};
    Finder finder = {.lookup = lookup_new(build->scratch, build->model)};
    index_processes(&finder);
    add_slices(&finder);
    add_long_wakes(&finder);
    VEC_SORT(&finder.found, compare_starts);
    end_unreleased(&finder);
    Wakelocks holds = drop_repeats(build->arena, build->scratch, finder.found);

    StrPool *strings = derived_own_strings(build);
    for (size_t i = 0; i < holds.len; i++) {
        const Wakelock *hold = &holds.items[i];
        WakelockRow row = {.ts = hold->span.start,
                           .dur = span_length(hold->span),
                           .name = hold->name.len ? strpool_intern(strings, hold->name) : NO_STR,
                           .source = strpool_intern_cstring(strings, sources[hold->source]),
                           .upid = hold->upid,
                           .uid = hold->uid,
                           .is_open = hold->is_open,
                           .slice_id = hold->slice};
        sonde_wakelock_append(build->result.tables[0], &row);
    }
    WakelockUses *uses = ARENA_NEW(build->arena, WakelockUses);
    *uses = group(build->arena, build->scratch, holds);
    build->result.value = uses;
    return true;
}

const Derivation wakelocks_derived = {.build = derive,
                                      .needs = {&suspends_derived},
                                      .specs = {&sonde_wakelock_spec},
                                      .module = FACTS_MODULE};

Spans wakelocks_held_by(Arena *arena, const Model *model, const bool *in_app)
{
    const WakelockUses *uses = wakelocks_of(model);
    Spans held = {0};
    for (size_t i = 0; i < uses->len; i++) {
        const WakelockUse *use = &uses->items[i];
        if (use->longest->source == WAKELOCK_KERNEL || !app_has_process(in_app, use->longest->upid))
            continue;
        for (size_t k = 0; k < use->held.len; k++)
            VEC_PUSH(arena, &held, use->held.items[k]);
    }
    span_set_normalize(&held);
    return held;
}
