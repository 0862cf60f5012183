#include "model/stats.h"

#include "model/schema_core.h"

const Stat stat_unfinished_recording = {"recording_unfinished", SEVERITY_DATA_LOSS,
                                        "recordings that stop before their end"};
const Stat stat_truncated_bytes = {"truncated_bytes", SEVERITY_DATA_LOSS,
                                   "bytes of an incomplete record at the end of the file"};

static uint64_t *row_slot(Model *model, StrId name, int64_t index, bool *added)
{
    return intmap_slot(model->arena, &model->stat_rows, hash_combine(name.index, (uint64_t)index),
                       added);
}

static RowId row_of(Model *model, const Stat *stat, int64_t index)
{
    static const char *const severities[] = {"info", "data_loss", "error"};
    /* A model from the cache has rows that the map has not seen. */
    for (RowId row = (RowId)model->stat_rows.len; row < stats_row_count(model); row++)
        *row_slot(model, stats_name(model, row), stats_idx(model, row), NULL) = row;

    bool added;
    StrId name = model_intern_cstring(model, stat->name);
    uint64_t *slot = row_slot(model, name, index, &added);
    if (added) {
        StatsRow row = {
            .name = name,
            .idx = index,
            .severity = model_intern_cstring(model, severities[stat->severity]),
            .source = model_intern_cstring(model, stat->from_recorder ? "trace" : "analysis"),
            .description = model_intern_cstring(model, stat->description),
        };
        *slot = stats_append(model, &row);
    }
    return (RowId)*slot;
}

void stats_add(Model *model, const Stat *stat, int64_t amount)
{
    stats_add_at(model, stat, STAT_NO_INDEX, amount);
}

void stats_add_at(Model *model, const Stat *stat, int64_t index, int64_t amount)
{
    RowId row = row_of(model, stat, index);
    stats_set_value(model, row, wrapping_add(stats_value(model, row), amount));
}

void stats_set_at(Model *model, const Stat *stat, int64_t index, int64_t value)
{
    stats_set_value(model, row_of(model, stat, index), value);
}

int64_t stats_total(const Model *model, const char *name)
{
    StrId wanted = model_find(model, name);
    int64_t total = 0;
    for (RowId row = 0; row < stats_row_count(model); row++)
        if (str_same(stats_name(model, row), wanted))
            total = wrapping_add(total, stats_value(model, row));
    return total;
}
