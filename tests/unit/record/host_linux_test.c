/* The parts of recording on Linux that one kernel on one machine does not exercise. */
#include "support/test.h"

#ifdef __linux__

#include "codec/perfetto/ftrace_catalog.h"
#include "codec/perfetto/ftrace_fields.h"
#include "preload/maps_line.h"
#include "record/host/linux/ftrace/bundler.h"
#include "record/host/linux/ftrace/format.h"
#include "record/host/linux/ftrace/page.h"
#include "record/host/linux/perf/counters.h"

#define ENTRY(type, delta) ((uint32_t)(delta) << 5 | (type))

/* The time, and a length of 60 with the mark of lost events. */
static const uint32_t page_words[] = {1000, 0, 60 | 1U << 31, ~0U,
                                      /* A record of one word. */
                                      ENTRY(1, 5), 0xaaaa,
                                      /* A long pause, and a record with a word for its length. */
                                      ENTRY(30, 1), 2, ENTRY(0, 0), 12, 0xbbbb, 0xbbbb,
                                      /* A discarded record, an absolute time, and a last record. */
                                      ENTRY(29, 1), 8, 0xdead, ENTRY(31, 7), 4, ENTRY(1, 3),
                                      0xcccc};
static const Bytes whole_page = {(const uint8_t *)page_words, sizeof page_words};

static void expect_record(Page *page, uint64_t timestamp, size_t size, uint32_t first_word)
{
    Bytes record;
    assert_true(page_next(page, &record));
    assert_int_equal(page->timestamp, timestamp);
    assert_int_equal(record.len, size);
    assert_int_equal(load_le32(record.ptr), first_word);
}

static void walks_every_kind_of_entry(void **state)
{
    (void)state;
    Page page = page_open(whole_page, 8);
    assert_true(page.follows_loss);
    expect_record(&page, 1005, 4, 0xaaaa);
    expect_record(&page, 1005 + (2 << 27) + 1, 8, 0xbbbb);
    expect_record(&page, (4 << 27) + 7 + 3, 4, 0xcccc);
    assert_false(page_next(&page, &(Bytes){0}));
    assert_false(page.entries.failed);
}

static void notices_a_truncated_page(void **state)
{
    (void)state;
    for (size_t size = 0; size < whole_page.len; size++) {
        Page page = page_open(bytes_take(whole_page, size), 8);
        assert_false(page_next(&page, &(Bytes){0}));
        assert_true(page.entries.failed);
    }
}

static void stays_inside_a_mutated_page(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        Bytes copy = arena_copy(*state, whole_page);
        ((uint8_t *)copy.ptr)[test_random(&seed) % copy.len] = (uint8_t)test_random(&seed);
        Page page = page_open(copy, round % 2 ? 8 : 4);
        for (Bytes record; page_next(&page, &record);)
            assert_true(record.ptr >= copy.ptr && record.ptr + record.len <= copy.ptr + copy.len);
    }
}

static void reads_every_kind_of_field(void **state)
{
    EventFormat format = format_parse(
        *state, BYTES("name: made_up\nID: 361\nformat:\n"
                      "\tfield:short score;\toffset:0;\tsize:2;\tsigned:1;\n"
                      "\tfield:unsigned short flags;\toffset:0;\tsize:2;\tsigned:0;\n"
                      "\tfield:char comm[TASK_COMM_LEN];\toffset:2;\tsize:2;\tsigned:0;\n"
                      "\tfield:__data_loc char[] path;\toffset:4;\tsize:4;\tsigned:0;\n"
                      "\tfield:__rel_loc char[] near;\toffset:8;\tsize:4;\tsigned:0;\n"
                      "\tfield:const char * action;\toffset:12;\tsize:4;\tsigned:0;\n"
                      "\tfield:char buf[];\toffset:16;\tsize:0;\tsigned:0;\n"
                      "\tfield:unsigned long args[6];\toffset:0;\tsize:48;\tsigned:0;\n"));
    IntMap strings = format_parse_strings(*state, BYTES("0x2a : \"say \"hi\"\"\n"));
    Bytes record = BYTES("\xfe\xffsh\x11\0\2\0\6\0\3\0\x2a\0\0\0tail");
    assert_int_equal(format.id, 361);
    assert_int_equal(format_parse(*state, BYTES("ID: 2147483649\n")).id, 0);
    assert_int_equal(format_field(&format, "args").kind, FIELD_ABSENT);
    Field field = format_field(&format, "score");
    assert_int_equal(field_integer(&field, record), -2);
    assert_int_equal(field_integer(&field, bytes_take(record, 1)), 0);
    field = format_field(&format, "flags");
    assert_int_equal(field_integer(&field, record), 0xfffe);

    static const char *const texts[][2] = {
        {"comm", "sh"}, {"path", "ai"}, {"near", "il"}, {"action", "say \"hi\""}, {"buf", "tail"}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        field = format_field(&format, texts[i][0]);
        assert_bytes(field_text(&field, record, &strings), texts[i][1]);
    }
}

static void writes_a_switch_in_full_after_one_that_is_missing(void **state)
{
    enum { ID = 7, SWITCH = ENTRY(3, 10) };
    /* Nothing says that thread 2 gave way to 3. */
    static const uint32_t words[] = {1000, 0, 64,     0,  SWITCH, ID, 0,      1,  SWITCH, ID,
                                     1,    2, SWITCH, ID, 3,      4,  SWITCH, ID, 4,      0};
    TraceFile *file = trace_file_new(*state);
    Bundler *bundler = bundler_new(*state, file, (IntMap){0});
    bundler_add_event(
        bundler, "sched_switch",
        format_parse(*state, BYTES("ID: 7\n"
                                   "\tfield:pid_t prev_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
                                   "\tfield:pid_t next_pid;\toffset:8;\tsize:4;\tsigned:1;\n"
                                   "\tfield:char next_comm[4];\toffset:0;\tsize:4;\tsigned:0;\n")));
    CpuStream stream = {0};
    bundler_add_page(bundler, &stream, page_open((Bytes){(const uint8_t *)words, sizeof words}, 8));
    bundler_flush(bundler, &stream);

    Bytes packet = proto_find(out_contents(file->out), TRACE_PACKET).bytes;
    Bytes bundle = proto_find(packet, PACKET_FTRACE_EVENTS).bytes;
    Bytes compact = proto_find(bundle, BUNDLE_COMPACT_SCHED).bytes;
    assert_true(bytes_equal(proto_find(compact, COMPACT_SWITCH_TID).bytes, BYTES("\1\2\0")));
    Bytes full = proto_find(proto_find(bundle, BUNDLE_EVENT).bytes, FTRACE_SCHED_SWITCH).bytes;
    assert_int_equal(proto_find(full, SWITCH_PREV_TID).value, 3);
    assert_int_equal(proto_find(full, SWITCH_NEXT_TID).value, 4);
}

static void scales_a_multiplexed_count(void **state)
{
    (void)state;
    assert_int_equal(counters_scale(1000, 400, 100), 4000);
    assert_int_equal(counters_scale(UINT64_C(1) << 50, UINT64_C(3) << 40, UINT64_C(1) << 40),
                     UINT64_C(3) << 50);
    assert_int_equal(counters_scale(0, 400, 0), 0);
}

static void names_hardware_events(void **state)
{
    EventSpec spec;
    Error err;
    assert_true(event_names_parse(*state, "llc-store-misses:u", &spec, &err));
    assert_int_equal(spec.attr.type, PERF_TYPE_HW_CACHE);
    assert_int_equal(spec.attr.config, 0x10102);
    assert_true(spec.attr.exclude_kernel && !spec.attr.exclude_user);
    assert_true(event_names_parse(*state, "r1c2:k", &spec, &err));
    assert_int_equal(spec.attr.type, PERF_TYPE_RAW);
    assert_int_equal(spec.attr.config, 0x1c2);
    assert_true(spec.attr.exclude_user);
}

static void parses_mappings(void **state)
{
    (void)state;
    MapsLine map = {0};
    assert_true(maps_line_parse("7f00-7f80 r-xp 0002a000 fe:01 131   /opt/my app/a.so", &map));
    assert_true(map.executable && map.start == 0x7f00 && map.end == 0x7f80 &&
                map.offset == 0x2a000);
    assert_string_equal(map.path, "/opt/my app/a.so");
    assert_true(maps_line_parse("7f00-7f80 rw-p 00000000 00:00 0 ", &map));
    assert_false(map.executable);
    assert_string_equal(map.path, "");
    assert_false(maps_line_parse("7f00-7f80 r", &map));
}

TEST_MAIN(TEST(walks_every_kind_of_entry), TEST(notices_a_truncated_page),
          TEST(stays_inside_a_mutated_page), TEST(reads_every_kind_of_field),
          TEST(writes_a_switch_in_full_after_one_that_is_missing), TEST(scales_a_multiplexed_count),
          TEST(names_hardware_events), TEST(parses_mappings))

#else

#include "record/host/host.h"

static void refuses_and_says_what_works(void **state)
{
    Error err;
    assert_false(host_record_cpu(*state, &(HostCpuOptions){0}, NULL, &(HostResult){0}, &err));
    assert_error(err, ERROR_UNSUPPORTED, "--app");
}

TEST_MAIN(TEST(refuses_and_says_what_works))

#endif
