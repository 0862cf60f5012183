/* Reads all machines and files of a recording, and merges them; see model/whole.h. */
#pragma once

#include "model/model.h"

typedef struct {
    const Model *opened; /* One file's first machine, which is not read again. */
    StringList files;    /* An archive's recordings, or else one NULL. */
    size_t opened_file;
    /* Reads a file's machine or, with NULL, its first. */
    const Model *(*open)(const void *context, Arena *arena, const char *file,
                         const uint32_t *machine, Monitor *monitor, Error *err);
    const void *context;
} WholeRequest;

/* Lives as long as `arena`. NULL on failure. */
const Model *whole_recording_read(Arena *arena, const WholeRequest *request, Monitor *monitor,
                                  Error *err);

typedef VEC(uint32_t) MachineIds;

/* The machines that the model's file holds beside its own. */
MachineIds whole_recording_other_machines(Arena *arena, const Model *model);
