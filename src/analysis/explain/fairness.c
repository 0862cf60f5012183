#include "analysis/explain/fairness.h"

#include "analysis/facts/process_names.h"
#include "model/schema_core.h"

#define NOTABLE_COMPILING 0.05 /* Of the launch. */

static bool is_debuggable(const Model *model, Upid upid)
{
    Bytes process = upid == NO_ROW ? BYTES("") : process_names_get(model, upid);
    StrId package = strpool_find(model->store.strings, bytes_cut(&process, ':'));
    for (RowId row = 0; package.index && row < package_list_row_count(model); row++)
        if (str_same(package_list_package_name(model, row), package))
            return package_list_debuggable(model, row) == 1;
    return false;
}

static Spans find_compiling(Lookup *lookup)
{
    const Model *model = lookup->model;
    Spans runs = {0};
    for (Utid utid = 0; utid < thread_row_count(model); utid++) {
        if (!bytes_starts_with(model_text(model, thread_name(model, utid)), "dex2oat") &&
            !(thread_upid(model, utid) != NO_ROW &&
              bytes_starts_with(bytes_basename(process_names_get(model, thread_upid(model, utid))),
                                "dex2oat")))
            continue;
        RowSpan states = lookup_states(lookup, utid);
        for (size_t i = 0; i < states.len; i++)
            if (sonde_thread_state_cpu(lookup_state_table(lookup), states.rows[i]) != CELL_NULL)
                VEC_PUSH(lookup->arena, &runs,
                         thread_states_span(lookup_state_table(lookup), states.rows[i]));
    }
    span_set_normalize(&runs);
    return runs;
}

Fairness fairness_new(const Explainer *explainer)
{
    return (Fairness){.explainer = explainer,
                      .is_debuggable = is_debuggable(explainer->model, explainer->upid),
                      .compile_states =
                          lookup_search(explainer->lookup, ROLE_BIT(ROLE_COMPILE_STATE)),
                      .compiling = find_compiling(explainer->lookup)};
}

/* From "location=/data/app/.../base.odex status=up-to-date filter=verify reason=install". Empty
 * if the launch has none. */
static Bytes find_filter(const Fairness *fairness, const Startup *startup, TimeSpan span)
{
    const Lookup *lookup = fairness->explainer->lookup;
    RowSpan states = {fairness->compile_states.items, fairness->compile_states.len};
    for (size_t i = lookup_count_until(slice_table(lookup->model), states, span.start);
         i < states.len && slice_ts(lookup->model, states.rows[i]) < span.end; i++) {
        Bytes name = lookup_slice_name(lookup, states.rows[i]);
        Bytes filter = bytes_skip(name, bytes_find(name, BYTES(" filter=")));
        bool is_apps_own = bytes_find(name, startup->package) != BYTES_NOT_FOUND ||
                           bytes_starts_with(name, "location=error");
        if (lookup_slice_thread(lookup, states.rows[i]) == startup->main_thread && is_apps_own &&
            bytes_eat(&filter, " filter="))
            return bytes_cut_word(&filter);
    }
    return BYTES("");
}

void fairness_add_notes(const Fairness *fairness, const Startup *startup, TimeSpan span,
                        StringList *notes)
{
    Arena *arena = fairness->explainer->arena;
    if (fairness->is_debuggable)
        VEC_PUSH(arena, notes,
                 "Unfair: the app is debuggable, which makes its code much slower. Measure a "
                 "release build.");
    Bytes filter = find_filter(fairness, startup, span);
    if (filter.len && !bytes_starts_with(filter, "speed") &&
        !bytes_starts_with(filter, "everything"))
        VEC_PUSH(
            arena, notes,
            arena_printf(
                arena,
                "Unfair: the app's code was not compiled (%.*s). Ship a baseline profile, or run "
                "`adb shell cmd package compile -f -m speed-profile %.*s` first.",
                BYTES_ARG(filter), BYTES_ARG(startup->package)));
    int64_t compiling = span_set_overlap(fairness->compiling, span);
    if (compiling > 0 && (double)compiling >= (double)span_length(span) * NOTABLE_COMPILING)
        VEC_PUSH(
            arena, notes,
            arena_printf(
                arena,
                "Unfair: dex2oat ran for %s of this launch. Measure again once it has finished.",
                units_format(UNIT_NS, (double)compiling).text));
}
