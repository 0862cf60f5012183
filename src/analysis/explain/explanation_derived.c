/* The findings of `sonde explain`, for the app that it would guess, as tables. */
#include "analysis/derived.h"
#include "analysis/explain/explanation.h"

// clang-format off
#define FINDING_COLUMNS(X, T) \
    X(T, kind,      Text, COL_PLAIN,    "late_frames, slow_start, stall, lock_contention, memory_growth or interval") \
    X(T, cause,     Text, COL_NULLABLE, "The main cause") \
    X(T, title,     Text, COL_PLAIN,    "One line about it") \
    X(T, app,       Text, COL_PLAIN,    "The app") \
    X(T, ts,        Int,  COL_PLAIN,    "Start of its worst occurrence") \
    X(T, dur,       Int,  COL_PLAIN,    "Length of that") \
    X(T, utid,      Ref,  COL_NULLABLE, "Thread of that") \
    X(T, count,     Int,  COL_PLAIN,    "How often it occurred") \
    X(T, lost_dur,  Int,  COL_PLAIN,    "The time it cost in all") \
    X(T, evidence,  Text, COL_PLAIN,    "A query that shows it") \
    X(T, next_step, Text, COL_PLAIN,    "What to try")

#define BUDGET_COLUMNS(X, T) \
    X(T, finding_id, Ref,  COL_SORTED,   "Its row of sonde_finding") \
    X(T, frame_id,   Int,  COL_NULLABLE, "One late frame of the finding; null for the whole finding") \
    X(T, ts,         Int,  COL_PLAIN,    "Start of that frame, or of the finding") \
    X(T, cause,      Text, COL_PLAIN,    "The cause") \
    X(T, dur,        Int,  COL_PLAIN,    "Its time") \
    X(T, excess_dur, Int,  COL_NULLABLE, "Its time beyond a typical good frame's") \
    X(T, culprit,    Text, COL_NULLABLE, "Its largest part, in words")
// clang-format on

TABLE_DECLARE(sonde_finding, FindingRow, FINDING_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_finding, FINDING_COLUMNS, "What `sonde explain` finds, worst first")
TABLE_DECLARE(sonde_budget, BudgetRow, BUDGET_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_budget, BUDGET_COLUMNS, "The time of each finding and late frame, by cause")

static StrId text_id(StrPool *strings, const char *text)
{
    return text ? strpool_intern(strings, bytes_of(text)) : NO_STR;
}

static void add_budget(Table *table, StrPool *strings, BudgetRow row, BudgetLines lines)
{
    for (size_t i = 0; i < lines.len; i++) {
        const BudgetLine *line = &lines.items[i];
        row.cause = text_id(strings, cause_name(line->cause));
        row.dur = line->dur;
        row.excess_dur = line->excess;
        row.culprit = text_id(strings, line->culprits.len ? line->culprits.items[0].text : NULL);
        sonde_budget_append(table, &row);
    }
}

static void add_finding(DerivedResult *result, StrPool *strings, const char *app,
                        const Finding *finding)
{
    FindingRow row = {
        text_id(strings, explanation_kind_name(finding->kind)),
        text_id(strings, finding->cause < CAUSE_COUNT ? cause_name(finding->cause) : NULL),
        text_id(strings, finding->title),
        text_id(strings, app),
        finding->span.start,
        wrapping_sub(finding->span.end, finding->span.start),
        finding->utid,
        finding->count,
        finding->lost,
        text_id(strings, finding->evidence),
        text_id(strings, finding->next_step),
    };
    RowId id = sonde_finding_append(result->tables[0], &row);
    add_budget(result->tables[1], strings, (BudgetRow){id, CELL_NULL, row.ts}, finding->budget);
    for (size_t i = 0; i < finding->frames.len; i++) {
        const ExplainedFrame *frame = &finding->frames.items[i];
        add_budget(result->tables[1], strings, (BudgetRow){id, frame->id, frame->span.start},
                   frame->budget);
    }
}

static bool compute(Arena *arena, const Model *model, DerivedResult *result, Error *err)
{
    StrPool *strings = strpool_new(arena);
    result->strings = strings;
    Arena *scratch = arena_new(arena);
    const Explanation *explanation = explanation_find(scratch, model, &(ExplainOptions){0}, err);
    for (size_t i = 0; explanation && i < explanation->findings.len; i++)
        add_finding(result, strings, explanation->app, &explanation->findings.items[i]);
    arena_free(scratch);
    /* A recording that cannot be explained has no findings. */
    return explanation || err->kind == ERROR_UNSUPPORTED;
}

const DerivedTables explanation_derived = {
    "sonde.explain", {&sonde_finding_spec, &sonde_budget_spec}, compute};
