/* The findings of `sonde explain`, for the app that it would guess, as tables. */
#include "analysis/derived.h"
#include "analysis/explain/explanation.h"
#include "analysis/explain/explanation_tables.h"

TABLE_DEFINE(sonde_finding, FINDING_COLUMNS, "What `sonde explain` finds, worst first")
TABLE_DEFINE(sonde_budget, BUDGET_COLUMNS, "The time of each finding and late frame, by cause")

static void add_budget(Table *table, StrPool *strings, BudgetRow row, BudgetLines lines)
{
    for (size_t i = 0; i < lines.len; i++) {
        const BudgetLine *line = &lines.items[i];
        row.cause = strpool_intern_cstring(strings, cause_name(line->cause));
        row.dur = line->dur;
        row.excess_dur = line->excess;
        row.culprit = strpool_intern_cstring(
            strings, line->culprits.len ? line->culprits.items[0].text : NULL);
        sonde_budget_append(table, &row);
    }
}

static void add_finding(Derived *result, StrPool *strings, const char *app, const Finding *finding)
{
    FindingRow row = {
        strpool_intern_cstring(strings, explanation_kind_name(finding->kind)),
        strpool_intern_cstring(strings,
                               finding->cause < CAUSE_COUNT ? cause_name(finding->cause) : NULL),
        strpool_intern_cstring(strings, finding->title),
        strpool_intern_cstring(strings, app),
        finding->span.start,
        wrapping_sub(finding->span.end, finding->span.start),
        finding->utid,
        finding->count,
        finding->lost,
        strpool_intern_cstring(strings, finding->evidence),
        strpool_intern_cstring(strings, finding->next_step),
    };
    RowId id = sonde_finding_append(result->tables[0], &row);
    add_budget(result->tables[1], strings, (BudgetRow){id, CELL_NULL, row.ts}, finding->budget);
    for (size_t i = 0; i < finding->frames.len; i++) {
        const ExplainedFrame *frame = &finding->frames.items[i];
        add_budget(result->tables[1], strings,
                   (BudgetRow){id, frame->frame->number, frame->frame->span.start}, frame->budget);
    }
}

static bool derive(DerivedBuild *build, Error *err)
{
    StrPool *strings = strpool_new(build->arena);
    build->result.strings = strings;
    const Explanation *explanation =
        explanation_find(build->scratch, build->model, &(ExplainOptions){0}, err);
    for (size_t i = 0; explanation && i < explanation->findings.len; i++)
        add_finding(&build->result, strings, explanation->app.name,
                    &explanation->findings.items[i]);
    /* A recording that cannot be explained has no findings. */
    return explanation || err->kind == ERROR_UNSUPPORTED;
}

const Derivation explanation_derived = {.build = derive,
                                        .needs = {&app_explanation},
                                        .specs = {&sonde_finding_spec, &sonde_budget_spec},
                                        .module = "sonde.explain"};
