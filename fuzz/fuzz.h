/* What the fuzz targets share. Each defines fuzz_one, which gets a fresh arena and a guard. */
#pragma once

#include "codec/input.h"

/* Failing is fine. Crashing, hanging and leaking are not. */
bool fuzz_one(Arena *arena, Bytes data, Error *err);

/* `data` as a file. */
bool fuzz_input(Arena *arena, Bytes data, Input *input, Error *err);
/* The same, for a reader that takes a path. NULL on failure. */
const char *fuzz_path(Arena *arena, Bytes data, Error *err);
