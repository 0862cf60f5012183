#include "analysis/summary/summary.h"

#include "analysis/facts/app.h"
#include "analysis/heap/leaks.h"
#include "analysis/input/inputs.h"
#include "analysis/power/energy.h"
#include "analysis/power/wakelocks.h"
#include "analysis/profile/shared.h"

extern const SummaryPart *const all_summary_parts[];

static int compare_parts(const void *a, const void *b)
{
    return COMPARE((*(const SummaryPart *const *)a)->order,
                   (*(const SummaryPart *const *)b)->order);
}

static Document *summarize(Arena *arena, const Model *model, const SummaryOptions *options,
                           Error *err)
{
    Summary summary = {.model = model,
                       .arena = arena,
                       .document = document_new(arena),
                       .rows = options->rows ? options->rows : SUMMARY_DEFAULT_ROWS,
                       .app = options->app};
    if (options->app) {
        summary.in_app = app_select(arena, model, options->app, err);
        if (!summary.in_app)
            return NULL;
    }

    VEC(const SummaryPart *) parts = {0};
    for (size_t i = 0; all_summary_parts[i]; i++)
        VEC_PUSH(arena, &parts, all_summary_parts[i]);
    VEC_SORT(&parts, compare_parts);
    for (size_t i = 0; i < parts.len; i++) {
        summary.scratch = arena_new(arena);
        bool ok = parts.items[i]->add(&summary, err);
        arena_free(summary.scratch);
        if (!ok)
            return NULL;
    }
    return summary.document;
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
