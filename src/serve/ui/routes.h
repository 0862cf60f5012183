/* What the files of the web app's server share. Each defines one list of routes. */
#pragma once

#include "analysis/timeline/timeline.h"
#include "import/detect.h"
#include "library/run_set.h"
#include "serve/http.h"
#include "serve/ui/recording_cache.h"
#include "serve/ui/task.h"

/* The context of every call. */
typedef struct {
    LibraryEntries files; /* Those of the command line, which are not in the library. */
    RecordingCache recordings;
    RecordingCache with_lines; /* Opened again for annotations, since source lines take long. */
    StringList sources;
    Task recorder, handover;
} Ui;

extern const HttpRoute library_routes[], view_routes[], timeline_routes[], query_routes[],
    explain_routes[], compare_routes[], java_routes[], record_routes[], desktop_routes[],
    part_routes[];

/* A library entry, or one of Ui.files, whose `folder` is NULL. The id may end in #PART, and be
 * followed by +ID for each recording of the same moment that is added to it. */
bool ui_find(const HttpCall *call, const char *id, LibraryEntry *entry, Error *err);
/* The same. Returns the name that opens its recording, or NULL on failure. Appends the names of the
 * added recordings to `added`. */
const char *ui_locate(const HttpCall *call, const char *id, LibraryEntry *entry, StringList *added,
                      Error *err);
/* Empty unless the file is an archive. `part` may be NULL. */
bool ui_archive_parts(Arena *arena, const char *path, const char *part, ListedParts *parts,
                      Error *err);
/* Whether it holds the runs of `sonde bench`. */
bool ui_is_set(const LibraryEntry *entry);
const char *ui_side_id(Arena *arena, const RunSet *set, const SetSide *side);
/* Its path, or NULL if the runs were only timed. */
const char *ui_typical_recording(const SetSide *side);
const char *ui_entry_title(Arena *arena, const LibraryEntry *entry);
/* Writes an entry's members into an open object. */
void ui_put_entry(HttpCall *call, const LibraryEntry *entry);

typedef struct {
    HttpCall *call;
    LibraryEntry entry;
    OpenRecording *recording;
    const Model *model;
    void *context;
} View;

typedef bool (*ViewFunction)(const View *view, Error *err);

/* Runs `function` with a recording open. */
bool ui_with_recording(HttpCall *call, const char *id, ViewFunction function, void *context,
                       Error *err);

/* The same, with its source lines. */
bool ui_with_lines(HttpCall *call, const char *id, ViewFunction function, Error *err);

/* Defines NAME_route, a handler that runs the ViewFunction NAME on the first wildcard. */
#define UI_VIEW_ROUTE(name)                                                                        \
    static bool name##_route(HttpCall *call, Error *err)                                           \
    {                                                                                              \
        return ui_with_recording(call, call->wildcards[0], name, NULL, err);                       \
    }

/* The model's, unless it is still being recorded: a reader takes such a file for a damaged one. */
StringList ui_warnings(const View *view);

/* Reads the parameters tracks, start and end. */
bool ui_read_range(const View *view, TimelineRange *range, Error *err);

bool ui_has_java_heap(const Model *model);

/* The path of the Instruments trace that lies beside a recording, or NULL. */
const char *ui_instruments_trace(Arena *arena, const LibraryEntry *entry);

/* The reply to a request that only does something. */
bool ui_reply_done(HttpCall *call);
