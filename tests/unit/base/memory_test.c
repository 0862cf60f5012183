#include "base/guard.h"
#include "base/intmap.h"
#include "base/out.h"
#include "base/pages.h"
#include "base/vec.h"
#include "support/test.h"

static void a_vector_keeps_its_items_as_it_grows(void **state)
{
    VEC(uint32_t) numbers = {0};
    for (uint32_t i = 0; i < 100000; i++)
        VEC_PUSH(*state, &numbers, i * 3);
    VEC_EXTEND_TO(*state, &numbers, 200000);
    for (uint32_t i = 0; i < numbers.len; i++)
        assert_int_equal(numbers.items[i], i < 100000 ? i * 3 : 0);
}

static void a_vector_with_room_to_spare_keeps_its_items_too(void **state)
{
    VEC(size_t) numbers = {0};
    for (size_t room = 1; room < 2000000; room *= 3) {
        VEC_RESERVE(*state, &numbers, room);
        VEC_PUSH(*state, &numbers, room);
    }
    for (size_t i = 0, room = 1; i < numbers.len; i++, room *= 3)
        assert_int_equal(numbers.items[i], room);
}

static void a_block_keeps_its_contents_through_every_size(void **state)
{
    enum { MIB = 1 << 20, STRIDE = 1001 };
    const size_t sizes[] = {100, MIB, 2 * MIB, 2 * MIB + 1, 9 * MIB - 1, 3 * MIB, MIB, 5 * MIB};
    uint8_t *block = NULL;
    size_t old_size = 0, wrong = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); old_size = sizes[i++]) {
        block = arena_resize(*state, block, old_size, sizes[i]);
        for (size_t at = 0; at < sizes[i]; at += STRIDE) {
            wrong += at < old_size && block[at] != (uint8_t)(at + i - 1);
            block[at] = (uint8_t)(at + i);
        }
        block[sizes[i] - 1] = (uint8_t)(sizes[i] - 1 + i);
    }
    assert_int_equal(wrong, 0);
    arena_release(*state, block, old_size);
}

static void warming_pages_leaves_what_is_written_meanwhile(void **state)
{
    enum { SIZE = 8 << 20, STRIDE = 1000 };
    uint8_t *block = arena_alloc(*state, 1, SIZE);
    PageWarmer warmer = {0};
    pages_warm(&warmer, block, SIZE);
    for (size_t at = 0; at < SIZE; at += STRIDE)
        block[at] = 1;
    pages_await(&warmer);
    size_t wrong = 0;
    for (size_t at = 0; at < SIZE; at++)
        wrong += block[at] != (at % STRIDE == 0);
    assert_int_equal(wrong, 0);
}

static void note_first(void *log)
{
    out_text(log, "first ");
}

static void note_second(void *log)
{
    out_text(log, "second ");
}

static void children_and_newer_cleanups_go_first(void **state)
{
    Out *log = out_to_memory(*state);
    Arena *parent = arena_new(*state);
    arena_on_free(parent, note_first, log);
    arena_on_free(parent, note_second, log);
    arena_on_free(arena_new(parent), note_first, log);
    arena_free(parent);
    assert_string_equal(out_cstring(log), "first second first ");
}

static bool ask_for_too_much(void *arena, Error *err)
{
    (void)err;
    arena_alloc(arena, SIZE_MAX / 4, 8);
    return true;
}

static bool survive_an_inner_failure(void *arena, Error *err)
{
    return !guard_run(ask_for_too_much, arena, err) && ask_for_too_much(arena, err);
}

static void exhaustion_is_an_error_at_the_innermost_guard(void **state)
{
    Error err;
    assert_false(guard_run(survive_an_inner_failure, *state, &err));
    assert_error(err, ERROR_LIMIT, "out of memory");
    assert_non_null(arena_alloc(*state, 1, 100));
}

static void a_map_agrees_with_an_array(void **state)
{
    enum { KEYS = 500 };
    uint64_t expected[KEYS] = {0}, seed = 1;
    IntMap map = {0};
    for (int step = 0; step < 50000; step++) {
        uint64_t key = test_random(&seed) % KEYS;
        assert_int_equal(intmap_get(&map, key, 0), expected[key]);
        if (test_random(&seed) % 3 == 0) {
            assert_int_equal(intmap_remove(&map, key), expected[key] != 0);
            expected[key] = 0;
        } else {
            expected[key] = (uint64_t)step + 1;
            intmap_put(*state, &map, key, expected[key]);
        }
    }

    size_t visited = 0;
    IntMapEntry entry;
    for (size_t at = 0; intmap_next(&map, &at, &entry); visited++) {
        assert_int_equal(entry.value, expected[entry.key]);
        expected[entry.key] = 0;
    }
    assert_int_equal(visited, map.len);
    assert_memory_equal(expected, (uint64_t[KEYS]){0}, sizeof expected);
}

TEST_MAIN(TEST(warming_pages_leaves_what_is_written_meanwhile),
          TEST(a_vector_with_room_to_spare_keeps_its_items_too),
          TEST(a_block_keeps_its_contents_through_every_size),
          TEST(a_vector_keeps_its_items_as_it_grows), TEST(children_and_newer_cleanups_go_first),
          TEST(exhaustion_is_an_error_at_the_innermost_guard), TEST(a_map_agrees_with_an_array))
