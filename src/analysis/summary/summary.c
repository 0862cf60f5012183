#include "analysis/summary/summary.h"

#include "analysis/facts/app.h"
#include "analysis/heap/leaks.h"
#include "analysis/input/inputs.h"
#include "analysis/power/energy.h"
#include "analysis/power/wakelocks.h"
#include "analysis/profile/shared.h"
#include "base/parallel.h"

extern const SummaryPart *const all_summary_parts[];

/* Each part writes a document of its own, so that they can run at once. */
typedef struct {
    const SummaryPart *part;
    Summary summary;
} Job;

typedef VEC(Job) Jobs;

static int compare_jobs(const void *a, const void *b)
{
    return COMPARE(((const Job *)a)->part->order, ((const Job *)b)->part->order);
}

/* The first parts would all wait for the app to be found, so after one the last are taken. */
static bool run_job(void *context, size_t turn, Error *err)
{
    const Jobs *jobs = context;
    Job *job = &jobs->items[turn == 0 ? 0 : jobs->len - turn];
    job->summary.scratch = arena_new(job->summary.arena);
    bool ok = job->part->add(&job->summary, err);
    arena_free(job->summary.scratch);
    return ok;
}

static Document *summarize(Arena *arena, const Model *model, const SummaryOptions *options,
                           Error *err)
{
    Summary summary = {.model = model,
                       .rows = options->rows ? options->rows : SUMMARY_DEFAULT_ROWS,
                       .app = options->app};
    if (options->app) {
        summary.in_app = app_select(arena, model, options->app, err);
        if (!summary.in_app)
            return NULL;
    }

    Jobs jobs = {0};
    for (size_t i = 0; all_summary_parts[i]; i++) {
        summary.arena = arena_new(arena);
        summary.document = document_new(summary.arena);
        VEC_PUSH(arena, &jobs, (Job){all_summary_parts[i], summary});
    }
    VEC_SORT(&jobs, compare_jobs);
    if (!parallel_for(jobs.len, run_job, &jobs, err))
        return NULL;
    Document *document = document_new(arena);
    for (size_t i = 0; i < jobs.len; i++)
        document_append(document, jobs.items[i].summary.document);
    return document;
}

static bool build_summary(DerivedBuild *build, Error *err)
{
    build->result.value = summarize(build->arena, build->model, build->context, err);
    return build->result.value != NULL;
}

/* It needs whatever any part asks for. */
static const Derivation summary_derivation = {
    .build = build_summary,
    .needs = {&app_derived, &java_leaks, &profile_derivation, &samples_derivation, &energy_derived,
              &wakelocks_derived, &inputs_derived}};

const Document *summary_of(Arena *scratch, const Model *model, const SummaryOptions *options,
                           Error *err)
{
    const char *key =
        arena_printf(scratch, "%zu%s%s", options->rows ? options->rows : SUMMARY_DEFAULT_ROWS,
                     options->app ? " " : "", options->app ? options->app : "");
    DerivedRequest request = {
        .derivation = &summary_derivation, .key = bytes_of(key), .context = options};
    const Derived *derived = derived_get(model, request, err);
    return derived ? derived->value : NULL;
}
