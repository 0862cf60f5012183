/* What the platform's well-known slices say about the time inside them. */
#pragma once

#include "base/bytes.h"

typedef enum {
    ROLE_NONE,
    ROLE_SERVING, /* A binder reply: what encloses it no longer applies. */
    ROLE_BINDER,
    ROLE_MONITOR,
    ROLE_RUNTIME_LOCK,
    ROLE_GC,
    ROLE_SHADERS,
    ROLE_CLASS_LOADING,
    ROLE_GPU_WAIT,
    ROLE_BUFFER_WAIT,
    ROLE_RECLAIM,
} SliceRole;

SliceRole slice_role_of(Bytes name);
