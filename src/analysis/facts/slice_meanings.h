/* What the names of the platform's well-known slices mean. */
#pragma once

#include "model/derived.h"

// clang-format off
/* The constant, and its name in SQL. Those up to RECLAIM say why the time inside was spent. */
#define SLICE_ROLES(X) \
    X(SERVING,          "binder_reply") \
    X(BINDER,           "binder_call") \
    X(MONITOR,          "monitor_wait") \
    X(RUNTIME_LOCK,     "runtime_lock_wait") \
    X(GC,               "gc") \
    X(SHADERS,          "shader_compilation") \
    X(CLASS_LOADING,    "class_loading") \
    X(GPU_WAIT,         "gpu_wait") \
    X(BUFFER_WAIT,      "buffer_wait") \
    X(RECLAIM,          "memory_reclaim") \
    X(DO_FRAME,         "do_frame") \
    X(RESYNC,           "resync") \
    X(DRAW_FRAME,       "draw_frame") \
    X(SWAP,             "buffer_swap") \
    X(INPUT,            "input") \
    X(LATCH,            "latch") \
    X(COMPILE_STATE,    "compile_state") \
    X(INPUT_READ,       "input_read") \
    X(FLUTTER_BUILD,    "flutter_build") \
    X(FLUTTER_RASTER,   "flutter_raster") \
    X(FLUTTER_START,    "flutter_start") \
    X(LAUNCH_MARKER,    "launch_marker") \
    X(BIND_APPLICATION, "bind_application") \
    X(ACTIVITY_START,   "activity_start") \
    X(ACTIVITY_RESUME,  "activity_resume") \
    X(FULLY_DRAWN,      "fully_drawn")
// clang-format on

#define SLICE_ROLE_CONSTANT(constant, name) ROLE_##constant,
typedef enum { ROLE_NONE, SLICE_ROLES(SLICE_ROLE_CONSTANT) ROLE_COUNT } SliceRole;

#define ROLE_BIT(role) (UINT64_C(1) << (role))

/* What a slice's time is about, where that has a remedy of its own. */
typedef enum {
    TOPIC_NONE,
    TOPIC_COMPOSE,
    TOPIC_RECYCLER_VIEW,
    TOPIC_INFLATION,
    TOPIC_LAYOUT,
    TOPIC_PREFERENCES,
    TOPIC_DATABASE,
    TOPIC_DECODING,
    TOPIC_UPLOAD,
    TOPIC_LIBRARIES,
    TOPIC_COUNT,
} SliceTopic;

typedef struct {
    const char *pattern; /* NULL for a name that is not the platform's, and so is the app's own. */
    SliceRole role;
    const char *reason; /* Its word in Perfetto's breakdowns of launches and calls, or NULL. */
    bool is_runtime;    /* ART writes it only when the dalvik category is on. */
    SliceTopic topic;
} SliceMeaning;

typedef VEC(RowId) RowList;
typedef struct SliceMeanings SliceMeanings;

extern const Derivation slice_meanings_derivation;

const SliceMeanings *slice_meanings_of(const Model *model);

/* Of a slice's name. Any other text, and any unknown name, has a meaning of all zeros. */
const SliceMeaning *slice_meaning(const SliceMeanings *meanings, StrId name);
/* The slices that have one of these ROLE_BITs, in order of time. */
RowList slice_meanings_find(Arena *arena, const SliceMeanings *meanings, uint64_t roles);
bool slice_meanings_include_runtime(const SliceMeanings *meanings);

/* NULL for ROLE_NONE. */
const char *slice_role_name(SliceRole role);

static inline bool slice_role_is_cause(SliceRole role)
{
    return role != ROLE_NONE && role <= ROLE_RECLAIM;
}
