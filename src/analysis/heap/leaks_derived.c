/* The leaks of every Java heap dump, as tables. */
#include "analysis/derived.h"
#include "analysis/heap/leaks.h"

// clang-format off
#define LEAK_COLUMNS(X, T) \
    X(T, dump_id,        Ref,  COL_SORTED,   "Its row of sonde_heap_dump") \
    X(T, kind,           Text, COL_PLAIN,    "activity, service, fragment, view_model, view or watched") \
    X(T, class,          Text, COL_PLAIN,    "The class of its largest object") \
    X(T, object_id,      Ref,  COL_PLAIN,    "That object") \
    X(T, count,          Int,  COL_PLAIN,    "How many objects leaked by this path") \
    X(T, retained_bytes, Int,  COL_PLAIN,    "What they retain") \
    X(T, suspect,        Text, COL_NULLABLE, "The field to look at first; null if the object is a root") \
    X(T, is_inferred,    Int,  COL_PLAIN,    "1 if it is only likely") \
    X(T, is_framework,   Int,  COL_PLAIN,    "1 if no reference that could be at fault is the app's")

#define LEAK_OBJECT_COLUMNS(X, T) \
    X(T, leak_id,        Ref,  COL_SORTED,   "Its row of sonde_leak") \
    X(T, object_id,      Ref,  COL_PLAIN,    "The object") \
    X(T, kind,           Text, COL_PLAIN,    "As in sonde_leak") \
    X(T, retained_bytes, Int,  COL_PLAIN,    "What it retains") \
    X(T, part_of,        Ref,  COL_NULLABLE, "The object that it leaked with, if it has no path of its own")

#define LEAK_STEP_COLUMNS(X, T) \
    X(T, leak_id,         Ref,  COL_SORTED,   "Its row of sonde_leak") \
    X(T, object_id,       Ref,  COL_PLAIN,    "The object") \
    X(T, class,           Text, COL_PLAIN,    "Its class") \
    X(T, field,           Text, COL_NULLABLE, "Holds the next step") \
    X(T, length,          Int,  COL_PLAIN,    "How many objects the step stands for, as in a list") \
    X(T, should_be_alive, Text, COL_PLAIN,    "yes, no, probably not or unknown") \
    X(T, reason,          Text, COL_NULLABLE, "What in the object says so") \
    X(T, is_suspect,      Int,  COL_PLAIN,    "1 for the field to look at first")
// clang-format on

TABLE_DECLARE(sonde_leak, LeakRow, LEAK_COLUMNS, Table, TABLE_ITSELF)
TABLE_DECLARE(sonde_leak_object, LeakObjectRow, LEAK_OBJECT_COLUMNS, Table, TABLE_ITSELF)
TABLE_DECLARE(sonde_leak_step, LeakStepRow, LEAK_STEP_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_leak, LEAK_COLUMNS, "Each path by which Java objects leaked, largest first")
TABLE_DEFINE(sonde_leak_object, LEAK_OBJECT_COLUMNS, "Each leaked object")
TABLE_DEFINE(sonde_leak_step, LEAK_STEP_COLUMNS, "The path to each leak's largest object, in order")

static StrId intern_value(StrPool *strings, Value text)
{
    return text.type == VALUE_TEXT ? strpool_intern(strings, text.bytes) : NO_STR;
}

static void add_leak(DerivedBuild *build, StrPool *strings, RowId dump, const Leak *leak)
{
    const Model *model = build->model;
    Table **tables = build->result.tables;
    RowId id = sonde_leak_append(
        tables[0],
        &(LeakRow){.dump_id = dump,
                   .kind = strpool_intern_cstring(strings, leak_kind_name(leak->largest.kind)),
                   .class =
                       strpool_intern(strings, java_heap_class_name(model, leak->largest.object)),
                   .object_id = leak->largest.object,
                   .count = leak->count,
                   .retained_bytes = leak->retained_bytes,
                   .suspect = intern_value(strings, leak_suspect(model, leak)),
                   .is_inferred = leak->doubt != NULL,
                   .is_framework = leak->is_framework});
    for (size_t i = 0; i < leak->objects.len; i++) {
        const LeakedObject *each = &leak->objects.items[i];
        sonde_leak_object_append(
            tables[1],
            &(LeakObjectRow){.leak_id = id,
                             .object_id = each->object,
                             .kind = strpool_intern_cstring(strings, leak_kind_name(each->kind)),
                             .retained_bytes = each->retained_bytes,
                             .part_of = each->part_of});
    }
    for (size_t i = 0; i < leak->path.len; i++) {
        const LeakStep *each = &leak->path.items[i];
        sonde_leak_step_append(
            tables[2],
            &(LeakStepRow){
                .leak_id = id,
                .object_id = each->step.object,
                .class = strpool_intern(strings, java_heap_class_name(model, each->step.object)),
                .field = intern_value(strings, heap_path_field(model, each->step)),
                .length = each->step.length,
                .should_be_alive = strpool_intern_cstring(strings, leak_should_live(each->life)),
                .reason = strpool_intern_cstring(strings, each->reason),
                .is_suspect = each->is_suspect});
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    StrPool *strings = derived_own_strings(build);
    for (RowId dump = 0; dump < heap_dump_row_count(build->model); dump++) {
        if (heap_dump_first_object_id(build->model, dump) == NO_ROW)
            continue;
        const Leaks *leaks = leaks_of(build->model, dump);
        for (size_t i = 0; i < leaks->all.len; i++)
            add_leak(build, strings, dump, &leaks->all.items[i]);
    }
    return true;
}

const Derivation leaks_derived = {
    .build = derive,
    .needs = {&java_leaks},
    .specs = {&sonde_leak_spec, &sonde_leak_object_spec, &sonde_leak_step_spec},
    .module = "sonde.explain"};
