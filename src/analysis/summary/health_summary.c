/* What a recording lost, and what it cannot tell. */
#include "analysis/summary/summary.h"
#include "analysis/trace/evidence.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "model/stats.h"

static void add_losses(const Summary *summary, Section *section)
{
    static const RowColumn columns[] = {
        {"count", "Count", UNIT_COUNT}, {"stat", ""}, {"severity", ""}, {"description", "What"}};
    const Model *model = summary->model;
    Sheet *sheet =
        document_table(section, "losses", "Lost or malformed", columns, COUNT_OF(columns));
    IntMap listed = {0};
    for (RowId row = 0; row < stats_row_count(model); row++) {
        StatsRow stat = stats_row(model, row);
        if (stat.value == 0 || bytes_is(model_text(model, stat.severity), "info") ||
            intmap_find(&listed, stat.name.index))
            continue;
        intmap_put(summary->scratch, &listed, stat.name.index, 1);
        const char *name = model_cstring(model, stat.name);
        document_row(sheet, (Value[]){value_int(stats_total(model, name)), value_string(name),
                                      value_text(model_text(model, stat.severity)),
                                      value_text(model_text(model, stat.description))});
    }
}

typedef struct {
    DataLossRow span; /* From the start of the first gap to the end of the last. */
    int64_t count;
} Gaps;

static void add_gaps(const Summary *summary, Section *section)
{
    static const RowColumn columns[] = {{"start_ts", "From", UNIT_TIMESTAMP},
                                        {"end_ts", "To", UNIT_TIMESTAMP},
                                        {"gaps", "Gaps", UNIT_COUNT},
                                        {"cpu", "CPU"},
                                        {"what", "What"}};
    const Model *model = summary->model;
    TimeSpan bounds = notes_bounds(model);
    VEC(Gaps) merged = {0};
    IntMap positions = {0};
    for (RowId row = 0; row < data_loss_row_count(model); row++) {
        DataLossRow loss = data_loss_row(model, row);
        if (loss.start_ts == CELL_NULL)
            loss.start_ts =
                loss.end_ts == CELL_NULL ? bounds.start : MIN_OF(bounds.start, loss.end_ts);
        if (loss.end_ts == CELL_NULL)
            loss.end_ts = MAX_OF(bounds.end, loss.start_ts);
        uint64_t key = hash_combine(loss.what.index, (uint64_t)loss.cpu);
        size_t at = intmap_get(&positions, key, merged.len);
        if (at >= merged.len) {
            intmap_put(summary->scratch, &positions, key, at);
            VEC_PUSH(summary->scratch, &merged, (Gaps){loss});
        }
        Gaps *gaps = &merged.items[at];
        gaps->span.start_ts = MIN_OF(gaps->span.start_ts, loss.start_ts);
        gaps->span.end_ts = MAX_OF(gaps->span.end_ts, loss.end_ts);
        gaps->count++;
    }

    Sheet *sheet = document_table(section, "gaps", "Where", columns, COUNT_OF(columns));
    for (size_t i = 0; i < merged.len; i++) {
        const DataLossRow *span = &merged.items[i].span;
        document_row(sheet, (Value[]){value_int(span->start_ts), value_int(span->end_ts),
                                      value_int(merged.items[i].count), value_optional(span->cpu),
                                      value_text(model_text(model, span->what))});
    }
}

static bool add_health(const Summary *summary, Error *err)
{
    (void)err;
    const Model *model = summary->model;
    Section *section = document_section(summary->document, "health", "Health");
    for (RowId row = 0; row < warning_row_count(model); row++)
        document_note(section, "%s", model_cstring(model, warning_message(model, row)));
    add_losses(summary, section);
    add_gaps(summary, section);
    Evidence evidence = evidence_find(model);
    evidence_add_gaps(&evidence, section, "cannot_answer", "This recording cannot answer");
    return true;
}

const SummaryPart health_summary = {90, add_health};
