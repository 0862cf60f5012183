#include <zlib.h>
#include <zstd.h>

#include "codec/lines.h"
#include "support/test.h"

static Bytes gzipped(Arena *arena, Bytes data)
{
    Out *out = out_to_memory(arena);
    compress_gzip(arena, data, out);
    return out_contents(out);
}

static Bytes zstd_compressed(Arena *arena, Bytes data)
{
    size_t bound = ZSTD_compressBound(data.len);
    uint8_t *room = arena_alloc(arena, 1, bound);
    return (Bytes){room, ZSTD_compress(room, bound, data.ptr, data.len, 1)};
}

static Input unpacked(Arena *arena, Bytes contents)
{
    Error err;
    Input input;
    assert_true(input_open(arena, test_file(arena, contents), &input, &err));
    assert_true(input_unpack(arena, &input, NULL, &err));
    return input;
}

static const char *joined_lines(Arena *arena, Bytes contents)
{
    Error err;
    Input input = unpacked(arena, contents);
    LineReader reader = lines_open(arena, &input);
    Out *joined = out_to_memory(arena);
    for (Bytes line; lines_next(&reader, &line, &err);)
        out_printf(joined, "[%.*s]", BYTES_ARG(line));
    assert_int_equal(err.kind, ERROR_NONE);
    return out_cstring(joined);
}

static void text_reads_the_same_however_it_was_saved(void **state)
{
    Bytes plain = BYTES("a\n\n😀\n");
    Out *members = out_to_memory(*state);
    out_bytes(members, gzipped(*state, bytes_take(plain, 2)));
    out_bytes(members, gzipped(*state, bytes_skip(plain, 2)));
    out_repeat(members, 0, 100);

    const Bytes forms[] = {
        plain,
        BYTES("a\n\n😀"),
        BYTES("\xef\xbb\xbf\x61\r\n\r\r\n😀\r\n"),
        BYTES("a\r\r😀\r"),
        BYTES("\xff\xfe\x61\0\n\0\n\0\x3d\xd8\x00\xde"),
        BYTES("\xfe\xff\0\x61\0\n\0\n\xd8\x3d\xde\x00"),
        out_contents(members),
        gzipped(*state, zstd_compressed(*state, plain)),
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(joined_lines(*state, forms[i]), "[a][][😀]");
}

static Bytes numbers(Arena *arena)
{
    Out *text = out_to_memory(arena);
    for (uint64_t seed = 0; seed < 100000;)
        out_printf(text, "%u\n", (unsigned)test_random(&seed));
    return out_contents(text);
}

static void cut_compressed_data_gives_its_start(void **state)
{
    Error err;
    Bytes text = numbers(*state), contents;
    const Bytes forms[] = {gzipped(*state, text), zstd_compressed(*state, text)};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Input whole = unpacked(*state, forms[i]);
        assert_null(whole.damage);
        assert_int_equal(whole.size, text.len);

        Input cut = unpacked(*state, bytes_take(forms[i], forms[i].len / 2));
        assert_non_null(strstr(cut.damage, "cut short"));
        assert_true(input_map(*state, &cut, &contents, &err));
        assert_true(contents.len > text.len / 3);
        assert_memory_equal(contents.ptr, text.ptr, contents.len);
    }
}

static void limits_are_refused_by_name(void **state)
{
    Error err;
    Bytes text;
    assert_false(input_read_text(*state, test_file(*state, gzipped(*state, numbers(*state))), 1024,
                                 &text, &err));
    assert_error(err, ERROR_LIMIT, "limit of 1.00 KiB");

    Bytes nested = BYTES("x");
    for (int i = 0; i <= INPUT_MAX_NESTING; i++)
        nested = gzipped(*state, nested);
    assert_false(input_read_text(*state, test_file(*state, nested), 1024, &text, &err));
    assert_error(err, ERROR_LIMIT, "more than 4 times");

    size_t size = LINES_MAX_LENGTH + 1;
    Input input = unpacked(*state, (Bytes){arena_alloc(*state, 1, size), size});
    LineReader reader = lines_open(*state, &input);
    assert_false(lines_next(&reader, &text, &err));
    assert_error(err, ERROR_LIMIT, "line 1 is longer");
}

static void only_one_sound_stream_that_fits_is_inflated_at_once(void **state)
{
    enum { SIZE = 1000 };
    uint8_t plain[SIZE], packed[SIZE] = {0};
    memset(plain, 'x', SIZE);
    uLongf size = SIZE;
    assert_int_equal(compress(packed, &size, plain, SIZE), Z_OK);

    Out *out = out_to_memory(*state);
    assert_false(compress_try_inflate((Bytes){packed, size}, out));
    out_reserve(out, SIZE);
    assert_false(compress_try_inflate((Bytes){packed, size - 1}, out));
    assert_false(compress_try_inflate((Bytes){packed, size + 1}, out));
    assert_int_equal(out->len, 0);
    assert_true(compress_try_inflate((Bytes){packed, size}, out));
    assert_true(bytes_equal(out_contents(out), (Bytes){plain, SIZE}));
}

TEST_MAIN(TEST(only_one_sound_stream_that_fits_is_inflated_at_once),
          TEST(text_reads_the_same_however_it_was_saved), TEST(cut_compressed_data_gives_its_start),
          TEST(limits_are_refused_by_name))
