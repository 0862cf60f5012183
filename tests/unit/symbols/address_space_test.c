#include "symbols/address_space.h"

#include "support/test.h"

enum { SPACES = 6, ADDRESSES = 200, STEPS = 3000 };

/* Random mappings and forks, beside a plain array for each space. */
static void agrees_with_an_array(void **state)
{
    SpacePool pool = {.arena = *state};
    AddressSpace spaces[SPACES] = {0};
    char *expected[SPACES][ADDRESSES] = {0};
    char *maps = ARENA_ARRAY(*state, char, STEPS);
    uint64_t seed = 1;
    for (size_t step = 0; step < STEPS; step++) {
        size_t space = test_random(&seed) % SPACES;
        size_t other = test_random(&seed) % SPACES;
        size_t start = test_random(&seed) % ADDRESSES;
        size_t end = start + test_random(&seed) % 20;
        if (step % 10 == 0 && other != space) {
            spaces[space] = space_copy(&spaces[other]);
            memcpy(expected[space], expected[other], sizeof expected[space]);
        } else {
            space_insert(&pool, &spaces[space], start, end, &maps[step]);
            for (size_t at = start; at < MIN_OF(end, (size_t)ADDRESSES); at++)
                expected[space][at] = &maps[step];
        }
        for (size_t at = 0; at < ADDRESSES; at++)
            assert_ptr_equal(space_find(&spaces[other], at), expected[other][at]);
    }
}

static void a_mapping_may_reach_the_last_address(void **state)
{
    SpacePool pool = {.arena = *state};
    AddressSpace space = {0};
    char kernel;
    space_insert(&pool, &space, 0, UINT64_MAX, &kernel);
    assert_ptr_equal(space_find(&space, 0), &kernel);
    assert_ptr_equal(space_find(&space, UINT64_MAX - 2), &kernel);
}

TEST_MAIN(TEST(agrees_with_an_array), TEST(a_mapping_may_reach_the_last_address))
