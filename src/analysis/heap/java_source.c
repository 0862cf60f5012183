/* A Java heap as a profile. A stack is the chain of classes that holds an object: along its
 * shortest path from a root, or along its dominators. */
#include "analysis/heap/class_tree.h"
#include "analysis/heap/dominators.h"
#include "analysis/heap/dump_choice.h"
#include "analysis/heap/loaders.h"
#include "analysis/profile/owner.h"
#include "model/heap_names.h"

/* Deeper objects count as one frame: a long list of alternating classes has no other end. */
enum { MAX_DEPTH = 256 };
enum { MEASURE_SIZE, MEASURE_COUNT, MEASURES_IN_VIEW };

typedef struct {
    const char *names[MEASURES_IN_VIEW], *labels[MEASURES_IN_VIEW];
    bool by_dominator;
} View;

static const View views[] = {
    {{"path-size", "path-count"}, {"Size by shortest path", "Objects by shortest path"}, false},
    {{"dominator-size", "dominator-count"}, {"Size by dominator", "Objects by dominator"}, true},
};

/* Where the nodes of one dump go. */
typedef struct {
    ProfileReader *reader;
    ProfileMeasure *measures[MEASURES_IN_VIEW]; /* NULL where not wanted. */
    uint32_t thread;
    size_t position;
    bool is_chosen;
} Target;

static uint32_t extend(const Target *target, uint32_t stack, Bytes name, CodeOwner owner)
{
    Profile *profile = target->reader->profile;
    ProfileFunction function = {profile_intern(profile, name),
                                profile_intern(profile, BYTES("[Java heap]")), .owner = owner};
    return profile_stack(profile, stack, profile_function(profile, function));
}

/* Told by name alone, as for code that was compiled at run time. */
static CodeOwner class_owner(Bytes name, Bytes package)
{
    Bytes base = heap_names_split(name).base;
    return bytes_contains(base, ".") ? owner_of(MAPPING_JIT, BYTES(""), base, package)
                                     : CODE_MANAGED;
}

static void add_weight(const Target *target, size_t which, uint32_t stack, int64_t weight)
{
    ProfileMeasure *measure = target->measures[which];
    Profile *profile = target->reader->profile;
    ProfileEntry entry = {stack, target->thread, 0, weight};
    if (!measure || weight <= 0)
        return;
    if (target->is_chosen)
        profile_add(profile, measure, entry);
    if (target->position < measure->dumps.len)
        VEC_PUSH(profile->arena, &measure->dumps.items[target->position].entries, entry);
}

static void add_nodes(Arena *scratch, const Target *target, const ClassTree *tree)
{
    const Model *model = target->reader->model;
    Bytes package = notes_text(model, METADATA_APP);
    uint32_t *stacks = ARENA_ARRAY(scratch, uint32_t, tree->nodes.len);
    uint32_t *depths = ARENA_ARRAY(scratch, uint32_t, tree->nodes.len);
    for (size_t i = 0; i < tree->nodes.len; i++) {
        const ClassNode *node = &tree->nodes.items[i];
        bool is_top = node->parent == HEAP_NO_PARENT;
        uint32_t stack = is_top ? PROFILE_ROOT : stacks[node->parent];
        depths[i] = is_top ? 1 : depths[node->parent] + 1;
        if (is_top && node->root_type.index)
            stack = extend(
                target, stack,
                bytes_of(arena_printf(scratch, "[%s]", model_cstring(model, node->root_type))),
                CODE_NATIVE);
        Bytes name = depths[i] < MAX_DEPTH ? java_heap_name(model, node->name) : BYTES("[deeper]");
        CodeOwner owner = class_owner(name, package);
        if (depths[i] < MAX_DEPTH)
            name = loader_label(scratch, model, node->name, node->loader);
        if (depths[i] <= MAX_DEPTH)
            stack = extend(target, stack, name, owner);
        stacks[i] = stack;
        add_weight(target, MEASURE_SIZE, stack, node->own.bytes);
        add_weight(target, MEASURE_COUNT, stack, node->own.objects);
        if (node->native_objects == 0)
            continue;
        name = bytes_of(arena_printf(scratch, HEAP_NATIVE_PREFIX "%.*s", BYTES_ARG(name)));
        add_weight(target, MEASURE_SIZE, extend(target, stack, name, CODE_NATIVE),
                   node->own.native_bytes);
    }
}

static void add_dump(const Target *target, const View *view, RowId dump)
{
    const Model *model = target->reader->model;
    Arena *scratch = arena_new(target->reader->scratch);
    HeapGraph graph = heap_graph_read(scratch, model, dump, HEAP_STRICT);
    HeapTree objects = view->by_dominator ? heap_dominators(scratch, &graph)
                                          : java_heap_shortest_paths(scratch, model, &graph);
    ClassTree tree = class_tree_fold(scratch, model, &graph, &objects, FOLD_BY_LOADER_TOO);
    add_nodes(scratch, target, &tree);
    arena_free(scratch);
}

static bool find_measures(Target *target, const View *view, const HeapList *list)
{
    ProfileReader *reader = target->reader;
    static const Unit units[MEASURES_IN_VIEW] = {UNIT_BYTES, UNIT_COUNT};
    /* Adding a measure moves the others. */
    for (size_t i = 0; i < MEASURES_IN_VIEW; i++)
        profile_measure(reader->profile, bytes_of(view->names[i]), units[i]);
    for (size_t i = 0; i < MEASURES_IN_VIEW; i++) {
        ProfileMeasure *measure =
            profile_measure(reader->profile, bytes_of(view->names[i]), units[i]);
        measure->label = profile_intern(reader->profile, bytes_of(view->labels[i]));
        if (!profile_wants(reader, measure))
            continue;
        target->measures[i] = measure;
        heap_label_dumps(reader, measure, list);
    }
    return target->measures[MEASURE_SIZE] || target->measures[MEASURE_COUNT];
}

static void add_view(ProfileReader *reader, const View *view, const HeapList *list)
{
    Target target = {reader};
    if (!find_measures(&target, view, list))
        return;
    for (size_t i = 0; i < list->series.len; i++) {
        const HeapSeries *series = &list->series.items[i];
        size_t end = heap_chosen_dumps(reader, series).end;
        target.thread = profile_read_process(reader, series->upid);
        for (size_t at = 0; at < end && target.thread != PROFILE_FILTERED; at++) {
            target.position = at;
            target.is_chosen = at + 1 == end;
            if (target.is_chosen || reader->options->for_page)
                add_dump(&target, view, series->dumps.items[at]);
        }
    }
}

static bool read_java_heaps(ProfileReader *reader, Error *err)
{
    HeapList list = heap_list(reader->scratch, reader->model, HEAP_JAVA, reader->in_app);
    if (!heap_check_chosen_dumps(reader, err))
        return false;
    if (reader->options->since_dump && !heap_is_in(reader->model, HEAP_NATIVE))
        return error_set(err, ERROR_USAGE,
                         "--since-dump is for native heaps: a Java dump does not say which objects "
                         "are new\n`sonde summary` ranks the classes that grew.");
    for (size_t i = 0; i < COUNT_OF(views); i++)
        add_view(reader, &views[i], &list);
    return true;
}

static bool has_java_heap(const Model *model)
{
    return heap_is_in(model, HEAP_JAVA);
}

const ProfileSource java_source = {30, has_java_heap, read_java_heaps};
