#include "analysis/heap/paths.h"

#include <inttypes.h>

#include "analysis/heap/class_tree.h"
#include "analysis/heap/field_roles.h"
#include "analysis/heap/histogram.h"
#include "analysis/heap/loaders.h"
#include "base/suggest.h"
#include "codec/wildcard.h"
#include "model/heap_names.h"

static bool continues(const Model *model, PathStep step, PathStep next)
{
    return step.reference != NO_ROW && next.reference != NO_ROW &&
           heap_graph_object_type_id(model, step.object) ==
               heap_graph_object_type_id(model, next.object) &&
           str_same(heap_graph_reference_field_name(model, step.reference),
                    heap_graph_reference_field_name(model, next.reference));
}

static void leave_out_middle(HeapPath *path)
{
    enum { KEPT = PATH_MAX_STEPS / 2 };
    if (path->len <= PATH_MAX_STEPS)
        return;
    PathStep *gap = &path->items[KEPT - 1];
    gap->is_gap = true;
    for (size_t i = KEPT; i < path->len - KEPT; i++)
        gap->length += path->items[i].length;
    memmove(gap + 1, path->items + path->len - KEPT, KEPT * sizeof *gap);
    path->len = PATH_MAX_STEPS;
}

HeapPath heap_path_fold(Arena *arena, const Model *model, HeapPath whole)
{
    HeapPath path = {0};
    for (size_t i = 0; i < whole.len; i++) {
        if (path.len > 0 && continues(model, VEC_LAST(&path), whole.items[i]))
            VEC_LAST(&path).length++;
        else
            VEC_PUSH(arena, &path, whole.items[i]);
    }
    leave_out_middle(&path);
    return path;
}

void heap_path_reverse(HeapPath *path)
{
    for (size_t i = 0; i < path->len / 2; i++) {
        PathStep step = path->items[i];
        path->items[i] = path->items[path->len - 1 - i];
        path->items[path->len - 1 - i] = step;
    }
}

HeapPath heap_path_to(Arena *arena, const JavaHeap *heap, const HeapTree *paths, uint32_t object)
{
    HeapPath whole = {0};
    if (paths->parents[object] == HEAP_UNREACHED)
        return whole;
    RowId owned = NO_ROW;
    for (uint32_t at = object; at != HEAP_NO_PARENT; at = paths->parents[at]) {
        PathStep step = {.object = heap->graph.first + at, .reference = NO_ROW, .length = 1};
        if (owned != NO_ROW)
            step.reference = heap_graph_find_reference(heap->model, step.object, owned);
        VEC_PUSH(arena, &whole, step);
        owned = step.object;
    }
    heap_path_reverse(&whole);
    HeapPath path = heap_path_fold(arena, heap->model, whole);
    VEC_RELEASE(arena, &whole);
    return path;
}

/* A class may be typed as a JVM spells it: java/lang/String. */
static const char *with_dots(Arena *arena, Bytes target)
{
    char *name = arena_cstring(arena, target);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

static const char *without_package(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && !bytes_starts_with(bytes_of(name), HEAP_CLASS_OBJECT_PREFIX) ? dot + 1 : name;
}

/* Takes what histogram_values or loader_label adds off a class's name. */
static Bytes cut_loader(Bytes *target)
{
    size_t at = bytes_ends_with(*target, HISTOGRAM_BOOT_LOADER)
                    ? target->len - strlen(HISTOGRAM_BOOT_LOADER)
                    : bytes_find(*target, BYTES(HISTOGRAM_LOADER));
    Bytes note = bytes_skip(*target, at);
    target->len -= note.len;
    return note;
}

static bool has_loader(const Model *model, RowId type, Bytes note)
{
    RowId loader = heap_graph_class_classloader_id(model, type);
    if (!bytes_eat(&note, HISTOGRAM_LOADER))
        return note.len == 0 || loader == NO_ROW;
    Bytes name = bytes_cut(&note, ')');
    int64_t number;
    return bytes_to_int(name, &number)
               ? number == loader
               : bytes_equal(name, loader_short_name(model, loader_kind(model, type)));
}

/* A flag for each class, or NULL if none matches. Each way of matching is looser than the last,
 * and is tried only if that found nothing. */
static const bool *match_classes(Arena *arena, const Model *model, Bytes target, Error *err)
{
    enum { WHOLE_NAME, SHORT_NAME, ANY_CASE };
    Bytes loader = cut_loader(&target);
    const char *pattern = with_dots(arena, target);
    bool *matches = ARENA_ARRAY(arena, bool, heap_graph_class_row_count(model)), any = false;
    Suggestion suggestion = {.typed = target};
    for (int way = WHOLE_NAME; way <= ANY_CASE && !any; way++) {
        bool (*match)(Bytes, Bytes) = way == ANY_CASE ? wildcard_match_any_case : wildcard_match;
        for (RowId row = 0; row < heap_graph_class_row_count(model); row++) {
            const char *name =
                (const char *)java_heap_name(model, heap_names_class(model, row)).ptr;
            matches[row] =
                match(bytes_of(pattern), bytes_of(name)) ||
                (way > WHOLE_NAME && match(bytes_of(pattern), bytes_of(without_package(name))));
            matches[row] = matches[row] && has_loader(model, row, loader);
            any |= matches[row];
            if (way == ANY_CASE)
                suggest_consider(&suggestion, strchr(pattern, '.') ? name : without_package(name));
        }
    }
    if (any)
        return matches;
    error_set(err, ERROR_NOT_FOUND, "the heap has no class \"%.*s\"", BYTES_ARG(target));
    suggest_hint(&suggestion, err);
    error_hint(err, "`sonde classes` lists them. In a name, * is any text.");
    return NULL;
}

static int compare_groups(const void *left, const void *right)
{
    const PathGroup *a = left, *b = right;
    int order = COMPARE(retained_total(b->retained), retained_total(a->retained));
    return order ? order : COMPARE(a->largest, b->largest);
}

static void add_to_group(const JavaHeap *heap, PathGroup *group, uint32_t object, bool is_nested)
{
    Retained retained = java_heap_retained(heap, object);
    if (group->count++ == 0 ||
        retained_total(retained) > retained_total(java_heap_retained(heap, group->largest)))
        group->largest = object;
    if (!is_nested)
        retained_add(&group->retained, retained);
}

/* An object's dominator lies on its shortest path, where the objects of one node follow each
 * other. So if any of its group dominates it, its own dominator is of the group. */
static void group_objects(Arena *arena, const JavaHeap *heap, const bool *matches,
                          HeapHolders *holders)
{
    const HeapTree *paths = &holders->paths;
    ClassTree tree = class_tree_fold(arena, heap->model, &heap->graph, paths, FOLD_BY_LOADER_TOO);
    uint32_t *group_of = ARENA_ARRAY(arena, uint32_t, tree.nodes.len); /* One more than it. */
    for (uint32_t i = 0; i < paths->count; i++) {
        uint32_t object = paths->order[i], node = tree.node_of[object];
        if (!matches[heap_graph_object_type_id(heap->model, heap->graph.first + object)])
            continue;
        if (group_of[node] == 0) {
            VEC_PUSH(arena, &holders->groups, (PathGroup){0});
            group_of[node] = (uint32_t)holders->groups.len;
        }
        uint32_t dominator = heap->dominators.parents[object];
        add_to_group(heap, &holders->groups.items[group_of[node] - 1], object,
                     dominator != HEAP_NO_PARENT && tree.node_of[dominator] == node);
    }
    VEC_SORT(&holders->groups, compare_groups);
}

static bool explain_unreachable(const JavaHeap *heap, const bool *matches, Bytes target, Error *err)
{
    size_t count = 0;
    for (uint32_t object = 0; object < heap->graph.count; object++)
        count += matches[heap_graph_object_type_id(heap->model, heap->graph.first + object)];
    if (count == 0)
        return error_set(err, ERROR_NOT_FOUND, "the dump has no object of %.*s", BYTES_ARG(target));
    return error_set(err, ERROR_NOT_FOUND,
                     "nothing keeps an object of %.*s alive: the dump's %zu are garbage, or held "
                     "only by weak, phantom or finalizer references",
                     BYTES_ARG(target), count);
}

static bool find_object(Arena *arena, const JavaHeap *heap, int64_t id, HeapHolders *holders,
                        Error *err)
{
    const HeapGraph *graph = &heap->graph;
    if (!java_heap_check_object(heap, id, err))
        return false;
    uint32_t object = (uint32_t)(id - graph->first);
    if (!java_heap_is_reachable(heap, object))
        return error_set(err, ERROR_NOT_FOUND,
                         "nothing keeps object %" PRId64 " (%.*s) alive: it is garbage, or held "
                         "only by weak, phantom or finalizer references",
                         id, BYTES_ARG(java_heap_class_name(heap->model, (RowId)id)));
    VEC_PUSH(arena, &holders->groups, (PathGroup){object, 1, java_heap_retained(heap, object)});
    return true;
}

bool heap_find_holders(Arena *arena, const JavaHeap *heap, const char *target, HeapHolders *holders,
                       Error *err)
{
    *holders = (HeapHolders){java_heap_shortest_paths(arena, heap->model, &heap->graph)};
    Bytes text = bytes_trim(bytes_of(target));
    int64_t id;
    if (bytes_to_int(text, &id))
        return find_object(arena, heap, id, holders, err);
    const bool *matches = match_classes(arena, heap->model, text, err);
    if (!matches)
        return false;
    group_objects(arena, heap, matches, holders);
    return holders->groups.len > 0 || explain_unreachable(heap, matches, text, err);
}

const RowColumn path_columns[PATH_COLUMN_COUNT] = {
    {"object_id", "Object"},
    {"class", "Class"},
    {"field", "Holds the next by"},
    {"retained_bytes", "Retained", UNIT_BYTES},
    {"note", "Note"},
    {"root_type", ""},
    {"length", ""},
};

Value heap_path_note(Arena *arena, const Model *model, PathStep step)
{
    Out *note = out_to_memory(arena);
    StrId root_type = heap_graph_object_root_type(model, step.object);
    StrId kind = heap_graph_class_kind(model, heap_graph_object_type_id(model, step.object));
    if (root_type.index)
        out_printf(note, "; root: %s", model_cstring(model, root_type));
    if (step.reference != NO_ROW && bytes_is(model_text(model, kind), HEAP_KIND_SOFT) &&
        bytes_is(model_text(model, heap_graph_reference_field_name(model, step.reference)),
                 HEAP_REFERENT_FIELD))
        out_text(note, "; cleared when memory is short");
    if (step.length > 1)
        out_printf(note, step.is_gap ? "; %s more left out" : "; and %s more like it",
                   units_format(UNIT_COUNT, step.length - 1).text);
    return note->len ? value_text(bytes_skip(out_contents(note), strlen("; "))) : value_null();
}

Bytes heap_field_label(const Model *model, RowId object, Bytes field)
{
    size_t dot = bytes_find_last_byte(field, '.');
    Bytes owner = heap_names_split(java_heap_class_name(model, object)).base;
    if (dot != BYTES_NOT_FOUND && bytes_equal(bytes_take(field, dot), owner))
        return bytes_skip(field, dot + 1);
    return field_short_name(field);
}

Value heap_path_field(const Model *model, PathStep step)
{
    if (step.reference == NO_ROW)
        return value_null();
    StrId name = heap_names_field(model, step.reference);
    if (name.index)
        return value_text(heap_field_label(model, step.object, model_text(model, name)));
    return value_string(
        bytes_ends_with(java_heap_class_name(model, step.object), "[]") ? "[]" : "[unknown]");
}

void heap_path_values(Arena *arena, const JavaHeap *heap, PathStep step,
                      Value values[PATH_COLUMN_COUNT])
{
    const Model *model = heap->model;
    const Value row[PATH_COLUMN_COUNT] = {
        value_int(step.object),
        value_text(java_heap_class_name(model, step.object)),
        heap_path_field(model, step),
        value_int(retained_total(java_heap_retained(heap, step.object - heap->graph.first))),
        heap_path_note(arena, model, step),
        value_text(model_text(model, heap_graph_object_root_type(model, step.object))),
        value_int(step.length),
    };
    memcpy(values, row, sizeof row);
}

const char *heap_path_title(Arena *arena, PathGroup group)
{
    return arena_printf(arena, "%s object%s, retaining %s%s",
                        units_format(UNIT_COUNT, group.count).text, group.count == 1 ? "" : "s",
                        units_format(UNIT_BYTES, (double)retained_total(group.retained)).text,
                        group.count == 1 ? "" : "; the largest is shown");
}
