/* A long job in batches, each of which passes through the same stages. A parallel stage works on
 * many batches at once. An ordered stage sees one at a time, in the order in which they were
 * started, so what it builds is the same for any number of threads. Different stages overlap.
 *
 * Any stage may run on any thread, but a batch stays with its thread while it can. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum { STAGE_ORDERED, STAGE_PARALLEL } StageKind;

typedef struct {
    void *context;
    size_t number; /* Of the batch, from zero. */
    /* `batch_size` bytes, zeroed at first. Later batches reuse them as they were left. */
    void *batch;
    Arena *arena;  /* Belongs to those bytes. */
    size_t worker; /* Below the width. No two stages that run at once share one. */
} StageWork;

typedef struct {
    StageKind kind;
    bool (*run)(const StageWork *work, Error *err);
    /* For a stage that another module adds: its context, and where its part of a batch starts. */
    void *context;
    size_t batch_offset;
} Stage;

/* More workers would only wait for the ordered stages, and each costs memory. */
enum { STAGES_MAX_WIDTH = 12, STAGES_MAX_COUNT = 12 };

typedef struct {
    Stage stages[STAGES_MAX_COUNT];
    void *context;
    size_t batch_count, batch_size;
    size_t width; /* How many workers the caller has prepared for. Zero means stages_width(). */
} Stages;

size_t stages_width(void);
size_t stages_count(const Stages *stages);

/* At most twice as many batches as workers are under way. A failure stops every stage. The batches'
 * memory is freed on return. */
bool stages_run(Arena *arena, const Stages *stages, Error *err);
