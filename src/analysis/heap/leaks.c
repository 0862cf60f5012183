/* A path starts with objects that should be alive and ends with some that should not. The fault is
 * in the stretch between the two, so that stretch is what tells one leak from another. */
#include "analysis/heap/leaks.h"

#include "analysis/heap/holders.h"
#include "analysis/heap/renamed_jetpack.h"
#include "model/heap_names.h"

/* Some fields in order, told by the last. */
typedef struct {
    uint32_t before;
    uint64_t declarer; /* A hash of the class that declares the last; zero if it must stay. */
    uint64_t hash;     /* Of them all. */
} Route;

/* What is known of a path as far as some object. */
typedef struct {
    RowId start;
    RowId alive;    /* The last object that should be alive, or NO_ROW. */
    RowId ended;    /* The first after it that should not, or NO_ROW. */
    RowId leaked;   /* The first from there on that has a kind, or NO_ROW. */
    uint32_t route; /* The fields in the stretch, as an index of `routes`. Zero if it has none. */
    bool has_own_field, has_framework_field;
} Trail;

/* What one reference too many keeps alive. */
typedef struct {
    Trail trail; /* Of the object that best stands for it. */
    LeakKind kind;
    int64_t retained_bytes;
    bool is_certain, is_confirmed;
    uint32_t leak;
} Occurrence;

typedef struct {
    Arena *arena, *scratch;
    const Model *model;
    const JavaHeap *heap;
    FieldRoles roles;
    const Lifetimes *lifetimes;
    Holders holders;
    VEC(Route) routes;
    VEC(Trail) trails;
    IntMap trail_of;
    HeapObjects climbed;
    VEC(Occurrence) occurrences;
    IntMap occurrence_of; /* By `ended`. */
} Finder;

static int64_t retained_by(const Finder *finder, RowId object)
{
    return retained_total(java_heap_retained(finder->heap, object - finder->heap->graph.first));
}

/* How many links of a list come first differs among the objects that it holds. */
static bool is_link(const Model *model, const Trail *trail, RowId reference)
{
    RowId owner = heap_graph_reference_owner_id(model, reference);
    RowId owned = heap_graph_reference_owned_id(model, reference);
    return owner != trail->alive &&
           heap_graph_object_type_id(model, owner) == heap_graph_object_type_id(model, owned);
}

/* A route that comes back to a class has gone round a loop, as in a list whose links are of several
 * classes. The loop is dropped, or each object in the list would be a leak of its own. */
static uint32_t extend_route(Finder *finder, const Trail *trail, RowId reference)
{
    enum { LONGEST_LOOP = 32 };
    StrId field = heap_names_field(finder->model, reference);
    Bytes name = model_text(finder->model, field);
    uint64_t declarer = hash_bytes(bytes_take(name, bytes_find_last_byte(name, '.')));
    const Route *routes = finder->routes.items;
    uint32_t before = trail->route;
    for (uint32_t at = before, i = 0; at != 0 && i < LONGEST_LOOP; at = routes[at].before, i++)
        if (routes[at].declarer == declarer)
            before = routes[at].before;
    bool is_first = heap_graph_reference_owner_id(finder->model, reference) == trail->alive;
    Route route = {.before = before,
                   .declarer = is_first ? 0 : declarer,
                   .hash = hash_combine(routes[before].hash, field.index)};
    VEC_PUSH(finder->scratch, &finder->routes, route);
    return (uint32_t)finder->routes.len - 1;
}

static Trail extend(Finder *finder, Trail trail, RowId object)
{
    if (trail.leaked != NO_ROW)
        return trail;
    RowId reference = holders_reference(&finder->holders, object);
    FieldRole role = reference == NO_ROW ? FIELD_CONTAINER : field_role(&finder->roles, reference);
    if (trail.ended == NO_ROW && role != FIELD_CONTAINER) {
        if (!is_link(finder->model, &trail, reference))
            trail.route = extend_route(finder, &trail, reference);
        /* Whose thread-local value it is cannot be told, so the framework is not blamed. */
        trail.has_own_field |= field_is_apps(role) || role == FIELD_THREAD_LOCAL;
        trail.has_framework_field |= !field_is_apps(role);
    }
    Lifetime lifetime = lifetime_of(finder->lifetimes, object);
    if (lifetime.life == LIFE_ALIVE)
        return (Trail){.start = trail.start, .alive = object, .ended = NO_ROW, .leaked = NO_ROW};
    /* Lists, menus and dialogs keep detached Views on purpose. */
    bool is_kept = lifetime.is_spare && (trail.has_framework_field || !trail.has_own_field);
    if (lifetime.life == LIFE_UNKNOWN || is_kept)
        return trail;
    if (trail.ended == NO_ROW)
        trail.ended = object;
    if (lifetime.kind != LEAK_NONE)
        trail.leaked = object;
    return trail;
}

/* Paths share their beginnings, which are worked out only once. */
static Trail trail_to(Finder *finder, RowId object)
{
    const uint64_t *known = NULL;
    for (RowId at = object; at != NO_ROW && !(known = intmap_find(&finder->trail_of, at));
         at = holders_owner(&finder->holders, at))
        VEC_PUSH(finder->scratch, &finder->climbed, at);
    Trail trail = {.alive = NO_ROW, .ended = NO_ROW, .leaked = NO_ROW};
    if (known)
        trail = finder->trails.items[*known];
    else if (finder->climbed.len > 0)
        trail.start = VEC_LAST(&finder->climbed);
    while (finder->climbed.len > 0) {
        RowId at = finder->climbed.items[--finder->climbed.len];
        trail = extend(finder, trail, at);
        intmap_put(finder->scratch, &finder->trail_of, at, finder->trails.len);
        VEC_PUSH(finder->scratch, &finder->trails, trail);
    }
    return trail;
}

static void note_occurrence(Finder *finder, RowId object)
{
    Trail trail = trail_to(finder, object);
    if (trail.leaked == NO_ROW)
        return;
    bool is_new;
    uint64_t *index = intmap_slot(finder->scratch, &finder->occurrence_of, trail.ended, &is_new);
    if (is_new) {
        *index = finder->occurrences.len;
        VEC_PUSH(finder->scratch, &finder->occurrences, (Occurrence){0});
    }
    Occurrence *occurrence = &finder->occurrences.items[*index];
    Lifetime lifetime = lifetime_of(finder->lifetimes, object);
    occurrence->is_confirmed |= lifetime.is_confirmed;
    occurrence->is_certain |=
        lifetime.life == LIFE_OVER || (lifetime.kind == LEAK_VIEW && trail.leaked == object &&
                                       lifetimes_lost_view(finder->lifetimes, trail.alive));
    if (trail.leaked == object && (is_new || lifetime.kind < occurrence->kind)) {
        occurrence->trail = trail;
        occurrence->kind = lifetime.kind;
    }
}

static StartKind start_of_stretch(const Finder *finder, const Trail *trail)
{
    return trail->alive == NO_ROW ? holders_start_kind(finder->model, trail->start) : START_CLASS;
}

static const char *doubt_about(const Finder *finder, const Occurrence *occurrence)
{
    if (occurrence->is_confirmed)
        return NULL;
    if (start_of_stretch(finder, &occurrence->trail) == START_LOCAL)
        return "only a running method or a debugger holds it, which may be about to let go";
    if (occurrence->is_certain)
        return NULL;
    switch (occurrence->kind) {
    case LEAK_ACTIVITY:
        return "this dump does not say whether it was destroyed, and it may be just starting";
    case LEAK_FRAGMENT:
    case LEAK_VIEW:
        return "one that the app keeps to show again looks the same";
    default:
        return "LeakCanary had not finished waiting for it to go";
    }
}

/* An inner class or lambda of the leaked object's class is meant to refer to it. */
static bool is_part_of(const Model *model, RowId object, RowId leaked)
{
    Bytes name = java_heap_class_name(model, object), outer = java_heap_class_name(model, leaked);
    return name.len > outer.len && name.ptr[outer.len] == '$' &&
           bytes_equal(bytes_take(name, outer.len), outer);
}

/* The last of the app's fields that somebody chose to set. Without one, it is the last reference by
 * which the framework holds something of the app's. */
static RowId find_suspect(const Finder *finder, const Trail *trail)
{
    enum { CHOSEN = 4, REGISTERED = 3, IMPLIED = 2, OTHER = 1 };
    RowId suspect = NO_ROW;
    int best = 0;
    for (RowId at = trail->ended; at != trail->alive && best < CHOSEN;) {
        RowId reference = holders_reference(&finder->holders, at);
        if (reference == NO_ROW)
            break;
        at = holders_owner(&finder->holders, at);
        FieldRole role = field_role(&finder->roles, reference);
        int rank = role == FIELD_CONTAINER || is_link(finder->model, trail, reference) ? OTHER
                   : !field_is_apps(role)                                              ? REGISTERED
                   : role == FIELD_CAPTURE || is_part_of(finder->model, at, trail->leaked) ? IMPLIED
                                                                                           : CHOSEN;
        if (rank > best) {
            best = rank;
            suspect = reference;
        }
        /* What leads to the thread is not what put the value there. */
        if (role == FIELD_THREAD_LOCAL)
            break;
    }
    return suspect;
}

/* Whether the stretch goes through work that was handed to another thread. */
static bool passes_task(const Finder *finder, const Trail *trail)
{
    static const char *const task_fields[] = {"java.util.concurrent.FutureTask.callable",
                                              "java.util.concurrent.ThreadPoolExecutor.workQueue",
                                              "android.os.AsyncTask$SerialExecutor."};
    for (RowId at = trail->ended; at != trail->alive; at = holders_owner(&finder->holders, at)) {
        RowId reference = holders_reference(&finder->holders, at);
        if (reference == NO_ROW)
            break;
        Bytes field = model_text(finder->model, heap_names_field(finder->model, reference));
        for (size_t i = 0; i < COUNT_OF(task_fields); i++)
            if (bytes_starts_with(field, task_fields[i]))
                return true;
    }
    return false;
}

static const char *advice_for(const Finder *finder, const Trail *trail, RowId suspect)
{
    const Model *model = finder->model;
    FieldRole role = suspect == NO_ROW ? FIELD_CONTAINER : field_role(&finder->roles, suspect);
    StartKind start = start_of_stretch(finder, trail);
    if (role == FIELD_THREAD_LOCAL)
        return "Call ThreadLocal.remove when the object's life ends.";
    if (role == FIELD_FRAMEWORK &&
        bytes_starts_with(model_text(model, heap_names_field(model, suspect)),
                          "android.os.Message"))
        return "Remove the Handler's pending messages and callbacks when the object's life ends.";
    if (passes_task(finder, trail))
        return "Cancel the task when the object's life ends, or have it hold the object weakly.";
    if (role == FIELD_APP && start == START_CLASS)
        return "Clear the suspect field, or take the object out of it, when the object's life "
               "ends.";
    if (start == START_THREAD || start == START_LOCAL)
        return "Stop or cancel the thread's work when the object's life ends, or hold the object "
               "weakly.";
    if (start == START_NATIVE)
        return "Native code holds the start of this path. If that is a binder, it lives until the "
               "other process lets go: make it a static class, and clear its reference.";
    return "Unregister, when the object's life ends, whatever the app registered along this path.";
}

static bool dominates(const JavaHeap *heap, RowId holder, RowId object)
{
    uint32_t at = object - heap->graph.first;
    while (at < HEAP_UNREACHED && at != holder - heap->graph.first)
        at = heap->dominators.parents[at];
    return at < HEAP_UNREACHED;
}

static bool has_other_path(Finder *finder, const Leak *leak)
{
    enum { MOST_CHECKED = 16 };
    for (size_t i = 0; i < MIN_OF(leak->count, (uint32_t)MOST_CHECKED); i++) {
        Trail trail = trail_to(finder, leak->objects.items[i].object);
        RowId suspect = find_suspect(finder, &trail);
        if (suspect != NO_ROW &&
            !dominates(finder->heap, heap_graph_reference_owner_id(finder->model, suspect),
                       trail.leaked))
            return true;
    }
    return false;
}

static void describe_path(Finder *finder, Leak *leak, const Trail *trail)
{
    const Model *model = finder->model;
    leak->suspect = find_suspect(finder, trail);
    leak->advice = advice_for(finder, trail, leak->suspect);
    leak->is_framework = trail->has_framework_field && !trail->has_own_field;
    leak->has_other_path = has_other_path(finder, leak);

    Arena *scratch = arena_new(finder->scratch);
    HeapPath whole = holders_path(scratch, &finder->holders, trail->leaked);
    size_t alive_until = 0, ended_from = 0;
    for (size_t i = 0; i < whole.len; i++) {
        alive_until = whole.items[i].object == trail->alive ? i + 1 : alive_until;
        ended_from = whole.items[i].object == trail->ended ? i : ended_from;
    }
    HeapPath path = heap_path_fold(scratch, model, whole);
    Life ended = leak->doubt ? lifetime_of(finder->lifetimes, trail->ended).life : LIFE_OVER;
    for (size_t i = 0, at = 0; i < path.len; at += path.items[i++].length) {
        PathStep step = path.items[i];
        Lifetime own = lifetime_of(finder->lifetimes, step.object);
        Life life = at < alive_until ? LIFE_ALIVE : at >= ended_from ? ended : LIFE_UNKNOWN;
        bool agrees = life != LIFE_UNKNOWN && (life == LIFE_ALIVE) == (own.life == LIFE_ALIVE);
        VEC_PUSH(
            finder->arena, &leak->path,
            (LeakStep){.step = step,
                       .retained_bytes = retained_by(finder, step.object),
                       .life = life,
                       .reason = agrees ? own.reason : NULL,
                       .is_suspect = step.reference == leak->suspect && step.reference != NO_ROW});
    }
    arena_free(scratch);
}

static uint64_t signature_of(const Finder *finder, const Trail *trail, const char *doubt)
{
    uint64_t hash = hash_combine(finder->routes.items[trail->route].hash,
                                 hash_bytes(bytes_of(doubt ? doubt : "")));
    if (trail->route)
        return hash;
    RowId holder = trail->alive == NO_ROW ? trail->start : trail->alive;
    return hash_combine(hash, heap_graph_object_type_id(finder->model, holder));
}

static void group_occurrences(Finder *finder, Leaks *leaks)
{
    IntMap leak_of = {0};
    for (size_t i = 0; i < finder->occurrences.len; i++) {
        Occurrence *occurrence = &finder->occurrences.items[i];
        const Trail *trail = &occurrence->trail;
        const char *doubt = doubt_about(finder, occurrence);
        bool is_new;
        uint64_t *index =
            intmap_slot(finder->scratch, &leak_of, signature_of(finder, trail, doubt), &is_new);
        if (is_new) {
            *index = leaks->all.len;
            VEC_PUSH(finder->arena, &leaks->all, (Leak){.doubt = doubt});
        }
        occurrence->leak = (uint32_t)*index;
        occurrence->retained_bytes =
            MAX_OF(retained_by(finder, trail->ended), retained_by(finder, trail->leaked));
        Leak *leak = &leaks->all.items[*index];
        LeakedObject object = {.object = trail->leaked,
                               .kind = occurrence->kind,
                               .retained_bytes = occurrence->retained_bytes,
                               .part_of = NO_ROW};
        if (leak->count++ == 0 || object.retained_bytes > leak->largest.retained_bytes)
            leak->largest = object;
        leak->retained_bytes = wrapping_add(leak->retained_bytes, object.retained_bytes);
        VEC_PUSH(finder->arena, &leak->objects, object);
        ++*(doubt ? &leaks->likely_objects : &leaks->certain_objects);
    }
}

static void add_part(Finder *finder, Leaks *leaks, RowId object)
{
    Trail trail = trail_to(finder, object);
    if (trail.leaked == NO_ROW)
        return;
    const Occurrence *whole =
        &finder->occurrences.items[intmap_get(&finder->occurrence_of, trail.ended, 0)];
    if (whole->trail.leaked != object)
        VEC_PUSH(finder->arena, &leaks->all.items[whole->leak].objects,
                 (LeakedObject){.object = object,
                                .kind = lifetime_of(finder->lifetimes, object).kind,
                                .retained_bytes = retained_by(finder, object),
                                .part_of = whole->trail.leaked});
}

int leak_compare(const void *left, const void *right)
{
    const Leak *a = left, *b = right;
    int order = COMPARE(b->retained_bytes, a->retained_bytes);
    return order ? order : COMPARE(a->largest.object, b->largest.object);
}

static void find_leaks(Finder *finder, RowId dump, Leaks *leaks)
{
    HeapObjects ended = lifetimes_ended(finder->scratch, finder->lifetimes);
    if (ended.len == 0)
        return;
    IntMap marks = {0};
    for (size_t i = 0; i < ended.len; i++) {
        bool is_spare = lifetime_of(finder->lifetimes, ended.items[i]).is_spare;
        intmap_put(finder->scratch, &marks, ended.items[i],
                   is_spare ? HOLDER_WANTED : HOLDER_AVOIDED);
    }
    VEC_PUSH(finder->scratch, &finder->routes, (Route){0});
    finder->heap = java_heap_of(finder->model, dump);
    finder->holders = holders_find(finder->scratch, &finder->roles, dump, &marks);
    for (size_t i = 0; i < finder->holders.order.len; i++)
        note_occurrence(finder, finder->holders.order.items[i]);
    group_occurrences(finder, leaks);
    for (size_t i = 0; i < finder->holders.order.len; i++)
        add_part(finder, leaks, finder->holders.order.items[i]);
    VEC_SORT(&leaks->all, leak_compare);
    for (size_t i = 0; i < leaks->all.len; i++) {
        Trail trail = trail_to(finder, leaks->all.items[i].largest.object);
        describe_path(finder, &leaks->all.items[i], &trail);
    }
}

static const char *find_limit(const Finder *finder, RowId dump, bool was_tested)
{
    const Model *model = finder->model;
    if (!was_tested)
        return "Leaks are known by the life cycles of Android's classes, and this dump has none of "
               "those. `sonde diff` on two dumps shows what grew.";
    if (!heap_dump_is_complete(model, dump))
        return "Part of the dump is lost, so leaks may be missing.";
    if (model_find(model, "android.app.Activity").index &&
        !model_find(model, HEAP_FIELD_ACTIVITY_DESTROYED).index)
        return "This dump has no values of fields, so a leaked Activity is only likely, and leaked "
               "ViewModels, Views and most Fragments are missed. An hprof of a debuggable build "
               "has them.";
    if (lifetimes_are_hidden(finder->lifetimes) || jetpack_seems_renamed(finder->scratch, model))
        return "R8 seems to have renamed Jetpack's classes or fields, so Fragments and ViewModels "
               "were not tested for leaks. Give --mapping with this build's mapping.txt.";
    return NULL;
}

static bool build_leaks(DerivedBuild *build, Error *err)
{
    (void)err;
    RowId dump = *(const RowId *)build->context;
    Finder finder = {.arena = build->arena,
                     .scratch = build->scratch,
                     .model = build->model,
                     .roles = field_roles_new(build->scratch, build->model)};
    finder.lifetimes = lifetimes_new(build->scratch, &finder.roles, dump);
    Leaks *leaks = ARENA_NEW(build->arena, Leaks);
    leaks->was_tested = lifetimes_are_known(finder.lifetimes);
    leaks->limit = find_limit(&finder, dump, leaks->was_tested);
    find_leaks(&finder, dump, leaks);
    build->result.value = leaks;
    return true;
}

const Derivation java_leaks = {.build = build_leaks, .needs = {&java_heaps, &lifetimes_of_classes}};

const Leaks *leaks_of(const Model *model, RowId dump)
{
    DerivedRequest request = {
        .derivation = &java_leaks, .key = {(const uint8_t *)&dump, sizeof dump}, .context = &dump};
    return derived_need(model, request)->value;
}
