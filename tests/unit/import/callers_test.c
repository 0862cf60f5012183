#include "import/perf/callers.h"

#include "support/test.h"

enum { VERSION = 3, LONG = 17, PID = 10 };

static CallersKey key_of(const uint64_t *addresses, size_t count)
{
    CallersKey key = {{(const uint8_t *)addresses, count * sizeof *addresses}};
    callers_hash(&key, PID);
    return key;
}

static uint32_t add(Callers *callers, const uint64_t *addresses, size_t count)
{
    CallersKey key = key_of(addresses, count);
    size_t own = callers_first_piece(key.addresses).len / sizeof *addresses;
    uint32_t outer = own < count ? add(callers, addresses + own, count - own) : NO_CALLERS;
    return callers_add(callers, &key, VERSION, outer);
}

static void a_list_is_found_by_its_addresses_and_not_by_its_hash(void **state)
{
    for (size_t count = 1; count <= LONG; count++) {
        Callers callers = callers_new(*state, 1 << 20);
        uint64_t addresses[LONG], seed = count;
        for (size_t at = 0; at < LONG; at++)
            addresses[at] = test_random(&seed);
        uint32_t number = add(&callers, addresses, count);
        CallersKey key = key_of(addresses, count);
        assert_int_equal(callers_find(&callers, &key, VERSION), number);
        assert_int_equal(callers_find(&callers, &key, VERSION + 1), NO_CALLERS);
        for (size_t at = 0; at < count; at++) {
            addresses[at]++;
            assert_int_equal(callers_find(&callers, &key, VERSION), NO_CALLERS);
            addresses[at]--;
        }
        key.addresses.len -= sizeof *addresses;
        assert_int_equal(callers_find(&callers, &key, VERSION), NO_CALLERS);
    }
}

static void a_full_set_forgets_its_lists(void **state)
{
    static const uint64_t too_long[CALLERS_MAX_COUNT];
    Callers callers = callers_new(*state, 0);
    assert_false(callers_make_room(&callers, key_of(too_long, CALLERS_MAX_COUNT).addresses));
    uint64_t first = 0;
    CallersKey key = key_of(&first, 1);
    add(&callers, &first, 1);
    for (uint64_t address = 1; address <= callers.capacity; address++) {
        assert_true(callers_make_room(&callers, key.addresses));
        assert_true(add(&callers, &address, 1) < callers.capacity);
    }
    assert_int_equal(callers_find(&callers, &key, VERSION), NO_CALLERS);
}

TEST_MAIN(TEST(a_list_is_found_by_its_addresses_and_not_by_its_hash),
          TEST(a_full_set_forgets_its_lists))
