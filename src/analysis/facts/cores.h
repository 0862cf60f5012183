/* sonde_core: how fast each CPU is beside the others. */
#pragma once

#include "model/derived.h"

/* Higher CPU numbers are left out. */
enum { CORES_MOST = 4096 };

typedef enum { CORE_UNCLASSED, CORE_LITTLE, CORE_MIDDLE, CORE_BIG } CoreClass;

typedef struct {
    CoreClass class;             /* Unclassed where all are alike, or the recording cannot tell. */
    RowSpan frequencies, limits; /* Rows of `counter`, in kHz. */
    double top_khz;              /* The highest of those; zero without any. */
    double work_per_cycle;       /* Beside the other cores. Zero without capacities. */
} Core;

typedef VEC(Core) Cores; /* By CPU number. */

extern const Derivation cores_derived;

static inline const Cores *cores_of(const Model *model)
{
    return derived_of(model, &cores_derived)->value;
}

/* "little", "middle", "big" or NULL. */
const char *cores_class_name(CoreClass class);
