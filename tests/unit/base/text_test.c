#include "base/cursor.h"
#include "base/out.h"
#include "base/suggest.h"
#include "base/units.h"
#include "support/test.h"

static void integers_must_fill_the_text_and_fit(void **state)
{
    (void)state;
    int64_t value;
    assert_true(bytes_to_int(BYTES("-9223372036854775808"), &value) && value == INT64_MIN);
    assert_true(bytes_to_int(BYTES("+9223372036854775807"), &value) && value == INT64_MAX);
    const char *refused[] = {"", "-", "9223372036854775808", "1 ", "1x", "1.0"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(bytes_to_int(bytes_of(refused[i]), &value));

    uint64_t address;
    assert_true(bytes_to_hex(BYTES("0XffffFFFFffffFFFF"), &address) && address == UINT64_MAX);
    assert_false(bytes_to_hex(BYTES("10000000000000000"), &address));
    assert_false(bytes_to_hex(BYTES("0xg"), &address));
    double real;
    assert_false(bytes_to_real(BYTES("nan"), &real) || bytes_to_real(BYTES("1e999"), &real));
}

static void cutting_stops_at_the_end(void **state)
{
    Bytes rest = BYTES("a,,b");
    assert_bytes(bytes_cut(&rest, ','), "a");
    assert_bytes(bytes_cut(&rest, ','), "");
    assert_bytes(bytes_cut(&rest, ','), "b");
    assert_int_equal(rest.len, 0);
    assert_bytes(bytes_slice(BYTES("abc"), 2, SIZE_MAX), "c");
}

static void a_cursor_stays_failed(void **state)
{
    Cursor cursor = cursor_of(BYTES("\1\2ab\0c"));
    assert_int_equal(cursor_be(&cursor, 2), 0x102);
    assert_bytes(cursor_cstring(&cursor), "ab");
    assert_int_equal(cursor_u16(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
}

static void reals_are_short_and_read_back(void **state)
{
    Out *out = out_to_memory(*state);
    const double values[] = {3, 0.1, 0.1 + 0.2, -1e300, 9007199254740992.0};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        out_real(out, values[i]);
        out_byte(out, ' ');
    }
    assert_string_equal(out_cstring(out),
                        "3.0 0.1 0.30000000000000004 -1e+300 9007199254740992.0 ");
}

static void units_show_three_digits(void **state)
{
    (void)state;
    assert_string_equal(units_format(UNIT_NS, 12400000).text, "12.4 ms");
    assert_string_equal(units_format(UNIT_NS, 999999).text, "1.00 ms");
    assert_string_equal(units_format(UNIT_NS, -250).text, "-250 ns");
    assert_string_equal(units_format(UNIT_BYTES, 3.1 * 1024 * 1024).text, "3.10 MiB");
    assert_string_equal(units_format(UNIT_COUNT, -1234567).text, "-1,234,567");
    assert_string_equal(units_format(UNIT_SHARE, 0.125).text, "12.5%");
    assert_string_equal(units_format(UNIT_COUNT, 1e300).text, "1e+300");
}

static void quantities_parse_as_typed(void **state)
{
    (void)state;
    Error err;
    int64_t value;
    assert_true(units_parse_duration(BYTES("1.5"), &value, &err) && value == 1500000000);
    assert_true(units_parse_duration(BYTES("250\u00a0MS"), &value, &err) && value == 250000000);
    assert_true(units_parse_size(BYTES("64 Mb"), &value, &err) && value == 64 << 20);
    assert_false(units_parse_size(BYTES("99999999999999gb"), &value, &err));
    assert_false(units_parse_duration(BYTES("-1s"), &value, &err));
    assert_error(err, ERROR_USAGE, "\"-1s\" is not a duration");
}

static const char *nearest(const char *typed)
{
    const char *names[] = {"report", "record", "rm", "frequency"};
    Suggestion suggestion = {.typed = bytes_of(typed)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        suggest_consider(&suggestion, names[i]);
    return suggestion.best;
}

static void only_near_names_are_suggested(void **state)
{
    (void)state;
    assert_string_equal(nearest("reprot"), "report");
    assert_string_equal(nearest("RECORD"), "record");
    assert_string_equal(nearest("freq"), "frequency");
    assert_null(nearest("xyzzy"));
}

TEST_MAIN(TEST(integers_must_fill_the_text_and_fit), TEST(cutting_stops_at_the_end),
          TEST(a_cursor_stays_failed), TEST(reals_are_short_and_read_back),
          TEST(units_show_three_digits), TEST(quantities_parse_as_typed),
          TEST(only_near_names_are_suggested))
