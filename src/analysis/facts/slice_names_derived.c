/* Shows SQL what each slice's name means, and what it is called when runs are compared. */
#include "analysis/derived.h"
#include "analysis/facts/slice_meanings.h"
#include "analysis/facts/stable_names.h"
#include "model/schema_trace.h"

// clang-format off
#define SLICE_NAME_COLUMNS(X, T) \
    X(T, name,        Text, COL_PLAIN,    "A name in `slice`") \
    X(T, stable_name, Text, COL_PLAIN,    "The same without what differs from run to run") \
    X(T, short_name,  Text, COL_PLAIN,    "As `explain` calls it") \
    X(T, is_platform, Int,  COL_PLAIN,    "1 if Android or a common library writes it, and not the app itself") \
    X(T, role,        Text, COL_NULLABLE, "What it means, if Sonde knows: do_frame, gc, binder_call and so on")
// clang-format on

TABLE_DECLARE(sonde_slice_name, SliceNameRow, SLICE_NAME_COLUMNS, Table, TABLE_ITSELF)
TABLE_DEFINE(sonde_slice_name, SLICE_NAME_COLUMNS, "Each distinct name of a slice")

static bool derive(DerivedBuild *build, Error *err)
{
    (void)err;
    const Model *model = build->model;
    const SliceMeanings *meanings = slice_meanings_of(model);
    StrPool *strings = derived_own_strings(build);
    Out *buffer = out_to_memory(build->scratch);
    bool *is_listed = ARENA_ARRAY(build->scratch, bool, strpool_id_limit(model->store.strings));
    for (RowId slice = 0; slice < slice_row_count(model); slice++) {
        StrId id = slice_name(model, slice);
        if (!id.index || is_listed[id.index])
            continue;
        is_listed[id.index] = true;
        Bytes name = model_text(model, id);
        SliceNameRow row = {
            .name = strpool_intern(strings, name),
            .stable_name = strpool_intern(strings, stable_slice_name(name, buffer)),
            .short_name = strpool_intern(strings, stable_short_name(name, buffer)),
            .is_platform = slice_meaning(meanings, id)->pattern != NULL,
            .role =
                strpool_intern_cstring(strings, slice_role_name(slice_meaning(meanings, id)->role)),
        };
        sonde_slice_name_append(build->result.tables[0], &row);
    }
    return true;
}

const Derivation slice_names_derived = {.build = derive,
                                        .needs = {&slice_meanings_derivation},
                                        .specs = {&sonde_slice_name_spec},
                                        .module = FACTS_MODULE};
