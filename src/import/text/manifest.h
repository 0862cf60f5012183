/* Perfetto's manifest: a JSON file in a zip or tar that says which machine each of the other files
 * is from, and how their clocks relate. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    uint32_t id; /* As the file's packets have it. */
    const char *name;
} ManifestMachine;

/* A clock that a manifest refers to. */
typedef struct {
    const char *file, *machine; /* NULL where it does not say. */
    uint32_t clock;             /* A TraceClock, or 0. */
} ManifestClock;

typedef struct {
    const char *path;
    const char *machine; /* Of the whole file, or NULL. */
    VEC(ManifestMachine) machines;
    /* When `own` reads T, `reference` reads T + offset. There is none if its file is NULL. */
    ManifestClock own, reference;
    int64_t offset;
} ManifestFile;

typedef struct {
    const char *key, *text; /* Without a text, the value is the number. */
    int64_t number;
} ManifestAttribute;

typedef struct {
    ManifestClock timeline;
    VEC(ManifestFile) files;
    VEC(ManifestAttribute) attributes;
} Manifest;

/* Fails unless every file and machine that it refers to is one that it lists. */
bool manifest_read(Arena *arena, Bytes text, Manifest *manifest, Error *err);
/* NULL if it is not listed. */
const ManifestFile *manifest_file(const Manifest *manifest, const char *path);
