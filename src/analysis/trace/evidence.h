/* The kinds of data that a trace may hold, the questions each answers, and how to record it. */
#pragma once

#include "codec/document.h"
#include "model/model.h"

typedef enum {
    EVIDENCE_SCHEDULING,
    EVIDENCE_WAKEUPS,
    EVIDENCE_BLOCKED_REASONS,
    EVIDENCE_FREQUENCY,
    EVIDENCE_PROCESS_NAMES,
    EVIDENCE_SLICES,
    EVIDENCE_FRAME_TIMELINE,
    EVIDENCE_BINDER,
    EVIDENCE_RUNTIME,
    EVIDENCE_MEMORY,
    EVIDENCE_SAMPLES,
    EVIDENCE_COUNT,
} EvidenceKind;

typedef struct {
    bool is_system_trace; /* As against a profile or a heap dump, of which none is expected. */
    bool is_android;
    bool has[EVIDENCE_COUNT];
} Evidence;

/* A kind counts only if it covers most of what it should. */
Evidence evidence_find(const Model *model);
bool evidence_is_android(const Model *model);

/* Adds a table of the questions that the trace cannot answer, with the config that would. */
void evidence_add_gaps(const Evidence *evidence, Section *section, const char *key,
                       const char *title);
