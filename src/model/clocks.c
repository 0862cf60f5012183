#include "model/clocks.h"

#include "base/intmap.h"
#include "model/notes.h"
#include "model/stats.h"

enum {
    MAX_CHAIN = 4,
    /* A snapshot that arrives after this many later ones adds nothing worth moving them for. */
    MAX_DISORDER = 256,
};

static const Stat stat_invalid = {"invalid_clock_snapshots", SEVERITY_ERROR,
                                  "clock snapshots that contradict others or exceed a limit"};

typedef struct {
    int64_t from_ns, offset;
} Anchor;

typedef struct Link {
    struct Clock *to;
    VEC(Anchor) anchors; /* By from_ns. */
} Link;

typedef struct Clock {
    ClockId id;
    int64_t unit_ns, last_ns;
    bool is_incremental;
    VEC(Link *) links;
    /* The first step towards the own clock, found when the graph had this version. */
    const Link *route;
    uint64_t route_version;
    uint64_t visit;
} Clock;

typedef struct {
    Clock *clock;
    const Link *first_link;
    size_t length;
} Path;

struct Clocks {
    Arena *arena;
    Model *model;
    ClockId own;
    bool own_is_fixed;
    IntMap by_id;
    size_t unscoped_count;
    uint64_t version, visit;
    int64_t snapshot_count;
    VEC(Path) paths;
};

Clocks *clocks_new(Arena *arena, Model *model)
{
    Clocks *clocks = ARENA_NEW(arena, Clocks);
    *clocks = (Clocks){arena, model, TRACE_CLOCK_BOOTTIME, .version = 1};
    return clocks;
}

void clocks_set_own(Clocks *clocks, ClockId clock)
{
    if (clocks->own_is_fixed)
        return;
    clocks->own = clock;
    clocks->version++;
    notes_set_int(clocks->model, "trace_time_clock_id", (int64_t)clock);
}

static Clock *find_clock(const Clocks *clocks, ClockId id)
{
    return (Clock *)(uintptr_t)intmap_get(&clocks->by_id, id, 0);
}

static bool is_scoped(ClockId id)
{
    return id > UINT32_MAX;
}

static int64_t to_ns(const Clock *clock, int64_t value)
{
    return (int64_t)((uint64_t)value * (uint64_t)clock->unit_ns);
}

/* NULL if the reading cannot be used. */
static Clock *take_reading(Clocks *clocks, const ClockReading *reading)
{
    int64_t unit_ns = reading->unit_ns ? reading->unit_ns : 1;
    Clock *clock = find_clock(clocks, reading->clock);
    if (!clock) {
        if (!is_scoped(reading->clock) && clocks->unscoped_count++ >= CLOCKS_MAX_UNSCOPED)
            return NULL;
        clock = ARENA_NEW(clocks->arena, Clock);
        *clock = (Clock){reading->clock, unit_ns, .is_incremental = reading->is_incremental};
        intmap_put(clocks->arena, &clocks->by_id, reading->clock, (uintptr_t)clock);
    }
    if (clock->unit_ns != unit_ns || clock->is_incremental != reading->is_incremental)
        return NULL;
    clock->last_ns = to_ns(clock, reading->value);
    return clock;
}

static Link *link_between(Clocks *clocks, Clock *from, Clock *to)
{
    for (size_t i = 0; i < from->links.len; i++)
        if (from->links.items[i]->to == to)
            return from->links.items[i];
    Link *link = ARENA_NEW(clocks->arena, Link);
    link->to = to;
    VEC_PUSH(clocks->arena, &from->links, link);
    clocks->version++;
    return link;
}

/* The number of anchors at or before `ns`. */
static size_t anchors_until(const Link *link, int64_t ns)
{
    size_t low = 0, high = link->anchors.len;
    if (high && link->anchors.items[high - 1].from_ns <= ns)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (link->anchors.items[middle].from_ns <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_anchor(Clocks *clocks, Clock *from, Clock *to)
{
    Link *link = link_between(clocks, from, to);
    size_t at = anchors_until(link, from->last_ns), later = link->anchors.len - at;
    if (later > MAX_DISORDER)
        return;
    VEC_RESERVE(clocks->arena, &link->anchors, 1);
    Anchor *anchors = link->anchors.items;
    memmove(anchors + at + 1, anchors + at, later * sizeof(Anchor));
    anchors[at] = (Anchor){from->last_ns, wrapping_sub(to->last_ns, from->last_ns)};
    link->anchors.len++;
}

static const Link *search_route(Clocks *clocks, Clock *from)
{
    from->visit = ++clocks->visit;
    clocks->paths.len = 0;
    VEC_PUSH(clocks->arena, &clocks->paths, (Path){from});
    for (size_t next = 0; next < clocks->paths.len; next++) {
        Path path = clocks->paths.items[next];
        for (size_t i = 0; i < path.clock->links.len && path.length < MAX_CHAIN; i++) {
            const Link *link = path.clock->links.items[i];
            const Link *first = path.first_link ? path.first_link : link;
            if (link->to->id == clocks->own)
                return first;
            if (link->to->visit != clocks->visit)
                VEC_PUSH(clocks->arena, &clocks->paths, (Path){link->to, first, path.length + 1});
            link->to->visit = clocks->visit;
        }
    }
    return NULL;
}

static bool shift_from(Clocks *clocks, Clock *clock, int64_t ns, ClockShift *shift)
{
    *shift = (ClockShift){0, INT64_MAX};
    for (; clock->id != clocks->own; clock = clock->route->to) {
        if (UNLIKELY(clock->route_version != clocks->version)) {
            clock->route = search_route(clocks, clock);
            clock->route_version = clocks->version;
        }
        const Link *link = clock->route;
        if (!link)
            return false;
        size_t count = MAX_OF(anchors_until(link, wrapping_add(ns, shift->offset)), 1);
        if (count < link->anchors.len)
            shift->until = MIN_OF(shift->until,
                                  wrapping_sub(link->anchors.items[count].from_ns, shift->offset));
        shift->offset = wrapping_add(shift->offset, link->anchors.items[count - 1].offset);
    }
    return true;
}

static void add_snapshot_rows(Clocks *clocks, Clock *const *read, size_t count)
{
    static const char *const names[] = {
        NULL,       "REALTIME", "REALTIME_COARSE", "MONOTONIC", "MONOTONIC_COARSE", "MONOTONIC_RAW",
        "BOOTTIME",
    };
    for (size_t i = 0; i < count; i++) {
        ClockShift shift;
        if (!shift_from(clocks, read[i], read[i]->last_ns, &shift))
            continue;
        uint32_t number = (uint32_t)read[i]->id;
        ClockSnapshotRow row = {
            .ts = wrapping_add(read[i]->last_ns, shift.offset),
            .clock_id = number,
            .clock_name = model_intern_cstring(clocks->model,
                                               number < COUNT_OF(names) ? names[number] : NULL),
            .clock_value = read[i]->last_ns,
            .snapshot_id = clocks->snapshot_count,
        };
        clock_snapshot_append(clocks->model, &row);
    }
    clocks->snapshot_count++;
}

void clocks_add_snapshot(Clocks *clocks, const ClockReading *readings, size_t count)
{
    Clock *read[CLOCKS_MAX_IN_SNAPSHOT];
    size_t len = 0;
    for (size_t i = 0; i < MIN_OF(count, CLOCKS_MAX_IN_SNAPSHOT); i++) {
        read[len] = take_reading(clocks, &readings[i]);
        len += read[len] != NULL;
    }
    if (len < count)
        stats_add(clocks->model, &stat_invalid, 1);
    /* No chain needs to enter a sequence, and thousands of them would slow every search. */
    for (size_t from = 0; from < len; from++)
        for (size_t to = 0; to < len; to++)
            if (read[from] != read[to] && (is_scoped(read[from]->id) || !is_scoped(read[to]->id)))
                add_anchor(clocks, read[from], read[to]);
    add_snapshot_rows(clocks, read, len);
}

bool clocks_shift(Clocks *clocks, ClockId clock, int64_t ns, ClockShift *shift)
{
    clocks->own_is_fixed = true;
    *shift = (ClockShift){0, INT64_MAX};
    if (clock == clocks->own)
        return true;
    Clock *known = find_clock(clocks, clock);
    return known && shift_from(clocks, known, ns, shift);
}

static bool convert_each(Clocks *clocks, ClockId clock, int64_t *times, size_t count)
{
    if (clock == clocks->own) {
        clocks->own_is_fixed = true;
        return true;
    }
    Clock *known = find_clock(clocks, clock);
    if (!known)
        return false;
    ClockShift shift = {.until = INT64_MIN};
    int64_t from = 0, ns = known->last_ns;
    for (size_t i = 0; i < count; i++) {
        ns = wrapping_add(to_ns(known, times[i]), known->is_incremental ? ns : 0);
        if (UNLIKELY(ns < from || ns >= shift.until)) {
            from = ns;
            if (!shift_from(clocks, known, ns, &shift))
                return false;
        }
        times[i] = wrapping_add(ns, shift.offset);
    }
    clocks->own_is_fixed = true;
    known->last_ns = ns;
    return true;
}

bool clocks_convert(Clocks *clocks, ClockId clock, int64_t value, int64_t *ts)
{
    if (!convert_each(clocks, clock, &value, 1))
        return false;
    *ts = value;
    return true;
}

ClockValues clock_values_of(const int64_t *times, size_t count)
{
    ClockValues values = {
        .count = count, .least = INT64_MAX, .most = INT64_MIN, .last = times[count - 1]};
    for (size_t i = 0; i < count; i++) {
        values.least = MIN_OF(values.least, times[i]);
        values.most = MAX_OF(values.most, times[i]);
        values.sum = wrapping_add(values.sum, times[i]);
    }
    return values;
}

/* Whether times this large can be scaled and shifted with no thought of overflow. */
static bool is_moderate(int64_t value)
{
    return value >= -(INT64_MAX / 4) && value <= INT64_MAX / 4;
}

/* False unless the times all lie between the same snapshots, and none is or becomes negative. */
static bool find_scale(Clocks *clocks, Clock *clock, ClockValues *values, ClockScale *scale)
{
    bool adds_up = clock->is_incremental;
    int64_t base = adds_up ? clock->last_ns : 0, bound;
    if (values->least < 0 || clock->unit_ns < 0 || !is_moderate(base) ||
        __builtin_mul_overflow(values->most, clock->unit_ns, &bound) ||
        __builtin_mul_overflow(bound, adds_up ? values->count : 1, &bound) || !is_moderate(bound))
        return false;
    int64_t least = base + to_ns(clock, values->least);
    int64_t most = base + to_ns(clock, adds_up ? values->sum : values->most);
    ClockShift shift;
    if (!shift_from(clocks, clock, least, &shift) || most >= shift.until ||
        !is_moderate(shift.offset) || least + shift.offset < 0)
        return false;
    clocks->own_is_fixed = true;
    clock->last_ns = adds_up ? most : to_ns(clock, values->last);
    *scale = (ClockScale){
        .offset = base + shift.offset, .unit_ns = clock->unit_ns, .is_incremental = adds_up};
    values->least = least + shift.offset;
    values->most = most + shift.offset;
    values->last = clock->last_ns + shift.offset;
    return true;
}

bool clocks_convert_all(Clocks *clocks, ClockId clock, int64_t *times, ClockValues *values,
                        ClockScale *scale)
{
    *scale = CLOCK_SCALE_NONE;
    Clock *other = clock == clocks->own ? NULL : find_clock(clocks, clock);
    if (other && find_scale(clocks, other, values, scale))
        return true;
    if (!convert_each(clocks, clock, times, values->count))
        return false;
    if (other)
        *values = clock_values_of(times, values->count);
    return true;
}
