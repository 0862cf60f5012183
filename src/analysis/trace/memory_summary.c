/* The system's memory counters, and the processes that grew largest. */
#include "analysis/facts/app.h"
#include "analysis/facts/identity.h"
#include "analysis/math/ranking.h"
#include "analysis/summary/summary.h"
#include "analysis/trace/memory_peaks.h"
#include "model/schema_core.h"

static void add_system(const Summary *summary, Section *section, const MemoryPeaks *peaks)
{
    static const RowColumn columns[] = {{"lowest_bytes", "Lowest", UNIT_BYTES},
                                        {"highest_bytes", "Highest", UNIT_BYTES},
                                        {"counter", "Counter"}};
    Sheet *sheet = document_table(section, "system", "System", columns, COUNT_OF(columns));
    for (size_t i = 0; i < peaks->system.len; i++) {
        CounterRange range = peaks->system.items[i];
        document_row(sheet, (Value[]){value_real(range.lowest), value_real(range.highest),
                                      value_text(model_text(summary->model, range.name))});
    }
}

static Value size_or_null(int64_t bytes)
{
    return bytes ? value_int(bytes) : value_null();
}

static bool add_memory(const Summary *summary, Error *err)
{
    (void)err;
    static const RowColumn columns[] = {{"peak_rss_bytes", "Peak RSS", UNIT_BYTES},
                                        {"highest_rss_seen_bytes", "Highest seen", UNIT_BYTES},
                                        {"pid", "Pid"},
                                        {"process", "Process"}};
    const Model *model = summary->model;
    MemoryPeaks peaks = memory_peaks_measure(summary->scratch, model);
    Section *section = document_section(summary->document, "memory", "Memory");
    if (!summary->in_app)
        add_system(summary, section, &peaks);

    int64_t *sizes = ARENA_ARRAY(summary->scratch, int64_t, process_row_count(model));
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        if (app_has_process(summary->in_app, upid))
            sizes[upid] = MAX_OF(peaks.rss[upid].peak, peaks.rss[upid].highest_seen);
    Sheet *sheet = document_table(section, "by_process", "By process", columns, COUNT_OF(columns));
    Ranking top = ranking_top(summary->scratch, sizes, process_row_count(model), summary->rows);
    for (size_t i = 0; i < top.len; i++) {
        Upid upid = top.items[i].id;
        document_row(sheet,
                     (Value[]){size_or_null(peaks.rss[upid].peak),
                               size_or_null(peaks.rss[upid].highest_seen),
                               identity_pid(model, upid), identity_process_name(model, upid)});
    }
    return true;
}

const SummaryPart memory_summary = {50, add_memory};
