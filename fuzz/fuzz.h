/* What the fuzz targets share. Each defines fuzz_one, which gets a fresh arena and a guard. */
#pragma once

#include "codec/input.h"

/* Failing is fine. Crashing, hanging and leaking are not. */
bool fuzz_one(Arena *arena, Bytes data, Error *err);
/* Calls that, and aborts if it takes too long. */
bool fuzz_run(Bytes data, Error *err);

typedef bool (*FuzzPart)(Arena *arena, Bytes data, Error *err);

/* For small parsers that share a target: the first byte chooses one, which gets the rest.
 * 'a' chooses the first, 'b' the second, and so on. */
bool fuzz_choose(const FuzzPart *parts, size_t count, Arena *arena, Bytes data, Error *err);

#define FUZZ_PATH_PREFIX "/dev/fd/"
#define FUZZ_FOLDER_NAME "sonde-fuzz-"

/* `data` as a file. */
bool fuzz_input(Arena *arena, Bytes data, Input *input, Error *err);
/* The same, for a reader that takes a path. NULL on failure. */
const char *fuzz_path(Arena *arena, Bytes data, Error *err);
/* An empty folder, removed with `arena`. NULL on failure. */
const char *fuzz_folder(Arena *arena, Error *err);

/* What precedes the next `separator`, in a block of its own so that ASan sees its end. */
Bytes fuzz_cut(Arena *arena, Bytes *rest, uint8_t separator);
