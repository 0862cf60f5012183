#include "support/test.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "base/out.h"

int test_set_up(void **state)
{
    *state = arena_new(NULL);
    return *state ? 0 : 1;
}

int test_tear_down(void **state)
{
    arena_free(*state);
    return 0;
}

static void remove_folder(void *path)
{
    Arena *scratch = arena_new(NULL);
    Error ignored;
    file_remove_tree(scratch, path, &ignored);
    arena_free(scratch);
}

const char *test_folder(Arena *arena)
{
    char *path = file_join(arena, os_temporary_folder(arena), "sonde-test-XXXXXX");
    assert_true(os_make_unique_folder(path));
    arena_on_free(arena, remove_folder, path);
    return path;
}

const char *test_file(Arena *arena, Bytes contents)
{
    Error err;
    const char *path = file_join(arena, test_folder(arena), "file");
    Out *out = out_to_file(arena, path, &err);
    assert_non_null(out);
    out_bytes(out, contents);
    assert_true(out_finish(out, &err));
    return path;
}

uint64_t test_random(uint64_t *seed)
{
    return hash_u64(hash_u64(++*seed));
}
