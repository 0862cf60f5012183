#include "analysis/heap/lifetimes.h"

#include "model/heap_names.h"

typedef enum {
    SORT_OTHER,
    SORT_ACTIVITY,
    SORT_SERVICE,
    SORT_FRAGMENT,
    SORT_SUPPORT_FRAGMENT,
    SORT_JETPACK_FRAGMENT,
    SORT_VIEW_MODEL,
    SORT_VIEW,
    SORT_WATCH,
    SORT_LAST_ENDING = SORT_WATCH,
    SORT_ACTIVITY_THREAD,
    SORT_LIFECYCLE_STATES,
    SORT_LAST_GATHERED = SORT_LIFECYCLE_STATES,
    SORT_CLASS,
    SORT_LASTING,
    SORT_WRAPPER,
    SORT_CONTEXT,
    SORT_WINDOW,
    SORT_QUEUE,
} Sort;

/* A class is of the sort of its nearest ancestor here. */
static const struct {
    const char *name;
    Sort sort;
} known_classes[] = {
    {"android.app.Activity", SORT_ACTIVITY},
    {"android.app.Service", SORT_SERVICE},
    {"android.app.Fragment", SORT_FRAGMENT},
    {"android.support.v4.app.Fragment", SORT_SUPPORT_FRAGMENT},
    {"androidx.fragment.app.Fragment", SORT_JETPACK_FRAGMENT},
    {"androidx.lifecycle.ViewModel", SORT_VIEW_MODEL},
    {"android.view.View", SORT_VIEW},
    {"leakcanary.KeyedWeakReference", SORT_WATCH},
    {"com.squareup.leakcanary.KeyedWeakReference", SORT_WATCH},
    {"android.app.ActivityThread", SORT_ACTIVITY_THREAD},
    {HEAP_CLASS_OBJECT_PREFIX "androidx.lifecycle.Lifecycle$State>", SORT_LIFECYCLE_STATES},
    {"android.app.Application", SORT_LASTING},
    {"android.app.LoadedApk", SORT_LASTING},
    {"android.view.inputmethod.InputMethodManager", SORT_LASTING},
    {"java.lang.ClassLoader", SORT_LASTING},
    {"android.content.ContextWrapper", SORT_WRAPPER},
    {"android.app.ContextImpl", SORT_CONTEXT},
    {"android.view.Window", SORT_WINDOW},
    {"android.os.MessageQueue", SORT_QUEUE},
};

typedef struct {
    uint8_t *sorts; /* By class. */
    bool are_known;
} ClassSorts;

struct Lifetimes {
    const Model *model;
    ClassSorts classes;
    HeapObjects gathered;
    IntMap running; /* What ActivityThread lists. */
    bool lists_services, lists_activities;
    IntMap watched; /* 1 if LeakCanary has seen it stay, and 0 while it still waits. */
    RowId destroyed_state;
};

static Sort sort_of(const Lifetimes *lifetimes, RowId object)
{
    return object == NO_ROW
               ? SORT_OTHER
               : (Sort)
                     lifetimes->classes.sorts[heap_graph_object_type_id(lifetimes->model, object)];
}

static RowId follow(const Lifetimes *lifetimes, RowId object, const char *field)
{
    return heap_graph_follow(lifetimes->model, object, model_find(lifetimes->model, field));
}

/* CELL_NULL, which is negative, if the dump does not have it. */
static int64_t value_of(const Lifetimes *lifetimes, RowId object, const char *field)
{
    return heap_graph_field(lifetimes->model, object, model_find(lifetimes->model, field));
}

static bool sort_classes(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    ClassSorts *classes = ARENA_NEW(build->arena, ClassSorts);
    RowId count = heap_graph_class_row_count(model);
    uint8_t *own = ARENA_ARRAY(build->scratch, uint8_t, count);
    for (RowId type = 0; type < count; type++) {
        Bytes name = model_text(model, heap_names_class(model, type));
        if (bytes_starts_with(name, HEAP_CLASS_OBJECT_PREFIX))
            own[type] = SORT_CLASS;
        for (size_t i = 0; i < COUNT_OF(known_classes); i++)
            if (bytes_is(name, known_classes[i].name))
                own[type] = (uint8_t)known_classes[i].sort;
        classes->are_known |= own[type] != SORT_OTHER && own[type] <= SORT_LAST_ENDING;
    }
    classes->sorts = ARENA_ARRAY(build->arena, uint8_t, count);
    for (RowId type = 0; type < count; type++) {
        RowId at = type;
        for (size_t i = 0; at != NO_ROW && !own[at] && i < HEAP_MAX_INHERITANCE; i++)
            at = heap_graph_class_superclass_id(model, at);
        classes->sorts[type] = at == NO_ROW ? SORT_OTHER : own[at];
    }
    build->result.value = classes;
    return true;
}

const Derivation lifetimes_of_classes = {.build = sort_classes};

/* Which kind of map it is depends on Android's version. */
static bool note_running(Arena *arena, Lifetimes *lifetimes, const FieldRoles *roles, RowId map)
{
    const Model *model = lifetimes->model;
    StrId activity = model_find(model, "android.app.ActivityThread$ActivityClientRecord.activity");
    HeapObjects pending = {0};
    VEC_PUSH(arena, &pending, map);
    while (pending.len > 0) {
        RowId object = pending.items[--pending.len];
        if (object == NO_ROW || intmap_find(&lifetimes->running, object))
            continue;
        intmap_put(arena, &lifetimes->running, object, 1);
        for (RowId row = heap_graph_object_reference_set_id(model, object);
             heap_graph_is_reference_of(model, row, object); row++) {
            if (field_role(roles, row) == FIELD_CONTAINER ||
                str_same(heap_graph_reference_field_name(model, row), activity))
                VEC_PUSH(arena, &pending, heap_graph_reference_owned_id(model, row));
        }
    }
    return map != NO_ROW;
}

static void note_object(Arena *arena, Lifetimes *lifetimes, const FieldRoles *roles, RowId object)
{
    Sort sort = sort_of(lifetimes, object);
    if (sort == SORT_ACTIVITY_THREAD) {
        lifetimes->lists_services |=
            note_running(arena, lifetimes, roles,
                         follow(lifetimes, object, "android.app.ActivityThread.mServices"));
        lifetimes->lists_activities |=
            note_running(arena, lifetimes, roles,
                         follow(lifetimes, object, "android.app.ActivityThread.mActivities"));
    } else if (sort == SORT_LIFECYCLE_STATES) {
        lifetimes->destroyed_state =
            follow(lifetimes, object, "androidx.lifecycle.Lifecycle$State.DESTROYED");
    } else if (sort == SORT_WATCH) {
        RowId watched = follow(lifetimes, object, HEAP_REFERENT_FIELD);
        if (watched == NO_ROW || !heap_graph_object_reachable(lifetimes->model, watched))
            return;
        /* The time is -1 while it waits. LeakCanary 1 has none, and dumps only after waiting. */
        bool has_no_time = !model_find(lifetimes->model, "leakcanary.KeyedWeakReference").index;
        *intmap_slot(arena, &lifetimes->watched, watched, NULL) |=
            has_no_time || value_of(lifetimes, object, HEAP_FIELD_WATCH_RETAINED) >= 0;
        VEC_PUSH(arena, &lifetimes->gathered, watched);
    } else {
        VEC_PUSH(arena, &lifetimes->gathered, object);
    }
}

Lifetimes *lifetimes_new(Arena *arena, const FieldRoles *roles, RowId dump)
{
    const Model *model = roles->model;
    Lifetimes *lifetimes = ARENA_NEW(arena, Lifetimes);
    const ClassSorts *classes = derived_of(model, &lifetimes_of_classes)->value;
    *lifetimes = (Lifetimes){.model = model, .classes = *classes, .destroyed_state = NO_ROW};
    RowId first = heap_dump_first_object_id(model, dump);
    RowId end = first + (RowId)heap_dump_object_count(model, dump);
    for (RowId object = first; lifetimes->classes.are_known && object < end; object++) {
        Sort sort = sort_of(lifetimes, object);
        if (UNLIKELY(sort != SORT_OTHER && sort <= SORT_LAST_GATHERED) &&
            heap_graph_object_reachable(model, object))
            note_object(arena, lifetimes, roles, object);
    }
    /* What is missing from a damaged list may still be running. */
    if (!heap_dump_is_complete(model, dump))
        lifetimes->lists_services = lifetimes->lists_activities = false;
    return lifetimes;
}

static Lifetime alive(const char *reason)
{
    return (Lifetime){.life = LIFE_ALIVE, .reason = reason};
}

static Lifetime over(LeakKind kind, const char *reason)
{
    return (Lifetime){.life = LIFE_OVER, .kind = kind, .reason = reason};
}

static Lifetime likely_over(LeakKind kind, const char *reason)
{
    return (Lifetime){.life = LIFE_LIKELY_OVER, .kind = kind, .reason = reason};
}

static Lifetime of_activity(const Lifetimes *lifetimes, RowId activity)
{
    int64_t destroyed = value_of(lifetimes, activity, HEAP_FIELD_ACTIVITY_DESTROYED);
    if (destroyed > 0)
        return over(LEAK_ACTIVITY, "destroyed");
    if (destroyed == 0 || intmap_find(&lifetimes->running, activity))
        return alive("not destroyed");
    if (lifetimes->lists_activities &&
        follow(lifetimes, activity, "android.app.Activity.mMainThread") != NO_ROW)
        return likely_over(LEAK_ACTIVITY, "no longer among the app's Activities");
    return (Lifetime){0};
}

/* One that the app made with `new` has no thread, and was never running. */
static Lifetime of_service(const Lifetimes *lifetimes, RowId service)
{
    if (intmap_find(&lifetimes->running, service))
        return alive("running");
    if (lifetimes->lists_services &&
        follow(lifetimes, service, "android.app.Service.mThread") != NO_ROW)
        return over(LEAK_SERVICE, "destroyed");
    return (Lifetime){0};
}

typedef struct {
    const char *manager, *called, *view;
} FragmentFields;

#define FRAGMENT_FIELDS(package)                                                                   \
    {                                                                                              \
        package ".app.Fragment.mFragmentManager", package HEAP_FIELD_FRAGMENT_CALLED,              \
            package ".app.Fragment.mView"                                                          \
    }

static const FragmentFields *fragment_fields(Sort sort)
{
    static const FragmentFields fields[] = {FRAGMENT_FIELDS("android"),
                                            FRAGMENT_FIELDS("android.support.v4"),
                                            FRAGMENT_FIELDS("androidx.fragment")};
    return sort >= SORT_FRAGMENT && sort <= SORT_JETPACK_FRAGMENT ? &fields[sort - SORT_FRAGMENT]
                                                                  : NULL;
}

/* Every step of a Fragment's life sets mCalled, and the last takes its manager away. A removed
 * Fragment may be added again, and for that Jetpack gives it a new lifecycle. */
static Lifetime of_fragment(const Lifetimes *lifetimes, RowId fragment)
{
    const FragmentFields *fields = fragment_fields(sort_of(lifetimes, fragment));
    RowId registry =
        follow(lifetimes, fragment, "androidx.fragment.app.Fragment.mLifecycleRegistry");
    RowId state = follow(lifetimes, registry, "androidx.lifecycle.LifecycleRegistry.state");
    if (state == NO_ROW)
        state = follow(lifetimes, registry, "androidx.lifecycle.LifecycleRegistry.mState");
    if (state != NO_ROW && state == lifetimes->destroyed_state)
        return over(LEAK_FRAGMENT, "destroyed");
    if (follow(lifetimes, fragment, fields->manager) != NO_ROW)
        return alive("has a FragmentManager");
    if (value_of(lifetimes, fragment, fields->called) > 0)
        return likely_over(LEAK_FRAGMENT, "removed from its FragmentManager");
    return (Lifetime){0};
}

static Lifetime of_view_model(const Lifetimes *lifetimes, RowId view_model)
{
    RowId impl = follow(lifetimes, view_model, "androidx.lifecycle.ViewModel.impl");
    int64_t cleared = impl == NO_ROW ? value_of(lifetimes, view_model, HEAP_FIELD_MODEL_CLEARED)
                                     : value_of(lifetimes, impl, HEAP_FIELD_MODEL_IMPL_CLEARED);
    return cleared > 0    ? over(LEAK_VIEW_MODEL, "cleared")
           : cleared == 0 ? alive("not cleared")
                          : (Lifetime){0};
}

/* A Context, and whatever was made with it, ends with the Activity or Service that it stands for.
 * That is the one that gets reported. */
static Lifetime of_context(const Lifetimes *lifetimes, RowId context)
{
    enum { MOST_WRAPPERS = 16 };
    for (size_t i = 0; i < MOST_WRAPPERS && sort_of(lifetimes, context) == SORT_WRAPPER; i++)
        context = follow(lifetimes, context, "android.content.ContextWrapper.mBase");
    if (sort_of(lifetimes, context) == SORT_CONTEXT)
        context = follow(lifetimes, context, "android.app.ContextImpl.mOuterContext");
    Sort sort = sort_of(lifetimes, context);
    Life life = sort == SORT_ACTIVITY  ? of_activity(lifetimes, context).life
                : sort == SORT_SERVICE ? of_service(lifetimes, context).life
                                       : LIFE_UNKNOWN;
    if (life < LIFE_LIKELY_OVER)
        return (Lifetime){0};
    return (Lifetime){.life = life,
                      .reason = sort == SORT_ACTIVITY ? "belongs to a destroyed Activity"
                                                      : "belongs to a destroyed Service"};
}

/* The top of a tree of Views stands for all of it. */
static Lifetime of_view(const Lifetimes *lifetimes, RowId view)
{
    Lifetime lifetime =
        of_context(lifetimes, follow(lifetimes, view, "android.view.View.mContext"));
    if (lifetime.life != LIFE_UNKNOWN)
        return lifetime;
    if (follow(lifetimes, view, "android.view.View.mAttachInfo") != NO_ROW)
        return alive("attached to a window");
    if (value_of(lifetimes, view, HEAP_FIELD_VIEW_ATTACHMENTS) <= 0)
        return lifetime;
    bool is_top =
        sort_of(lifetimes, follow(lifetimes, view, "android.view.View.mParent")) != SORT_VIEW;
    lifetime = likely_over(is_top ? LEAK_VIEW : LEAK_NONE, "detached from its window");
    lifetime.is_spare = true;
    return lifetime;
}

static Lifetime by_sort(const Lifetimes *lifetimes, RowId object)
{
    switch (sort_of(lifetimes, object)) {
    case SORT_ACTIVITY:
        return of_activity(lifetimes, object);
    case SORT_SERVICE:
        return of_service(lifetimes, object);
    case SORT_FRAGMENT:
    case SORT_SUPPORT_FRAGMENT:
    case SORT_JETPACK_FRAGMENT:
        return of_fragment(lifetimes, object);
    case SORT_VIEW_MODEL:
        return of_view_model(lifetimes, object);
    case SORT_VIEW:
        return of_view(lifetimes, object);
    case SORT_WRAPPER:
    case SORT_CONTEXT:
        return of_context(lifetimes, object);
    case SORT_WINDOW:
        return value_of(lifetimes, object, HEAP_FIELD_WINDOW_DESTROYED) > 0
                   ? over(LEAK_NONE, "destroyed")
                   : (Lifetime){0};
    case SORT_QUEUE:
        return value_of(lifetimes, object, HEAP_FIELD_QUEUE_QUITTING) == 0
                   ? alive("its thread runs")
                   : (Lifetime){0};
    case SORT_CLASS:
    case SORT_LIFECYCLE_STATES:
        return alive("a class");
    case SORT_ACTIVITY_THREAD:
    case SORT_LASTING:
        return alive("lasts as long as the process");
    default:
        return (Lifetime){0};
    }
}

Lifetime lifetime_of(const Lifetimes *lifetimes, RowId object)
{
    Lifetime lifetime = by_sort(lifetimes, object);
    const uint64_t *is_confirmed = intmap_find(&lifetimes->watched, object);
    /* A watched View or Fragment may have been put back to use. */
    if (!is_confirmed || (lifetime.life == LIFE_ALIVE && !*is_confirmed))
        return lifetime;
    bool was_over = lifetime.life == LIFE_OVER;
    bool is_in_use = lifetime.life == LIFE_ALIVE;
    return (Lifetime){.life =
                          was_over || (*is_confirmed && !is_in_use) ? LIFE_OVER : LIFE_LIKELY_OVER,
                      .kind = lifetime.kind ? lifetime.kind : LEAK_WATCHED,
                      .reason = was_over ? lifetime.reason : "LeakCanary expected it to go",
                      .is_confirmed = *is_confirmed && !is_in_use};
}

HeapObjects lifetimes_ended(Arena *arena, const Lifetimes *lifetimes)
{
    HeapObjects ended = {0};
    for (size_t i = 0; i < lifetimes->gathered.len; i++)
        if (lifetime_of(lifetimes, lifetimes->gathered.items[i]).kind != LEAK_NONE)
            VEC_PUSH(arena, &ended, lifetimes->gathered.items[i]);
    return ended;
}

bool lifetimes_are_known(const Lifetimes *lifetimes)
{
    return lifetimes->classes.are_known;
}

bool lifetimes_are_hidden(const Lifetimes *lifetimes)
{
    /* A mapping restores only the names of fields that are set in some object. */
    const Model *model = lifetimes->model;
    bool knows_models = model_find(model, HEAP_FIELD_MODEL_CLEARED).index ||
                        model_find(model, "androidx.lifecycle.ViewModel.mBagOfTags").index ||
                        model_find(model, HEAP_FIELD_MODEL_IMPL_CLEARED).index ||
                        model_find(model, "androidx.lifecycle.ViewModel.impl").index;
    for (size_t i = 0; i < lifetimes->gathered.len; i++) {
        Sort sort = sort_of(lifetimes, lifetimes->gathered.items[i]);
        const FragmentFields *fields = fragment_fields(sort);
        if (sort == SORT_VIEW_MODEL ? !knows_models
                                    : fields && !model_find(model, fields->called).index &&
                                          !model_find(model, fields->manager).index)
            return true;
    }
    return false;
}

bool lifetimes_lost_view(const Lifetimes *lifetimes, RowId object)
{
    const FragmentFields *fields = fragment_fields(sort_of(lifetimes, object));
    return fields && model_find(lifetimes->model, fields->view).index &&
           follow(lifetimes, object, fields->view) == NO_ROW;
}
