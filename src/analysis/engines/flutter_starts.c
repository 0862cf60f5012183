/* The marks are those that `flutter run --trace-startup` measures between. */
#include "analysis/engines/flutter.h"
#include "analysis/facts/identity.h"
#include "analysis/facts/process_names.h"
#include "model/schema_core.h"

static Startup begin_start(Lookup *lookup, Upid upid, int64_t ts)
{
    Bytes name = process_names_get(lookup->model, upid);
    return (Startup){.span = {ts, ts},
                     .package = name.len ? name : BYTES("the Flutter app"),
                     .type = STARTUP_COLD,
                     .upid = upid,
                     .main_thread = NO_ROW,
                     .is_flutter = true,
                     .flutter = {.framework = ts, .built = INT64_MAX, .raster_thread = NO_ROW}};
}

void flutter_find_starts(Lookup *lookup, Startups *startups)
{
    const Model *model = lookup->model;
    if (lookup_search(lookup, ROLE_BIT(ROLE_FLUTTER_START)).len == 0)
        return;
    RowList marks =
        lookup_search(lookup, ROLE_BIT(ROLE_FLUTTER_START) | ROLE_BIT(ROLE_FLUTTER_RASTER));
    Startup *starts = ARENA_ARRAY(lookup->arena, Startup, process_row_count(model));
    bool *is_told = ARENA_ARRAY(lookup->arena, bool, process_row_count(model));
    for (size_t i = 0; i < startups->len; i++)
        if (startups->items[i].upid != NO_ROW)
            is_told[startups->items[i].upid] = true;

    for (size_t i = 0; i < marks.len; i++) {
        RowId mark = marks.items[i];
        Upid upid = identity_track_process(model, slice_track_id(model, mark));
        if (upid == NO_ROW || is_told[upid])
            continue;
        Startup *start = &starts[upid];
        Bytes name = lookup_slice_name(lookup, mark);
        int64_t ts = slice_ts(model, mark);
        if (!start->is_flutter) {
            if (bytes_is(name, "FlutterEngineMainEnter"))
                *start = begin_start(lookup, upid, ts);
        } else if (lookup_meaning(lookup, mark)->role == ROLE_FLUTTER_RASTER) {
            start->flutter.raster_thread = lookup_slice_thread(lookup, mark);
        } else if (bytes_is(name, "Framework initialization")) {
            start->flutter.framework = ts;
            start->main_thread = lookup_slice_thread(lookup, mark);
        } else if (bytes_starts_with(name, "Widgets built")) {
            start->flutter.built = ts;
        } else if (bytes_starts_with(name, "Rasterized")) {
            start->span.end = ts;
            is_told[upid] = true;
            VEC_PUSH(lookup->arena, startups, *start);
        }
    }
}
