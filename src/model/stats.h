/* Counts recoverable damage and other facts of an import in the `stats` table.
 * A Stat is a constant beside the code that counts it; use Perfetto's name where it has one. */
#pragma once

#include "model/model.h"

typedef enum { SEVERITY_INFO, SEVERITY_DATA_LOSS, SEVERITY_ERROR } StatSeverity;

typedef struct {
    const char *name;
    StatSeverity severity;
    const char *description; /* A phrase for the summary: "samples dropped by the kernel". */
    bool from_recorder;      /* The recording holds the count, rather than Sonde making it. */
} Stat;

/* For a stat that is not kept by CPU, buffer or process. */
#define STAT_NO_INDEX CELL_NULL

/* A call costs a hash lookup. Adding or setting zero still makes the row. */
void stats_add(Model *model, const Stat *stat, int64_t amount);
void stats_add_at(Model *model, const Stat *stat, int64_t index, int64_t amount);
void stats_set_at(Model *model, const Stat *stat, int64_t index, int64_t value);

/* The sum over all indexes. */
int64_t stats_total(const Model *model, const char *name);

extern const Stat stat_truncated_bytes, stat_unfinished_recording;
