/* Runs a request into the library or into the user's file. */

#include "base/file.h"
#include "base/units.h"
#include "library/library.h"
#include "record/request/annotate.h"
#include "record/request/output.h"
#include "record/request/recorders.h"
#include "record/request/target.h"

static const struct {
    const char *kind, *file;
} library_names[] = {
    [RECORD_CPU] = {"cpu", "perf.data"},
    [RECORD_TRACE] = {"trace", "trace.pftrace"},
    [RECORD_HEAP] = {"heap", "heap.pftrace"},
    [RECORD_JAVA_HEAP] = {"heap", "heap.dump"} /* An hprof or a trace. */,
    [RECORD_INSTRUMENTS] = {"instruments", "recording.xml"},
};

const char *record_instruments_export_path(Arena *arena, const char *path)
{
    Bytes stem = bytes_of(path);
    if (!bytes_ends_with(stem, ".trace"))
        return path;
    stem.len -= strlen(".trace");
    return arena_printf(arena, "%.*s.xml", BYTES_ARG(stem));
}

/* Returns the path of the export. */
static const char *place_bundle(RecordRun *run, const char *path)
{
    path = record_instruments_export_path(run->arena, path);
    Bytes stem = bytes_of(path);
    stem.len -= bytes_ends_with(stem, ".xml") ? strlen(".xml") : 0;
    run->bundle = arena_printf(run->arena, "%.*s.trace", BYTES_ARG(stem));
    return path;
}

static void say_saved(const RecordRun *run)
{
    const RecordResult *result = run->result;
    UnitText size = units_format(UNIT_BYTES, (double)file_size(result->path));
    if (result->id)
        monitor_info(run->monitor, "Saved %s in the library as %s.", size.text, result->id);
    else
        monitor_info(run->monitor, "Saved %s as %s.", size.text, result->path);
}

static bool note_outcome(const RecordRun *run, Error *err)
{
    const char *failure = run->result->failure;
    if (failure)
        monitor_warn(run->monitor, "%s", failure);
    if (!run->path || run->attributes->len == 0 ||
        annotate_recording(run->arena, run->path, out_contents(run->attributes), err))
        return true;
    /* Without its attributes, a failed run would pass for a good one. */
    return !failure || error_wrap(err, "noting the failure in the recording");
}

static bool record_to_file(RecordRun *run, Arena *scratch, RecordPlatform platform, Error *err)
{
    const char *path = run->request->output;
    if (record_uses_instruments(platform))
        path = place_bundle(run, path);
    const RecordOutput *output = record_output_begin(
        scratch, path, platform == PLATFORM_HOST ? OUTPUT_STREAMED : OUTPUT_FETCHED, err);
    if (!output)
        return false;
    run->path = output->working_path;
    run->result->path = path;
    if (!recorders_run(run, platform, err) || !record_output_restore(scratch, output, err) ||
        !note_outcome(run, err))
        return record_output_explain(output, err);
    if (run->result->never_ran && output->has_earlier_file &&
        output->working_path != output->path) {
        error_set(err, ERROR_NOT_FOUND,
                  "the command names a program that could not be run\nThe recording is at %s.",
                  output->working_path);
        return record_output_explain(output, err);
    }
    return record_output_commit(scratch, output, err);
}

static bool record_to_library(RecordRun *run, Arena *scratch, RecordPlatform platform, Error *err)
{
    const RecordRequest *request = run->request;
    LibraryMeta meta = {
        .name = request->name,
        .kind = library_names[request->kind].kind,
        .target = request->title ? request->title : record_target_title(scratch, &request->target),
        .command = request->origin,
    };
    RecordKind format = platform == PLATFORM_MAC ? RECORD_INSTRUMENTS : request->kind;
    LibraryEntry *entry = library_begin(
        scratch, &meta, request->perf.methods ? "methods.trace" : library_names[format].file, err);
    if (!entry)
        return false;
    run->path = run->result->path = arena_cstring(run->arena, bytes_of(entry->path));
    run->result->id = arena_cstring(run->arena, bytes_of(entry->id));
    if (record_uses_instruments(platform))
        place_bundle(run, run->path);
    if (!recorders_run(run, platform, err) || !note_outcome(run, err))
        return false;

    /* It may have been renamed meanwhile. */
    LibraryEntry stored;
    Error ignored;
    if (library_find(scratch, entry->id, &stored, &ignored) && stored.state == LIBRARY_UNFINISHED)
        entry->meta.name = stored.meta.name;
    entry->meta.device = run->device ? run->device : library_host_name(scratch);
    entry->meta.duration_ns = run->result->elapsed_ns;
    return library_commit(scratch, entry, err) ||
           error_hint(err, "The recording is at %s.", entry->path);
}

bool record_run(Arena *arena, const RecordRequest *request, Monitor *monitor, RecordResult *result,
                Error *err)
{
    *result = (RecordResult){0};
    RecordPlatform platform;
    if (!record_check(arena, request, monitor, &platform, err))
        return false;
    result->platform = platform;
    RecordRun run = {.arena = arena,
                     .request = request,
                     .monitor = monitor,
                     .result = result,
                     .attributes = out_to_memory(arena)};
    if (request->kind == RECORD_COUNTS)
        return recorders_run(&run, platform, err) && note_outcome(&run, err);

    Arena *scratch = arena_new(arena); /* Freeing it unlocks the file, or removes an empty one. */
    bool ok = (request->output ? record_to_file : record_to_library)(&run, scratch, platform, err);
    arena_free(scratch);
    monitor_progress_end(monitor);
    if (ok)
        say_saved(&run);
    return ok;
}
