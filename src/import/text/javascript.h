/* The samples of a JavaScript engine: V8's profiles, whole or in chunks, and the stackFrames and
 * samples of Chrome's JSON, which Hermes writes. Samples name the nodes of a call tree. */
#pragma once

#include "import/text/json_fields.h"
#include "import/text/sample_list.h"

typedef struct {
    RowId frame;     /* NO_ROW for the root, which is no function. */
    uint32_t parent; /* One more than its index, or zero. */
    enum { NODE_UNDESCRIBED, NODE_DESCRIBED, NODE_VISITED, NODE_PLACED } state;
    bool is_idle;
    RowId callsite; /* Once placed. */
} ScriptNode;

/* All zeros is an empty one. */
typedef struct {
    VEC(ScriptNode) nodes;
    IntMap by_id; /* By a hash of its text. */
} ScriptTree;

typedef struct {
    int64_t ts;
    uint32_t node;
} ScriptSample;

/* The samples of one thread. */
typedef struct {
    Utid utid;
    ScriptTree *tree; /* May be shared. */
    bool has_gaps;    /* It may have no samples while no script runs. */
    int64_t ts;       /* What the next difference counts from. */
    VEC(ScriptSample) samples;
} ScriptProfile;

typedef struct {
    SampleList list;
    Out *text;
    VEC(ScriptProfile *) profiles;
    IntMap by_key;
    VEC(uint32_t) unplaced;
    int64_t undescribed;
} Scripts;

Scripts *scripts_new(Arena *arena, Model *model);
/* Finds or adds a profile. A new one is of `utid`, with the `tree` of some stackFrames or,
 * if that is NULL, one of its own. */
ScriptProfile *scripts_profile(Scripts *scripts, uint64_t key, Utid utid, ScriptTree *tree);

/* A .cpuprofile's object. */
void scripts_read_profile(Scripts *scripts, ScriptProfile *profile, JsonToken object);
/* The args.data of a Profile or ProfileChunk event. */
void scripts_read_chunk(Scripts *scripts, ScriptProfile *profile, JsonToken data);
void scripts_read_stack_frames(Scripts *scripts, ScriptTree *tree, JsonToken frames);
void scripts_add_sample(Scripts *scripts, ScriptProfile *profile, int64_t ts, JsonToken node_id);

/* Writes the tables. Call it once. */
void scripts_finish(Scripts *scripts);
