#include "sql/table/native.h"

#include <assert.h>
#include <strings.h>

#include "analysis/derived.h"
#include "sql/table/track_tables.h"
#include "sql/table/walks.h"

#define MODEL_TABLE_NAME(name) #name,
static const char *const model_table_names[] = {MODEL_TABLES(MODEL_TABLE_NAME)};

enum {
    NATIVE_ARGS = TABLE_COUNT,
    NATIVE_REFERENCE,
    FIRST_TRACK_TABLE,
    FIRST_WALK = FIRST_TRACK_TABLE + TRACK_TABLE_COUNT,
    FIRST_DERIVED = FIRST_WALK + WALK_COUNT
};

/* Perfetto's columns that repeat another, or that say the same for every recording Sonde reads. */
static const struct {
    const char *table, *name, *same_as;
    Cell constant;
} extra_fields[] = {
    {"process", "upid", "id"},
    {"process", "machine_id"},
    {"thread", "utid", "id"},
    {"thread", "machine_id"},
    {"metadata", "machine_id", NULL, CELL_NULL},
    {"metadata", "trace_id", NULL, CELL_NULL},
    {"stats", "machine_id", NULL, CELL_NULL},
    {"stats", "trace_id", NULL, CELL_NULL},
    {"cpu", "ucpu", "id"},
    {"cpu", "machine_id"},
    {"cpu", "arg_set_id", NULL, CELL_NULL},
    {"sched", "ucpu", "cpu"},
    {"sched", "ts_end", SPAN_END_FIELD},
    {"thread_state", "ucpu", "cpu"},
    {"track", "machine_id"},
    {"slice", "thread_instruction_count", NULL, CELL_NULL},
    {"slice", "thread_instruction_delta", NULL, CELL_NULL},
    {"slice", "cat", "category"},
    {"slice", "slice_id", "id"},
    {"clock_snapshot", "machine_id"},
    {"ftrace_event", "ucpu", "cpu"},
    {"stack_profile_frame", "mapping_id", "mapping"},
    {"stack_profile_frame", "type", NULL, CELL_NULL},
    {"heap_graph_object", "object_data_id", NULL, CELL_NULL},
};

/* Sonde's own columns whose names would make a query written for Perfetto ambiguous, as in
 * `JOIN track ... JOIN process USING (upid)`. */
static const struct {
    const char *table, *stored_name, *name;
} renamed_fields[] = {
    {"track", "utid", "owner_utid"},
    {"track", "upid", "owner_upid"},
    {"track", "cpu", "owner_cpu"},
    {"track", "unit", "counter_unit"},
    {"stack_profile_mapping", "upid", "owner_upid"},
};

static void rename_fields(Relation *relation, const char *table)
{
    for (size_t i = 0; i < COUNT_OF(renamed_fields); i++)
        if (strcmp(renamed_fields[i].table, table) == 0)
            relation->fields.items[relation_find_field(relation, renamed_fields[i].stored_name)]
                .name = renamed_fields[i].name;
}

/* Perfetto's table functions lack the columns that repeat another. */
static void add_extra_fields(Relation *relation, const char *table)
{
    for (size_t i = 0; i < COUNT_OF(extra_fields); i++) {
        const char *same_as = extra_fields[i].same_as;
        if (strcmp(extra_fields[i].table, table) != 0 || (same_as && relation->walk) ||
            relation_find_field(relation, extra_fields[i].name) != SIZE_MAX)
            continue;
        Field field = {.source = SOURCE_CONSTANT, .constant = extra_fields[i].constant};
        field.doc = field.constant == CELL_NULL ? "Always null" : "Always 0";
        if (same_as && strcmp(same_as, SPAN_END_FIELD) == 0) {
            relation_span_end(relation, &field);
            field.doc = "ts + dur";
        } else if (same_as) {
            field = relation->fields.items[relation_find_field(relation, same_as)];
            field.doc = arena_printf(relation->arena, "The same as %s", same_as);
        }
        field.name = extra_fields[i].name;
        /* `SELECT *` gives what it does in Perfetto, which has no such column. */
        field.hidden = strcmp(field.name, "mapping_id") == 0;
        VEC_PUSH(relation->arena, &relation->fields, field);
    }
}

static bool fill_ftrace_events(void *model, Error *err)
{
    return model_fill(model, TABLE_ftrace_event, err);
}

static bool load_ftrace_events(Relation *relation, Error *err)
{
    SqlEngine *engine = relation->engine;
    pthread_rwlock_t *lock = engine->options.model_lock;
    engine->fill_count++;
    if (relation->table->row_count > 0)
        return true;
    if (lock) {
        pthread_rwlock_unlock(lock);
        pthread_rwlock_wrlock(lock);
    }
    bool ok = guard_run(fill_ftrace_events, engine->model, err);
    if (lock) {
        pthread_rwlock_unlock(lock);
        pthread_rwlock_rdlock(lock);
    }
    return ok;
}

void native_set_up_model(Relation *relation, TableId table)
{
    const Store *store = &relation->engine->model->store;
    relation->table = &store->tables[table];
    relation_add_spec(relation, relation->table->spec, store->strings);
    if (table == TABLE_ftrace_event)
        relation->load = load_ftrace_events;
}

typedef struct {
    const DerivedTables *provider;
    size_t position;
} DerivedPlace;

/* `number` counts from the first derived table. Past the last, the provider is NULL. */
static DerivedPlace derived_at(size_t number)
{
    for (const DerivedTables *const *provider = all_derived_tables; *provider; provider++)
        for (size_t i = 0; i < DERIVED_MAX_TABLES && (*provider)->specs[i]; i++)
            if (number-- == 0)
                return (DerivedPlace){*provider, i};
    return (DerivedPlace){0};
}

static const DerivedResult *derive(SqlEngine *engine, const DerivedTables *provider, Error *err)
{
    const uint64_t *known = intmap_find(&engine->derived, (uintptr_t)provider);
    if (known)
        return (const DerivedResult *)(uintptr_t)*known;
    Arena *arena = arena_new(engine->arena);
    DerivedResult *result = ARENA_NEW(arena, DerivedResult);
    result->strings = engine->model->store.strings;
    for (size_t i = 0; i < DERIVED_MAX_TABLES && provider->specs[i]; i++)
        result->tables[i] = table_new(arena, provider->specs[i]);
    if (!provider->compute(arena, engine->model, result, err)) {
        arena_free(arena);
        return NULL;
    }
    for (size_t i = 0; i < DERIVED_MAX_TABLES && provider->specs[i]; i++)
        table_seal(result->tables[i]);
    intmap_put(engine->arena, &engine->derived, (uintptr_t)provider, (uintptr_t)result);
    return result;
}

static bool load_derived(Relation *relation, Error *err)
{
    const DerivedPlace *place = relation->load_context;
    const DerivedResult *result = derive(relation->engine, place->provider, err);
    if (!result)
        return false;
    relation->table = result->tables[place->position];
    for (size_t i = 0; i < relation->fields.len; i++)
        relation->fields.items[i].strings = result->strings;
    return true;
}

size_t native_count(void)
{
    size_t count = FIRST_DERIVED;
    for (const DerivedTables *const *provider = all_derived_tables; *provider; provider++)
        for (size_t i = 0; i < DERIVED_MAX_TABLES && (*provider)->specs[i]; i++)
            count++;
    return count;
}

NativeTable native_describe(size_t number)
{
    if (number <= NATIVE_ARGS)
        return (NativeTable){.name = number == NATIVE_ARGS ? "args" : model_table_names[number],
                             .is_recorded = true};
    if (number == NATIVE_REFERENCE)
        return (NativeTable){.name = "sql_reference"};
    if (number < FIRST_WALK)
        return (NativeTable){.name = track_tables_name(number - FIRST_TRACK_TABLE),
                             .is_recorded = true};
    if (number < FIRST_DERIVED)
        return (NativeTable){.name = walks_name(number - FIRST_WALK)};
    DerivedPlace place = derived_at(number - FIRST_DERIVED);
    return (NativeTable){.name = place.provider ? place.provider->specs[place.position]->name : "",
                         .module = place.provider ? place.provider->module : NULL};
}

size_t native_find(const char *name)
{
    for (size_t number = 0, count = native_count(); number < count; number++)
        if (strcasecmp(native_describe(number).name, name) == 0)
            return number;
    return SIZE_MAX;
}

Relation *native_new(SqlEngine *engine, size_t number, const char *name)
{
    Relation *relation = relation_new(engine, name ? name : native_describe(number).name);
    if (number < TABLE_COUNT) {
        native_set_up_model(relation, (TableId)number);
        rename_fields(relation, model_table_names[number]);
        add_extra_fields(relation, model_table_names[number]);
    } else if (number == NATIVE_ARGS) {
        native_set_up_args(relation);
    } else if (number == NATIVE_REFERENCE) {
        native_set_up_reference(relation);
    } else if (number < FIRST_WALK) {
        track_tables_set_up(relation, number - FIRST_TRACK_TABLE);
    } else if (number < FIRST_DERIVED) {
        walks_set_up(relation, number - FIRST_WALK);
        add_extra_fields(relation, relation->table->spec->name);
    } else {
        DerivedPlace *place = ARENA_NEW(relation->arena, DerivedPlace);
        *place = derived_at(number - FIRST_DERIVED);
        assert(place->provider);
        relation_add_spec(relation, place->provider->specs[place->position], NULL);
        relation->load = load_derived;
        relation->load_context = place;
    }
    return relation;
}
