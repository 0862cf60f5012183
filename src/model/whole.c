#include "model/whole.h"

#include "model/derived.h"
#include "model/schema_core.h"

const Stat stat_other_machines = {"packets_of_other_machines", SEVERITY_INFO,
                                  "packets from another machine, by its id"};

static bool build(DerivedBuild *build, Error *err)
{
    build->result.value = build->model->read_whole(build->model, build->arena, build->monitor, err);
    return build->result.value != NULL;
}

static const Derivation whole = {.build = build};

const Model *whole_of(const Model *model, Monitor *monitor, Error *err)
{
    if (!model->read_whole)
        return model;
    const Derived *derived =
        derived_get(model, (DerivedRequest){.derivation = &whole, .monitor = monitor}, err);
    return derived ? derived->value : NULL;
}

static size_t find_column(const Table *table, const char *name)
{
    size_t column = table->spec->column_count;
    while (column-- > 0 && strcmp(table->spec->columns[column].name, name) != 0)
        continue;
    return column;
}

int64_t whole_cell(const Table *table, const char *column, RowId row)
{
    size_t found = find_column(table, column);
    return found == SIZE_MAX ? 0 : table_get(table, found, row);
}

/* Every machine has some metadata. */
int64_t whole_machine_count(const Model *model)
{
    size_t column = find_column(metadata_table(model), WHOLE_MACHINE);
    return column == SIZE_MAX ? 1 : MAX_OF(table_range(metadata_table(model), column).max, 0) + 1;
}

static bool starts_with_any(Bytes name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes_starts_with(name, prefixes[i]))
            return true;
    return false;
}

bool whole_is_about_machine(Bytes name)
{
    static const char *const of_file_alone[] = {"trace_", "format_", "config_", "manifest_",
                                                "unique_session_name"};
    return !starts_with_any(name, of_file_alone, COUNT_OF(of_file_alone));
}

bool whole_is_about_file(Bytes name)
{
    static const char *const of_machine_alone[] = {"system_", "android_", "machine_", "timezone_"};
    return !starts_with_any(name, of_machine_alone, COUNT_OF(of_machine_alone));
}
