/* The slices with most time. */
#include "analysis/math/ranking.h"
#include "analysis/summary/summary.h"
#include "analysis/trace/slice_totals.h"

static bool add_slices(const Summary *summary, Error *err)
{
    (void)err;
    static const RowColumn columns[] = {{"total_ns", "Total", UNIT_NS},
                                        {"self_ns", "Self", UNIT_NS},
                                        {"longest_ns", "Longest", UNIT_NS},
                                        {"count", "Count", UNIT_COUNT},
                                        {"unfinished", ""},
                                        {"name", "Name"}};
    SliceTotals totals = slice_totals_measure(summary->scratch, summary->model, summary->in_app,
                                              slice_name_without_last_number);
    if (totals.len == 0)
        return true;
    int64_t count = 0, unfinished = 0;
    int64_t *amounts = ARENA_ARRAY(summary->scratch, int64_t, totals.len);
    for (size_t i = 0; i < totals.len; i++) {
        count += totals.items[i].count;
        unfinished += totals.items[i].unfinished;
        amounts[i] = totals.items[i].total;
    }

    Section *section = document_section(summary->document, "slices", "Slices");
    document_fact(section, (RowColumn){"count", "Slices", UNIT_COUNT}, value_int(count));
    document_fact(section, (RowColumn){"unfinished", unfinished ? "Unfinished" : "", UNIT_COUNT},
                  value_int(unfinished));
    Sheet *sheet = document_table(section, "by_name", "By name", columns, COUNT_OF(columns));
    Ranking top = ranking_top(summary->scratch, amounts, totals.len, summary->rows);
    for (size_t i = 0; i < top.len; i++) {
        const SliceTotal *total = &totals.items[top.items[i].id];
        document_row(sheet, (Value[]){value_int(total->total), value_int(total->self),
                                      value_int(total->longest), value_int(total->count),
                                      value_int(total->unfinished), value_text(total->name)});
    }
    return true;
}

const SummaryPart slices_summary = {40, add_slices};
