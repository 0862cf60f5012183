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

static bool add_memory(const Summary *summary, Error *err)
{
    (void)err;
    static const RowColumn columns[] = {
        {"peak_rss_bytes", "Peak RSS", UNIT_BYTES}, {"pid", "Pid"}, {"process", "Process"}};
    const Model *model = summary->model;
    MemoryPeaks peaks = memory_peaks_measure(summary->scratch, model);
    Section *section = document_section(summary->document, "memory", "Memory");
    if (!summary->in_app)
        add_system(summary, section, &peaks);

    for (Upid upid = 0; upid < process_row_count(model); upid++)
        if (!app_has_process(summary->in_app, upid))
            peaks.peak_rss[upid] = 0;
    Sheet *sheet = document_table(section, "by_process", "By process", columns, COUNT_OF(columns));
    Ranking top =
        ranking_top(summary->scratch, peaks.peak_rss, process_row_count(model), summary->rows);
    for (size_t i = 0; i < top.len; i++)
        document_row(sheet,
                     (Value[]){value_int(top.items[i].amount), identity_pid(model, top.items[i].id),
                               identity_process_name(model, top.items[i].id)});
    return true;
}

const SummaryPart memory_summary = {50, add_memory};
