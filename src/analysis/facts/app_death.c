#include "analysis/facts/app_death.h"

#include "analysis/facts/app.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"

/* Importers put instants with these names on a track of the victim. */
#define LOW_MEMORY_KILL "mem.lmk"
#define OUT_OF_MEMORY_KILL "mem.oom_kill"

typedef struct {
    Arena *scratch;
    const Model *model;
    const char *app;
    const bool *in_app; /* NULL if the recording names no process of the app. */
    AppDeath death;
    bool was_force_stopped;
} Search;

static void note_cause(Search *search, int64_t ts, const char *what)
{
    if (!search->death.what || ts < search->death.ts)
        search->death =
            (AppDeath){.what = what, .process = search->app, .ts = ts, .has_cause = true};
}

/* Android starts and ends an app's other processes, "package:name", as it needs them. */
static bool is_main_process(const Search *search, Upid upid)
{
    if (!search->in_app || upid == NO_ROW || !search->in_app[upid])
        return false;
    const char *name = model_cstring(search->model, process_name(search->model, upid));
    return !strchr(name, ':') || strcmp(name, search->app) == 0;
}

/* A process that dies soon may have no name in the recording, but most of these lines have it. */
static void read_log(Search *search)
{
    const Model *model = search->model;
    const char *java_crash = arena_printf(search->scratch, "Process: %s, PID", search->app);
    const char *victim = arena_printf(search->scratch, " '%s' (", search->app);
    const char *force_stop = arena_printf(search->scratch, "Force stopping %s ", search->app);
    /* The log begins with what the device had kept from before. */
    int64_t start = notes_int(model, METADATA_TRACING_STARTED, INT64_MIN);
    for (RowId row = 0; row < android_logs_row_count(model); row++) {
        AndroidLogRow line = android_logs_row(model, row);
        if (line.ts < start)
            continue;
        Bytes tag = model_text(model, line.tag), text = model_text(model, line.msg);
        bool by_app = search->in_app && app_has_thread(search->in_app, model, line.utid);
        if (bytes_is(tag, "AndroidRuntime") &&
            ((by_app && bytes_starts_with(text, "FATAL EXCEPTION")) ||
             bytes_contains(text, java_crash)))
            note_cause(search, line.ts, "crashed with an uncaught exception");
        else if (bytes_is(tag, "libc") && bytes_starts_with(text, "Fatal signal") && by_app)
            note_cause(search, line.ts, "crashed in native code");
        else if (bytes_is(tag, "lowmemorykiller") && bytes_starts_with(text, "Kill") &&
                 bytes_contains(text, victim))
            note_cause(search, line.ts, "was killed for lack of memory");
        else if (bytes_is(tag, "ActivityManager") && bytes_starts_with(text, force_stop))
            search->was_force_stopped = true;
    }
}

static void read_kill(Search *search, RowId slice)
{
    const Model *model = search->model;
    TrackRow track = track_row(model, slice_track_id(model, slice));
    Upid victim = track.utid == NO_ROW ? track.upid : thread_upid(model, track.utid);
    if (is_main_process(search, victim))
        note_cause(search, slice_ts(model, slice), "was killed for lack of memory");
}

static void read_kills(Search *search, const char *instant)
{
    const Model *model = search->model;
    StrId name = model_find(model, instant);
    Cell names[BLOCK_ROWS];
    for (RowId first = 0; name.index && first < slice_row_count(model); first += BLOCK_ROWS) {
        size_t count = table_read_block(slice_table(model), slice_column_name, first, names);
        for (RowId i = 0; i < count; i++)
            if (names[i] == name.index)
                read_kill(search, first + i);
    }
}

static bool is_android(const Model *model)
{
    return notes_text(model, METADATA_FINGERPRINT).len || notes_text(model, METADATA_APP).len ||
           notes_int(model, METADATA_SDK_VERSION, 0) || model_find(model, "system_server").index;
}

/* A program that is no app ends when its work is done. */
static bool is_package_name(const char *name)
{
    return strchr(name, '.') && !strchr(name, '/');
}

/* A process that is followed by another was stopped for a cold launch. */
static void read_process_ends(Search *search)
{
    const Model *model = search->model;
    AppDeath last = {0};
    for (Upid upid = 0; upid < process_row_count(model); upid++) {
        if (!is_main_process(search, upid))
            continue;
        ProcessRow process = process_row(model, upid);
        const char *name = model_cstring(model, process.name);
        if (process.end_ts == CELL_NULL || !is_package_name(name))
            return;
        if (!last.what || process.end_ts > last.ts)
            last = (AppDeath){.what = "ended", .process = name, .ts = process.end_ts};
    }
    search->death = last;
}

bool app_death_is_possible(const Model *model)
{
    if (android_logs_row_count(model) || model_find(model, LOW_MEMORY_KILL).index ||
        model_find(model, OUT_OF_MEMORY_KILL).index)
        return true;
    for (Upid upid = 0; upid < process_row_count(model); upid++)
        if (process_end_ts(model, upid) != CELL_NULL &&
            is_package_name(model_cstring(model, process_name(model, upid))))
            return true;
    return false;
}

AppDeath app_death_find(Arena *scratch, const Model *model, const char *app)
{
    Error absent;
    Search search = {.scratch = scratch,
                     .model = model,
                     .app = app,
                     .in_app = app_select(scratch, model, app, &absent)};
    read_log(&search);
    read_kills(&search, LOW_MEMORY_KILL);
    read_kills(&search, OUT_OF_MEMORY_KILL);
    if (!search.death.what && !search.was_force_stopped && is_android(model))
        read_process_ends(&search);
    return search.death;
}
