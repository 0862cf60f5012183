/* Which app an APK is a build of, from its compiled manifest. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *path;
    const char *package;
    int64_t version_code; /* Zero if it states none, as for Android. */
    bool is_debuggable;
} Apk;

bool apk_read(Arena *arena, const char *path, Apk *apk, Error *err);
