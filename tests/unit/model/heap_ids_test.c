#include "model/heap_ids.h"
#include "support/test.h"

/* Dense and scattered ids, in no order and with repeats, against a hash map. */
static void finds_the_first_object_of_each_id(void **state)
{
    Arena *arena = *state;
    HeapIds ids = {0};
    IntMap numbers = {0};
    VEC(uint32_t) types = {0};
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 20000; i++) {
        uint64_t id = i % 4 ? test_random(&seed) % 30000 : test_random(&seed);
        heap_ids_add(arena, &ids, id, i);
        if (intmap_find(&numbers, id))
            continue;
        intmap_put(arena, &numbers, id, types.len);
        VEC_PUSH(arena, &types, i);
    }
    heap_ids_index(arena, &ids);
    assert_int_equal(ids.types.len, types.len);
    assert_memory_equal(ids.types.items, types.items, types.len * sizeof(uint32_t));
    for (uint64_t id = 0; id < 32000; id++)
        assert_int_equal(heap_ids_find(&ids, id), intmap_get(&numbers, id, NO_ROW));
    IntMapEntry each;
    for (size_t at = 0; intmap_next(&numbers, &at, &each);)
        assert_int_equal(heap_ids_find(&ids, each.key), each.value);
}

static void an_empty_heap_has_nothing(void **state)
{
    HeapIds ids = {0};
    heap_ids_index(*state, &ids);
    assert_int_equal(heap_ids_find(&ids, 0), NO_ROW);
}

TEST_MAIN(TEST(finds_the_first_object_of_each_id), TEST(an_empty_heap_has_nothing))
