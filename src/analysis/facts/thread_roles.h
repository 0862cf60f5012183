/* What the well-known threads of platforms, runtimes and engines are for, going by their names. */
#pragma once

#include "model/model.h"

typedef enum {
    THREAD_OWN,       /* The app's own, as far as its name tells. */
    THREAD_GAME_LOOP, /* An engine's main thread, which another thread draws for. */
    THREAD_ENGINE,    /* An engine's workers. */
    THREAD_RENDER,    /* It draws, or helps to: a render thread, or the graphics driver's. */
    THREAD_GC,
    THREAD_JIT,
    THREAD_BINDER,
    THREAD_PLATFORM, /* Any other that the app did not start itself. */
    THREAD_ROLE_COUNT,
} ThreadRole;

ThreadRole thread_role_of(const Model *model, RowId utid);
/* "game loop", "rendering" and so on. NULL for THREAD_OWN. */
const char *thread_role_name(ThreadRole role);
