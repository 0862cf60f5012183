/* The kinds of data that a trace may hold, the questions each answers, and how to record it.
 * The recorder's presets are made from this, and its recordings are checked against it. */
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
    EVIDENCE_RECLAIM,
    EVIDENCE_MEMORY,
    EVIDENCE_SAMPLES,
    EVIDENCE_ENERGY,
    EVIDENCE_WAKELOCKS,
    EVIDENCE_COUNT,
} EvidenceKind;

/* What a trace is recorded to explain. */
typedef enum {
    PURPOSE_CPU = 1,
    PURPOSE_FRAMES = 2,
    PURPOSE_MEMORY = 4,
    PURPOSE_STARTUP = 8,
    PURPOSE_POWER = 16,
} Purpose;

typedef struct {
    const char *name;  /* A key of JSON. */
    const char *title; /* A plural: "the wake-ups". */
    const char *question;
    const char *source;
    /* Its atrace categories and, with a slash, ftrace events. The first is the one that matters. */
    const char *words;
    const char *category; /* Another that brings it too, or NULL. */
    const char *settings; /* What else its source needs, in a config's text form. */
    unsigned purposes;    /* The analyses that need it. */
    bool needs_android;
    bool is_occasional; /* If it was recorded, to have none is an answer too. */
} EvidenceSpec;

extern const EvidenceSpec evidence_specs[EVIDENCE_COUNT];

/* The first of its words, or nothing. */
Bytes evidence_key_word(EvidenceKind kind);

typedef struct {
    bool is_system_trace; /* As against a profile or a heap dump, of which none is expected. */
    bool is_android;
    bool has[EVIDENCE_COUNT];
    bool was_asked[EVIDENCE_COUNT]; /* By the config that the trace holds, if it holds one. */
} Evidence;

/* A kind counts only if it covers most of what it should. */
Evidence evidence_find(const Model *model);
bool evidence_is_android(const Model *model);

/* Adds a table of the questions that the trace cannot answer, with the config that would. */
void evidence_add_gaps(const Evidence *evidence, Section *section, const char *key,
                       const char *title);
