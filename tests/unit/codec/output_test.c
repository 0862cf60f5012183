#include "codec/document.h"
#include "codec/escape.h"
#include "codec/utf8.h"
#include "support/test.h"

static const char *escaped(Arena *arena, void (*escape)(Out *, Bytes), const char *text)
{
    Out *out = out_to_memory(arena);
    escape(out, bytes_of(text));
    return out_cstring(out);
}

static void text_stays_text_everywhere(void **state)
{
    static const struct {
        void (*escape)(Out *, Bytes);
        const char *text, *expected;
    } cases[] = {
        {escape_json, "a\"\\\n\1</script><T>", "\"a\\\"\\\\\\n\\u0001\\u003c/script><T>\""},
        {escape_json, "\xff\xc0\x80\xed\xa0\x80中", "\"������中\""},
        {escape_markup, "<a b='c'>&\"\1", "&lt;a b=&#39;c&#39;&gt;&amp;&#34;�"},
        {escape_csv, "a,\"b\"\n", "\"a,\"\"b\"\"\n\""},
        {escape_csv, "=cmd()", "'=cmd()"},
        {escape_csv, "-1.5", "-1.5"},
        {escape_terminal, "\033[2J\n\xc2\x9b", "\\x1b[2J\\n\\x9b"},
        {escape_terminal_lines, "a\r\nb", "a\\r\nb"},
        {escape_shell, "it's $(x)", "'it'\\''s $(x)'"},
        {escape_shell, "", "''"},
        {escape_sql_text, "o'clock", "'o''clock'"},
        {escape_sql_name, "a\"b", "\"a\"\"b\""},
        {escape_url, "a b/é", "a%20b%2F%C3%A9"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(escaped(*state, cases[i].escape, cases[i].text), cases[i].expected);
}

static const RowColumn columns[] = {{"name", "Name"}, {"id", ""}, {"dur_ns", "Time", UNIT_NS}};

static const char *two_rows(Arena *arena, OutputStyle style)
{
    Out *out = out_to_memory(arena);
    RowWriter *rows = rows_begin(arena, out, style, columns, COUNT_OF(columns));
    rows_add(rows, (Value[]){value_string("中文"), value_int(INT64_MIN), value_int(12400000)});
    rows_add(rows, (Value[]){value_string("a rather long name"), value_real(0.5), value_null()});
    rows_end(rows);
    return out_cstring(out);
}

static void rows_come_in_three_formats(void **state)
{
    assert_string_equal(two_rows(*state, (OutputStyle){OUTPUT_TABLE}),
                        "Name                   Time\n"
                        "中文                12.4 ms\n"
                        "a rather long name\n");
    assert_string_equal(two_rows(*state, (OutputStyle){OUTPUT_TABLE, .width = 22}),
                        "Name              Time\n"
                        "中文           12.4 ms\n"
                        "a rather lon…\n");
    assert_string_equal(two_rows(*state, (OutputStyle){OUTPUT_CSV}),
                        "name,id,dur_ns\r\n中文,-9223372036854775808,12400000\r\n"
                        "a rather long name,0.5,\r\n");
    assert_string_equal(two_rows(*state, (OutputStyle){OUTPUT_JSON}),
                        "[\n{\"name\":\"中文\",\"id\":-9223372036854775808,\"dur_ns\":12400000},\n"
                        "{\"name\":\"a rather long name\",\"id\":0.5,\"dur_ns\":null}\n]\n");
}

static void a_json_row_never_repeats_a_key(void **state)
{
    static const RowColumn same[] = {{"a"}, {"a"}, {"a:1"}, {"a"}, {"\xfe"}, {"\xff"}};
    Value values[COUNT_OF(same)];
    for (size_t i = 0; i < COUNT_OF(same); i++)
        values[i] = value_int((int64_t)i);
    Out *out = out_to_memory(*state);
    RowWriter *rows = rows_begin(*state, out, (OutputStyle){OUTPUT_JSON}, same, COUNT_OF(same));
    rows_add(rows, values);
    assert_string_equal(out_cstring(out),
                        "[\n{\"a\":0,\"a:2\":1,\"a:1\":2,\"a:3\":3,\"\uFFFD\":4,\"\uFFFD:1\":5}");
}

static void characters_take_their_width_on_a_terminal(void **state)
{
    assert_int_equal(utf8_width(BYTES("e\u0301中⚡🚀Ａ\u0e31\xff")), 10);
    assert_bytes(utf8_take_width(BYTES("a中文"), 4), "a中");
}

static void utf16_keeps_all_but_what_is_damaged(void **state)
{
    assert_bytes(utf8_from_saved_text(*state, BYTES("\xfe\xff\0x\xd8\x3d\xde\x80")), "x🚀");
    assert_bytes(utf8_from_saved_text(*state, BYTES("\xff\xfe\x3d\xd8x\0\x80\xdey\0\x3d\xd8z")),
                 "\uFFFDx\uFFFDy\uFFFD");
    Out *long_text = out_to_memory(*state);
    out_text(long_text, "\xff\xfe");
    out_repeat(long_text, 0x4e, 2 * 50000);
    Bytes converted = utf8_from_saved_text(*state, out_contents(long_text));
    assert_int_equal(converted.len, 3 * 50000);
    assert_int_equal(utf8_width(converted), 2 * 50000);
}

static void a_long_table_loses_no_row(void **state)
{
    Out *out = out_to_memory(*state);
    RowWriter *rows = rows_begin(*state, out, (OutputStyle){OUTPUT_TABLE}, &(RowColumn){"n"}, 1);
    for (int i = 0; i < 25000; i++)
        rows_add(rows, (Value[]){value_int(i)});
    rows_end(rows);

    Bytes text = out_contents(out);
    assert_bytes(bytes_cut_word(&text), "n");
    for (int i = 0; i < 25000; i++)
        assert_bytes(bytes_cut_word(&text), arena_printf(*state, "%d", i));
}

static const char *small_document(Arena *arena, OutputFormat format)
{
    Document *document = document_new(arena);
    document_table(document_section(document, "empty", "Empty"), "none", NULL, columns, 3);
    Section *section = document_section(document, "cpu", "CPU");
    document_fact(section, (RowColumn){"busy", "Busy", UNIT_SHARE}, value_share(1, 4));
    document_fact(section, (RowColumn){"device", "Device"}, value_null());
    Sheet *sheet = document_table(section, "threads", "By thread", columns, 3);
    document_row(sheet, (Value[]){value_string("main"), value_int(7), value_int(5)});
    document_note(section, "Lost %d events.", 2);

    Out *out = out_to_memory(arena);
    document_write(document, out, (OutputStyle){format});
    return out_cstring(out);
}

static void a_document_leaves_out_what_is_empty(void **state)
{
    assert_string_equal(small_document(*state, OUTPUT_TABLE),
                        "CPU\n  Busy  25.0%\n\n  By thread:\n  Name  Time\n  main  5 ns\n\n"
                        "  Lost 2 events.\n");
    assert_string_equal(small_document(*state, OUTPUT_JSON),
                        "{\"cpu\":{\"busy\":0.25,\"device\":null,\"threads\":[{\"name\":\"main\","
                        "\"id\":7,\"dur_ns\":5}],\"notes\":[\"Lost 2 events.\"]}}\n");
    assert_non_null(strstr(small_document(*state, OUTPUT_CSV), "\r\ncpu,threads,1,dur_ns,5\r\n"));
}

TEST_MAIN(TEST(text_stays_text_everywhere), TEST(rows_come_in_three_formats),
          TEST(a_json_row_never_repeats_a_key), TEST(characters_take_their_width_on_a_terminal),
          TEST(utf16_keeps_all_but_what_is_damaged), TEST(a_long_table_loses_no_row),
          TEST(a_document_leaves_out_what_is_empty))
