/* The findings of `sonde explain`, for the app that it would guess, as tables. */
#include "analysis/derived.h"
#include "analysis/explain/explanation.h"
#include "analysis/explain/explanation_tables.h"

TABLE_DEFINE(sonde_finding, FINDING_COLUMNS, "What `sonde explain` finds, worst first")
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

static void add_finding(Derived *result, StrPool *strings, const char *app, const Finding *finding)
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

static bool derive(DerivedBuild *build, Error *err)
{
    StrPool *strings = strpool_new(build->arena);
    build->result.strings = strings;
    const Explanation *explanation =
        explanation_find(build->scratch, build->model, &(ExplainOptions){0}, err);
    for (size_t i = 0; explanation && i < explanation->findings.len; i++)
        add_finding(&build->result, strings, explanation->app, &explanation->findings.items[i]);
    /* A recording that cannot be explained has no findings. */
    return explanation || err->kind == ERROR_UNSUPPORTED;
}

const Derivation explanation_derived = {.build = derive,
                                        .needs = {&app_explanation},
                                        .specs = {&sonde_finding_spec, &sonde_budget_spec},
                                        .module = "sonde.explain"};
