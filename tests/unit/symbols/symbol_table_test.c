#include "symbols/symbol_table.h"

#include "support/test.h"
#include "symbols/binary.h"

static const char *name_at(const SymbolTable *table, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(table, address);
    return symbol ? (const char *)symbol->name.ptr : "";
}

static SymbolTable finished(Symbol *symbols, size_t count)
{
    SymbolTable table = {symbols, count, count};
    symbol_table_finish(&table);
    return table;
}

static void a_gap_has_no_name(void **state)
{
    (void)state;
    Symbol symbols[] = {{0x30, 0x10, BYTES("b")}, {0x10, 0x10, BYTES("a")}};
    SymbolTable table = finished(symbols, COUNT_OF(symbols));
    assert_string_equal(name_at(&table, 0x0f), "");
    assert_string_equal(name_at(&table, 0x1f), "a");
    assert_string_equal(name_at(&table, 0x20), "");
    assert_string_equal(name_at(&table, 0x30), "b");
    assert_string_equal(name_at(&table, UINT64_MAX), "");
}

static void the_public_alias_wins(void **state)
{
    (void)state;
    Symbol symbols[] = {{8, 8, BYTES("__libc_malloc"), BINDING_GLOBAL},
                        {8, 8, BYTES("local_malloc"), BINDING_LOCAL},
                        {8, 8, BYTES("malloc"), BINDING_GLOBAL},
                        {8, 0, BYTES("section_start"), BINDING_GLOBAL}};
    SymbolTable table = finished(symbols, COUNT_OF(symbols));
    assert_string_equal(name_at(&table, 9), "malloc");
}

static void labels_reach_the_next_symbol_but_split_no_function(void **state)
{
    (void)state;
    Symbol symbols[] = {{0x00, 0, BYTES("entry")},
                        {0x20, 0x40, BYTES("outer")},
                        {0x28, 0, BYTES("loop")},
                        {0x30, 4, BYTES("inner")},
                        {0x70, 8, BYTES("tail"), .size_is_limit = true}};
    SymbolTable table = finished(symbols, COUNT_OF(symbols));
    assert_string_equal(name_at(&table, 0x1f), "entry");
    assert_string_equal(name_at(&table, 0x29), "outer");
    assert_string_equal(name_at(&table, 0x31), "inner");
    assert_string_equal(name_at(&table, 0x35), "outer");
    assert_string_equal(name_at(&table, 0x78), "");
}

static void build_ids_match_when_padded_or_cut(void **state)
{
    (void)state;
    assert_true(build_id_matches(BYTES("ab12"), BYTES("ab120000")));
    assert_true(build_id_matches(BYTES("0123456789012345678901234567890123456789"),
                                 BYTES("0123456789012345678901234567890123456789ffff")));
    assert_false(build_id_matches(BYTES("ab12"), BYTES("ab1201")));
    assert_false(build_id_matches(BYTES("0000"), BYTES("")));
}

TEST_MAIN(TEST(a_gap_has_no_name), TEST(the_public_alias_wins),
          TEST(labels_reach_the_next_symbol_but_split_no_function),
          TEST(build_ids_match_when_padded_or_cut))
