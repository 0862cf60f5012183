#include "analysis/android/launch_markers.h"

#include "analysis/facts/identity.h"
#include "model/schema_core.h"

#define NUMBERED_LAUNCH "launchingActivity#"
#define NAMED_LAUNCH "launching: "
#define INTENT_STARTED "MetricsLogger:launchObserverNotifyIntentStarted"
#define LAUNCH_FINISHED "MetricsLogger:launchObserverNotifyActivityLaunchFinished"

int launch_markers_generation(const Lookup *lookup)
{
    const Model *model = lookup->model;
    int64_t level = notes_int(model, METADATA_SDK_VERSION, 0);
    if (level)
        return level >= 33 ? 33 : level >= 29 ? 29 : 28;
    for (uint32_t id = 1; id < strpool_id_limit(model->store.strings); id++) {
        Bytes name = model_text(model, (StrId){id});
        if (bytes_starts_with(name, NUMBERED_LAUNCH) && bytes_contains(name, ":"))
            return 33;
    }
    return model_find(model, INTENT_STARTED).index ? 29 : 28;
}

static StartupType type_of_outcome(Bytes outcome)
{
    for (StartupType type = STARTUP_COLD; type <= STARTUP_HOT; type++)
        if (bytes_ends_with(outcome, startups_type_name(type)))
            return type;
    return STARTUP_UNKNOWN;
}

/* A span "launchingActivity#7", and then an instant "launchingActivity#7:completed-cold:PACKAGE".
 */
static Startups read_numbered(Lookup *lookup, RowList markers)
{
    Startups launches = {0};
    IntMap open = {0}; /* Spans that await their outcome, by number. */
    for (size_t i = 0; i < markers.len; i++) {
        Bytes rest = lookup_slice_name(lookup, markers.items[i]);
        int64_t id;
        if (!bytes_eat(&rest, NUMBERED_LAUNCH) || !bytes_to_int(bytes_cut(&rest, ':'), &id))
            continue;
        Bytes outcome = bytes_cut(&rest, ':');
        if (outcome.len == 0 && slice_dur(lookup->model, markers.items[i]) > 0)
            intmap_put(lookup->arena, &open, (uint64_t)id, markers.items[i]);

        RowId span = (RowId)intmap_get(&open, (uint64_t)id, NO_ROW);
        if (span == NO_ROW || !bytes_starts_with(outcome, "completed") ||
            bytes_is(outcome, "completed-same-process"))
            continue;
        intmap_remove(&open, (uint64_t)id);
        VEC_PUSH(lookup->arena, &launches,
                 (Startup){id, lookup_slice_span(lookup, span), bytes_cut(&rest, ':'),
                           type_of_outcome(outcome)});
    }
    return launches;
}

static bool is_from_system_server(const Model *model, RowId slice)
{
    Upid upid = identity_track_process(model, slice_track_id(model, slice));
    Bytes name = model_text(model, upid == NO_ROW ? NO_STR : process_name(model, upid));
    return !name.ptr || bytes_is(name, "system_server");
}

/* A span "launching: PACKAGE". From Android 10 the launch starts at the intent before it, and
 * counts only if it is then reported finished. */
static Startups read_named(Lookup *lookup, RowList markers, bool starts_at_intent)
{
    const Model *model = lookup->model;
    Startups launches = {0};
    size_t confirmed = 0;
    int64_t intent = CELL_NULL;
    for (size_t i = 0; i < markers.len; i++) {
        RowId marker = markers.items[i];
        Bytes name = lookup_slice_name(lookup, marker);
        if (bytes_is(name, INTENT_STARTED) && confirmed == launches.len) {
            intent = slice_ts(model, marker);
        } else if (bytes_is(name, INTENT_STARTED)) {
            /* An intent during a launch is a trampoline's; after one, that launch was given up. */
            if (VEC_LAST(&launches).span.end < slice_ts(model, marker) && starts_at_intent)
                launches.len = confirmed;
            intent = slice_ts(model, marker);
        } else if (bytes_is(name, LAUNCH_FINISHED)) {
            confirmed = launches.len;
        } else if (bytes_eat(&name, NAMED_LAUNCH) && slice_dur(model, marker) >= 0 &&
                   is_from_system_server(model, marker)) {
            TimeSpan span = lookup_slice_span(lookup, marker);
            if (starts_at_intent && intent != CELL_NULL)
                span.start = intent;
            intent = CELL_NULL;
            Startup launch = {(int64_t)launches.len, span, name};
            VEC_PUSH(lookup->arena, &launches, launch);
        }
    }
    if (starts_at_intent)
        launches.len = confirmed;
    return launches;
}

Startups launch_markers_read(Lookup *lookup)
{
    RowList markers = lookup_search(lookup, ROLE_BIT(ROLE_LAUNCH_MARKER));
    int generation = launch_markers_generation(lookup);
    return generation == 33 ? read_numbered(lookup, markers)
                            : read_named(lookup, markers, generation == 29);
}
