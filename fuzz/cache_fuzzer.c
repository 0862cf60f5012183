/* The layout of a cache file. A fuzzing build does not check its checksum. */
#include "fuzz.h"
#include "model/model.h"
#include "store/store_file.h"

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    const char *path = fuzz_path(arena, data, err);
    return path && store_file_read(arena, &model_new(arena)->store, 0, path, err);
}
