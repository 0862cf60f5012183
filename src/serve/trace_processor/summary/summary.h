/* Perfetto's trace summaries: metrics that a spec defines as queries, computed into a TraceSummary.
 */
#pragma once

#include "record/config/config.h"
#include "sql/engine.h"

typedef enum { SPEC_TEXT, SPEC_BINARY } SpecForm;

typedef struct {
    VEC(const Config *) specs;
    VEC(Bytes) metric_ids;
    bool wants_all_metrics;
    Bytes metadata_query_id; /* Empty for none. */
} SummaryRequest;

/* Reads a TraceSummarySpec, which it borrows. `name` is for messages. */
bool trace_summary_add_spec(Arena *arena, SummaryRequest *request, const char *name, Bytes spec,
                            SpecForm form, Error *err);

/* For config_encode or config_print. NULL on failure. `arena` must not outlast the engine. */
const Config *trace_summary_compute(Arena *arena, SqlEngine *engine, const SummaryRequest *request,
                                    Error *err);
