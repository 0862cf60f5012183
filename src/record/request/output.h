/* The file that a user named for a recording.
 *
 * A recorder writes as it goes, so that a killed one leaves its data. Where that would harm an
 * earlier file, it writes to NAME.unfinished, which takes NAME's place once it is whole. Nothing
 * removes an unfinished recording that holds data. A lock keeps out a second recorder. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    OUTPUT_STREAMED, /* Written while recording, and readable only by its owner. */
    OUTPUT_FETCHED,  /* Copied from elsewhere afterwards. */
} RecordOutputKind;

typedef struct {
    const char *name;         /* As the user gave it. */
    const char *path;         /* The same, or what it links to. */
    const char *working_path; /* Where to record. May be `path`. */
    bool has_earlier_file;
    int held; /* Keeps a streamed file that loses its name. Otherwise -1. */
} RecordOutput;

/* Fails unless a file could be written at `path`. Changes nothing. */
bool record_output_check(Arena *arena, const char *path, Error *err);

/* Makes an empty file to record to. Freeing the arena unlocks it, and removes it if it is still
 * empty. NULL on failure. */
RecordOutput *record_output_begin(Arena *arena, const char *path, RecordOutputKind kind,
                                  Error *err);
/* Puts a streamed recording back if it was removed meanwhile, as by a recorded `make clean`. */
bool record_output_restore(Arena *arena, const RecordOutput *output, Error *err);
bool record_output_commit(Arena *arena, const RecordOutput *output, Error *err);
/* Adds to a recorder's failure what became of the earlier file. Returns false. */
bool record_output_explain(const RecordOutput *output, Error *err);
