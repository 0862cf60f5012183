#include "symbols/kallsyms_copy.h"

#include "support/test.h"

#define OWN_SYMBOLS                                                                                \
    "0000000000000000 A per_cpu\n"                                                                 \
    "0000000000001000 T _stext\n"                                                                  \
    "0000000000001000 T start\n"                                                                   \
    "0000000000001010 T strong\n"                                                                  \
    "0000000000001010 t __alias\n"                                                                 \
    "0000000000001018 D table\n"                                                                   \
    "0000000000001020 W weak\n"                                                                    \
    "0000000000001030 T _etext\n"
#define MODULE "0000000000000800 t probe\t[module]\n"

static KallsymsCopy open_copy(Arena *arena, const char *copy, const char *live)
{
    return kallsyms_copy_open(arena, test_file(arena, bytes_of(copy)),
                              test_file(arena, bytes_of(live)));
}

static void the_kernels_own_code_is_named_as_by_the_whole_list(void **state)
{
    enum { BIAS = 5 };
    KallsymsCopy copy = open_copy(*state, OWN_SYMBOLS MODULE, OWN_SYMBOLS);
    Kallsyms whole = kallsyms_parse(*state, BYTES(OWN_SYMBOLS MODULE)), part;
    for (uint64_t address = 0x7f0; address < 0x1040; address++) {
        uint64_t recorded[] = {0x1020 - BIAS, address - BIAS};
        bool is_named =
            kallsyms_copy_select(*state, &copy, recorded, COUNT_OF(recorded), BIAS, &part);
        assert_int_equal(is_named, address >= 0x1000 && address < 0x1030);
        if (is_named)
            assert_true(bytes_equal(symbol_table_find(&part.functions, address)->name,
                                    symbol_table_find(&whole.functions, address)->name));
    }
}

static void a_copy_must_start_as_the_live_list_does(void **state)
{
    const char *hidden = "0000000000000000 T _stext\n";
    assert_int_equal(open_copy(*state, OWN_SYMBOLS, "0000000000201000 T _stext\n").text.len, 0);
    assert_int_equal(open_copy(*state, OWN_SYMBOLS, "").text.len, 0);
    assert_int_equal(open_copy(*state, "", OWN_SYMBOLS).text.len, 0);
    KallsymsCopy none = open_copy(*state, hidden, hidden);
    Kallsyms part;
    assert_false(kallsyms_copy_select(*state, &none, (uint64_t[]){0x1000}, 1, 0, &part));
}

static void zeros_in_a_copy_never_give_a_wrong_name(void **state)
{
    KallsymsCopy copy = open_copy(*state, OWN_SYMBOLS, OWN_SYMBOLS);
    Kallsyms whole = kallsyms_parse(*state, BYTES(OWN_SYMBOLS)), part;
    for (size_t start = 0, size = 40; start + size <= copy.text.len; start++) {
        char text[] = OWN_SYMBOLS;
        memset(text + start, 0, size);
        KallsymsCopy damaged = {{(const uint8_t *)text, copy.text.len}, copy.head};
        for (uint64_t address = 0x1000; address < 0x1030; address += 4)
            if (kallsyms_copy_select(*state, &damaged, &address, 1, 0, &part))
                assert_true(bytes_equal(symbol_table_find(&part.functions, address)->name,
                                        symbol_table_find(&whole.functions, address)->name));
    }
}

TEST_MAIN(TEST(zeros_in_a_copy_never_give_a_wrong_name),
          TEST(the_kernels_own_code_is_named_as_by_the_whole_list),
          TEST(a_copy_must_start_as_the_live_list_does))
