#include "import/perfetto/timeline.h"
#include "support/test.h"

static void sorting_is_stable_for_any_runs(void **state)
{
    setenv("SONDE_THREADS", "3", 1);
    uint64_t seed = 1;
    for (size_t count = 0; count < 70000; count = count * 2 + 1) {
        for (uint64_t run_length = 1; run_length < 1000; run_length *= 5) {
            Item *items = ARENA_ARRAY(*state, Item, count + 1);
            int64_t ts = 0;
            uint64_t tag_sum = 0;
            for (uint32_t i = 0; i < count; i++) {
                bool new_run = test_random(&seed) % run_length == 0;
                ts = (new_run ? -50 : ts) + (int64_t)(test_random(&seed) % (new_run ? 100 : 3));
                items[i] = (Item){.ts = ts, .tag = i};
                tag_sum += i;
            }
            timeline_sort(*state, items, count);
            for (size_t i = 0; i < count; i++) {
                tag_sum -= items[i].tag;
                assert_true(i == 0 || items[i - 1].ts < items[i].ts ||
                            (items[i - 1].ts == items[i].ts && items[i - 1].tag < items[i].tag));
            }
            assert_int_equal(tag_sum, 0);
        }
    }
}

TEST_MAIN(TEST(sorting_is_stable_for_any_runs))
