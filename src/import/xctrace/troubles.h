/* The rows of Instruments' tables of hangs and hitches, which become slices of their process. */
#pragma once

#include "base/vec.h"
#include "model/threads.h"

typedef struct {
    int64_t ts, dur;
    Upid upid;
    StrId name;
    bool is_hang;
} XcTrouble;

typedef VEC(XcTrouble) XcTroubles;

void xc_troubles_store(Arena *arena, Model *model, XcTroubles *troubles);
