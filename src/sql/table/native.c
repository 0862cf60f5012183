#include "sql/table/native.h"

#include <assert.h>

#include "analysis/derived.h"
#include "model/whole.h"
#include "sql/table/model_tables.h"
#include "sql/table/track_tables.h"
#include "sql/table/walks.h"

enum {
    NATIVE_ARGS = TABLE_COUNT,
    NATIVE_REFERENCE,
    FIRST_TRACK_TABLE,
    FIRST_WALK = FIRST_TRACK_TABLE + TRACK_TABLE_COUNT,
    FIRST_DERIVED = FIRST_WALK + WALK_COUNT
};

typedef struct {
    const Derivation *provider;
    size_t position;
} DerivedPlace;

/* `number` counts from the first derived table. Past the last, the provider is NULL. */
static DerivedPlace derived_at(size_t number)
{
    for (const Derivation *const *provider = all_derivations; *provider; provider++)
        for (size_t i = 0; i < DERIVED_MAX_TABLES && (*provider)->specs[i]; i++)
            if (number-- == 0)
                return (DerivedPlace){*provider, i};
    return (DerivedPlace){0};
}

/* Sonde's own facts and findings would take one machine's app, CPUs or display for another's. */
static bool check_machines(const Relation *relation, const Derivation *provider, Error *err)
{
    if (!bytes_starts_with(bytes_of(provider->module), "sonde.") ||
        relation_find_field(relation, WHOLE_MACHINE) != SIZE_MAX ||
        whole_machine_count(relation->engine->model) == 1)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "%s describes one machine, and the recording has several",
              relation->name);
    return error_hint(err, "Name one, as in FILE#machine=0 or ARCHIVE#FILE.");
}

static bool load_derived(Relation *relation, Error *err)
{
    const DerivedPlace *place = relation->load_context;
    const SqlEngine *engine = relation->engine;
    if (!check_machines(relation, place->provider, err))
        return false;
    DerivedRequest request = {.derivation = place->provider, .monitor = engine->options.monitor};
    const Derived *derived = derived_get(engine->model, request, err);
    if (derived)
        relation_show(relation, derived->tables[place->position], derived->strings);
    return derived != NULL;
}

size_t native_count(void)
{
    size_t count = FIRST_DERIVED;
    for (const Derivation *const *provider = all_derivations; *provider; provider++)
        for (size_t i = 0; i < DERIVED_MAX_TABLES && (*provider)->specs[i]; i++)
            count++;
    return count;
}

NativeTable native_describe(size_t number)
{
    if (number < TABLE_COUNT)
        return (NativeTable){.name = model_tables_name((TableId)number), .is_recorded = true};
    if (number == NATIVE_ARGS)
        return (NativeTable){.name = "args", .is_recorded = true};
    if (number == NATIVE_REFERENCE)
        return (NativeTable){.name = "sonde_reference"};
    if (number < FIRST_WALK)
        return (NativeTable){.name = track_tables_name(number - FIRST_TRACK_TABLE),
                             .is_recorded = true};
    if (number < FIRST_DERIVED)
        return (NativeTable){.name = walks_name(number - FIRST_WALK)};
    DerivedPlace place = derived_at(number - FIRST_DERIVED);
    if (!place.provider)
        return (NativeTable){.name = ""};
    return (NativeTable){.name = place.provider->specs[place.position]->name,
                         .module = place.provider->module,
                         .is_recorded = !place.provider->module};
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
        model_tables_set_up(relation, (TableId)number);
    } else if (number == NATIVE_ARGS) {
        native_set_up_args(relation);
    } else if (number == NATIVE_REFERENCE) {
        native_set_up_reference(relation);
    } else if (number < FIRST_WALK) {
        track_tables_set_up(relation, number - FIRST_TRACK_TABLE);
    } else if (number < FIRST_DERIVED) {
        walks_set_up(relation, number - FIRST_WALK);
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
