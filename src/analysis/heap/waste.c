#include "analysis/heap/waste.h"

#include <inttypes.h>

#include "analysis/heap/holders.h"
#include "analysis/heap/object_view.h"
#include "model/heap_names.h"

typedef enum {
    WASTE_STRINGS,
    WASTE_ARRAYS,
    WASTE_BITMAPS,
    WASTE_OVERSIZED,
    WASTE_EMPTY,
    WASTE_KINDS
} WasteKind;

static const struct {
    const char *key, *title;
} kinds[WASTE_KINDS] = {
    [WASTE_STRINGS] = {"equal_strings", "Equal strings"},
    [WASTE_ARRAYS] = {"equal_arrays", "Equal arrays"},
    [WASTE_BITMAPS] = {"equal_bitmaps", "Equal bitmaps"},
    [WASTE_OVERSIZED] = {"oversized_collections", "Oversized collections"},
    [WASTE_EMPTY] = {"empty_collections", "Empty collections"},
};

/* Smaller arrays are equal by chance, and smaller collections have their default size. */
enum { LEAST_ARRAY_BYTES = 32, LEAST_CAPACITY = 32, OVERSIZED_FACTOR = 4 };

typedef struct {
    const char *class, *size, *arrays[2];
    int64_t slots_in_thirds; /* That an element needs. */
} Collection;

#define COLLECTION(class, size, array, other_array, thirds)                                        \
    {                                                                                              \
        class, class "." size, {class "." array, class "." other_array}, thirds                    \
    }

static const Collection collections[] = {
    COLLECTION("java.util.ArrayList", "size", "elementData", "array", 3),
    COLLECTION("java.util.Vector", "elementCount", "elementData", "elementData", 3),
    COLLECTION("java.util.PriorityQueue", "size", "queue", "elements", 3),
    COLLECTION("java.util.HashMap", "size", "table", "table", 4),
    COLLECTION("java.util.WeakHashMap", "size", "table", "elementData", 4),
    COLLECTION("java.util.Hashtable", "count", "table", "table", 4),
    COLLECTION("android.util.ArrayMap", "mSize", "mArray", "mArray", 6),
    COLLECTION("android.util.ArraySet", "mSize", "mArray", "mArray", 3),
    COLLECTION("android.util.SparseArray", "mSize", "mValues", "mValues", 3),
    COLLECTION("android.util.LongSparseArray", "mSize", "mValues", "mValues", 3),
};

typedef struct {
    RowId example;
    uint32_t count;
    int64_t wasted;
    Bytes bytes;     /* What equal objects have in common. */
    int64_t largest; /* Of equal objects, the one that could stay; otherwise the example's waste. */
} Group;

typedef struct {
    VEC(Group) groups;
    IntMap index_of;
} Groups;

typedef struct {
    Arena *arena;
    const JavaHeap *heap;
    HeapValues values;
    FieldRoles roles;
    Holders holders;
    RowId *named_by;  /* By object: the last field on its path outside a container. */
    bool *is_counted; /* By object: an array that is a string's text, or pixels. */
    const Collection **collection_of; /* By class. */
    Groups found[WASTE_KINDS];
} Counter;

static int64_t retained_by(const Counter *counter, RowId object)
{
    return retained_total(java_heap_retained(counter->heap, object - counter->heap->graph.first));
}

/* The app shares the rest with every other process, and cannot change it. */
static bool is_apps_own(const Model *model, RowId object)
{
    Bytes heap = model_text(model, heap_graph_object_heap_type(model, object));
    return !bytes_is(heap, "zygote") && !bytes_is(heap, "image");
}

static Group *find_group(Counter *counter, WasteKind kind, uint64_t key, Bytes bytes)
{
    Groups *found = &counter->found[kind];
    for (bool is_new;; key++) {
        uint64_t *index = intmap_slot(counter->arena, &found->index_of, key, &is_new);
        if (is_new) {
            *index = found->groups.len;
            VEC_PUSH(counter->arena, &found->groups, (Group){.bytes = bytes});
        }
        if (bytes_equal(found->groups.items[*index].bytes, bytes))
            return &found->groups.items[*index];
    }
}

/* `shape` is whatever else must be equal. The example is the last copy, as the first is often the
 * original. */
static void add_copy(Counter *counter, WasteKind kind, RowId object, Bytes bytes, uint64_t shape,
                     int64_t size)
{
    Group *group = find_group(counter, kind, hash_combine(hash_bytes(bytes), shape), bytes);
    group->count++;
    group->example = object;
    group->wasted = wrapping_add(group->wasted, MIN_OF(group->largest, size));
    group->largest = MAX_OF(group->largest, size);
}

static void add_slack(Counter *counter, WasteKind kind, RowId object, int64_t wasted)
{
    const Model *model = counter->heap->model;
    RowId holder = counter->named_by[object - counter->heap->graph.first];
    StrId field = holder == NO_ROW ? NO_STR : heap_graph_reference_field_name(model, holder);
    Group *group =
        find_group(counter, kind,
                   intmap_pair(heap_graph_object_type_id(model, object), field.index), (Bytes){0});
    if (group->count++ == 0 || wasted > group->largest) {
        group->example = object;
        group->largest = wasted;
    }
    group->wasted = wrapping_add(group->wasted, wasted);
}

static RowId array_of(const Counter *counter, const Collection *collection, RowId object)
{
    RowId array = values_follow(&counter->values, object, collection->arrays[0]);
    return array == NO_ROW ? values_follow(&counter->values, object, collection->arrays[1]) : array;
}

static void check_collection(Counter *counter, const Collection *collection, RowId object)
{
    const JavaHeap *heap = counter->heap;
    int64_t size = values_int(&counter->values, object, collection->size, -1);
    RowId array = array_of(counter, collection, object);
    bool owns_array = array != NO_ROW && heap->dominators.parents[array - heap->graph.first] ==
                                             object - heap->graph.first;
    if (size == 0) {
        add_slack(counter, WASTE_EMPTY, object,
                  wrapping_add(heap_graph_object_self_size(heap->model, object),
                               owns_array ? heap_graph_object_self_size(heap->model, array) : 0));
        return;
    }
    if (size < 0 || size > INT32_MAX || !owns_array)
        return;
    HeapData slots = counter->values.contents->objects[array];
    int64_t needed = (size * collection->slots_in_thirds + 2) / 3;
    if (slots.length >= LEAST_CAPACITY && slots.length >= needed * OVERSIZED_FACTOR)
        add_slack(counter, WASTE_OVERSIZED, object, (slots.length - needed) * slots.element_size);
}

static void check_bitmap(Counter *counter, const DumpedPictures *dumped, RowId bitmap)
{
    const Model *model = counter->heap->model;
    JavaPicture picture = values_picture(&counter->values, dumped, bitmap);
    if (picture.array == NO_ROW)
        return;
    bool *is_counted = &counter->is_counted[picture.array - counter->heap->graph.first];
    if (picture.is_raw && *is_counted)
        return;
    *is_counted = true;
    add_copy(counter, WASTE_BITMAPS, bitmap, picture.bytes, (uint64_t)picture.width,
             picture.is_raw ? heap_graph_object_self_size(model, picture.array)
                            : heap_graph_object_native_size(model, bitmap));
}

static void find_collections(Counter *counter)
{
    const Model *model = counter->heap->model;
    RowId count = heap_graph_class_row_count(model);
    counter->collection_of = ARENA_ARRAY(counter->arena, const Collection *, count);
    for (RowId type = 0; type < count; type++) {
        RowId at = type;
        for (size_t depth = 0; at != NO_ROW && depth < HEAP_MAX_INHERITANCE; depth++) {
            for (size_t i = 0; i < COUNT_OF(collections); i++)
                if (bytes_is(model_text(model, heap_graph_class_name(model, at)),
                             collections[i].class))
                    counter->collection_of[type] = &collections[i];
            at = heap_graph_class_superclass_id(model, at);
        }
    }
}

static void count_objects(Counter *counter)
{
    const Model *model = counter->heap->model;
    const HeapValues *values = &counter->values;
    RowId first = counter->heap->graph.first;
    DumpedPictures dumped = values_dumped_pictures(counter->arena, values);
    IntMapEntry image;
    for (size_t at = 0; intmap_next(&dumped.arrays, &at, &image);)
        counter->is_counted[image.value - first] = true;
    StrId string = model_find(model, "java.lang.String");
    for (size_t i = 0; i < counter->holders.order.len; i++) {
        RowId object = counter->holders.order.items[i],
              reference = holders_reference(&counter->holders, object);
        RowId type = heap_graph_object_type_id(model, object);
        bool is_inner =
            reference != NO_ROW && field_role(&counter->roles, reference) == FIELD_CONTAINER;
        counter->named_by[object - first] =
            is_inner ? counter->named_by[holders_owner(&counter->holders, object) - first]
                     : reference;
        if (!is_apps_own(model, object))
            continue;
        if (str_same(heap_graph_class_name(model, type), string)) {
            JavaText text = values_text(values, object);
            if (text.array == NO_ROW || !text.bytes.ptr)
                continue;
            counter->is_counted[text.array - first] = true;
            add_copy(counter, WASTE_STRINGS, object, text.bytes, text.encoding,
                     retained_by(counter, object));
        } else if (counter->collection_of[type]) {
            check_collection(counter, counter->collection_of[type], object);
        } else if (values_is_bitmap(values, object)) {
            check_bitmap(counter, &dumped, object);
        }
    }
}

/* ART lists a class's own memory as an array, under $staticOverhead or $classOverhead. */
static bool is_made_up(const Counter *counter, RowId array)
{
    RowId reference = holders_reference(&counter->holders, array);
    const Model *model = counter->heap->model;
    return reference != NO_ROW &&
           bytes_ends_with(model_text(model, heap_graph_reference_field_name(model, reference)),
                           "Overhead");
}

static void count_arrays(Counter *counter)
{
    const Model *model = counter->heap->model;
    for (size_t i = 0; i < counter->holders.order.len; i++) {
        RowId array = counter->holders.order.items[i];
        JavaType element = counter->values.contents->objects[array].element;
        Bytes bytes = values_elements(&counter->values, array);
        if (bytes.len >= LEAST_ARRAY_BYTES && element != JAVA_REFERENCE &&
            !counter->is_counted[array - counter->heap->graph.first] && is_apps_own(model, array) &&
            !is_made_up(counter, array))
            add_copy(counter, WASTE_ARRAYS, array, bytes, element,
                     heap_graph_object_self_size(model, array));
    }
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    return a->wasted != b->wasted ? COMPARE(b->wasted, a->wasted) : COMPARE(a->example, b->example);
}

static Value describe(const Counter *counter, WasteKind kind, const Group *group)
{
    const HeapValues *values = &counter->values;
    if (kind == WASTE_OVERSIZED) {
        const Collection *collection =
            counter->collection_of[heap_graph_object_type_id(values->model, group->example)];
        return value_string(arena_printf(
            counter->arena, "%" PRId64 " in %" PRIu32 " slots",
            values_int(values, group->example, collection->size, 0),
            values->contents->objects[array_of(counter, collection, group->example)].length));
    }
    Value preview = object_preview(counter->arena, values, group->example);
    Bytes bytes = group->bytes;
    if (kind == WASTE_ARRAYS && bytes.ptr[0] == 0 &&
        memcmp(bytes.ptr, bytes.ptr + 1, bytes.len - 1) == 0)
        return value_string(
            arena_printf(counter->arena, "%.*s, all zeros", BYTES_ARG(preview.bytes)));
    return preview;
}

static Value holder_of(const Counter *counter, RowId object)
{
    const Model *model = counter->heap->model;
    RowId reference = counter->named_by[object - counter->heap->graph.first];
    return reference == NO_ROW ? value_null()
                               : value_text(field_short_name(
                                     model_text(model, heap_names_field(model, reference))));
}

static void add_kind(Counter *counter, WasteKind kind, Sheet *totals, Section *section, size_t most)
{
    const RowColumn columns[] = {
        {"wasted_bytes", "Wasted", UNIT_BYTES},
        {"objects", "Objects", UNIT_COUNT},
        {"object_id", "Such as"},
        {"class", kind == WASTE_STRINGS || kind == WASTE_BITMAPS ? "" : "Class"},
        {"held_by", "Held by"},
        {"value", kind == WASTE_EMPTY ? "" : "Value"}};
    Groups *found = &counter->found[kind];
    size_t kept = 0;
    int64_t wasted = 0, objects = 0;
    for (size_t i = 0; i < found->groups.len; i++) {
        Group group = found->groups.items[i];
        if (group.wasted <= 0)
            continue;
        found->groups.items[kept++] = group;
        wasted = wrapping_add(wasted, group.wasted);
        objects += group.count;
    }
    found->groups.len = kept;
    VEC_SORT(&found->groups, compare_groups);
    document_row(totals, (Value[]){value_int(wasted), value_int(objects),
                                   value_string(kinds[kind].key), value_string(kinds[kind].title)});
    Sheet *sheet =
        document_table(section, kinds[kind].key, kinds[kind].title, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN_OF(kept, most); i++) {
        const Group *group = &found->groups.items[i];
        document_row(
            sheet,
            (Value[]){value_int(group->wasted), value_int(group->count), value_int(group->example),
                      value_text(java_heap_class_name(counter->heap->model, group->example)),
                      holder_of(counter, group->example), describe(counter, kind, group)});
    }
}

static void add_bitmaps(const Counter *counter, Section *section, size_t most)
{
    static const RowColumn columns[] = {{"bytes", "Size", UNIT_BYTES},
                                        {"object_id", "Object"},
                                        {"held_by", "Held by"},
                                        {"value", "Pixels"}};
    const JavaHeap *heap = counter->heap;
    ObjectRanking bitmaps = {.limit = most};
    for (size_t i = 0; i < counter->holders.order.len; i++) {
        RowId object = counter->holders.order.items[i];
        if (values_is_bitmap(&counter->values, object) && is_apps_own(heap->model, object))
            object_ranking_offer(counter->arena, &bitmaps, object,
                                 java_heap_bitmap_size(heap->model, object));
    }
    object_ranking_finish(&bitmaps);
    Sheet *sheet =
        document_table(section, "bitmaps", "Largest bitmaps", columns, COUNT_OF(columns));
    for (size_t i = 0; i < bitmaps.best.len; i++) {
        RankedObject each = bitmaps.best.items[i];
        document_row(sheet,
                     (Value[]){value_int(each.bytes), value_int(each.object),
                               holder_of(counter, each.object),
                               object_preview(counter->arena, &counter->values, each.object)});
    }
    if (bitmaps.best.len > 0 && counter->found[WASTE_BITMAPS].index_of.len == 0)
        document_note(section,
                      "The dump has no pixels, so equal bitmaps cannot be found. From Android 15, "
                      "`sonde heap --java --bitmaps` records them.");
}

Document *heap_waste(Arena *arena, const JavaHeap *heap, const HeapContents *contents, size_t most,
                     Error *err)
{
    static const RowColumn columns[] = {{"wasted_bytes", "Wasted", UNIT_BYTES},
                                        {"objects", "Objects", UNIT_COUNT},
                                        {"kind", ""},
                                        {"title", "Kind"}};
    if (heap_contents_absence(contents)) {
        error_set(err, ERROR_UNSUPPORTED,
                  "waste cannot be found: %s\n"
                  "`sonde heap --java` gets an hprof from a debuggable build.",
                  heap_contents_absence(contents));
        return NULL;
    }
    Document *document = document_new(arena);
    Arena *scratch = arena_new(arena);
    Counter counter = {.arena = scratch,
                       .heap = heap,
                       .values = {heap->model, contents},
                       .roles = field_roles_new(scratch, heap->model),
                       .named_by = ARENA_ARRAY(scratch, RowId, heap->graph.count),
                       .is_counted = ARENA_ARRAY(scratch, bool, heap->graph.count)};
    counter.holders = holders_find(scratch, &counter.roles, heap->dump, NULL);
    find_collections(&counter);
    count_objects(&counter);
    count_arrays(&counter);

    Section *section = document_section(document, "waste", "Waste in the Java heap");
    Sheet *totals = document_table(section, "totals", NULL, columns, COUNT_OF(columns));
    for (WasteKind kind = 0; kind < WASTE_KINDS; kind++)
        add_kind(&counter, kind, totals, section, most);
    add_bitmaps(&counter, section, most);
    arena_free(scratch);
    return document;
}
