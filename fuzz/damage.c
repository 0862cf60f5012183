/* Runs a target without libFuzzer, as a test: on each sample of a file in samples/, which it must
 * accept, and then on truncations and seeded mutations of it.
 *
 * A sample is a line, with \n, \t, \\ and \xNN for such bytes. An indented line continues it, and
 * a line that starts with # is a comment. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "fuzz.h"

enum { TRUNCATIONS = 40, MUTATIONS = 80, MOST_CHANGES = 3 };

static void unescape(Bytes line, Out *out)
{
    while (line.len) {
        out_bytes(out, bytes_cut(&line, '\\'));
        uint64_t byte;
        if (bytes_eat(&line, "n")) {
            out_byte(out, '\n');
        } else if (bytes_eat(&line, "t")) {
            out_byte(out, '\t');
        } else if (bytes_eat(&line, "\\")) {
            out_byte(out, '\\');
        } else if (bytes_eat(&line, "x") && bytes_to_hex(bytes_take(line, 2), &byte)) {
            out_byte(out, (uint8_t)byte);
            line = bytes_skip(line, 2);
        }
    }
}

static void damage(Arena *arena, Bytes sample)
{
    static const uint8_t EDGES[] = {0, 1, '\n', '-', '9', 0x7f, 0x80, 0xff};
    Error err;
    for (size_t size = 0; size < sample.len; size += sample.len / TRUNCATIONS + 1)
        fuzz_run(arena_copy(arena, bytes_take(sample, size)), &err);
    uint64_t seed = 0;
    for (int i = 0; sample.len && i < MUTATIONS; i++) {
        uint8_t *copy = (uint8_t *)arena_cstring(arena, sample);
        for (int changes = 0; changes <= i % MOST_CHANGES; changes++) {
            uint64_t byte = hash_u64(++seed);
            copy[hash_u64(++seed) % sample.len] =
                i % 2 ? EDGES[byte % sizeof EDGES] : (uint8_t)byte;
        }
        fuzz_run((Bytes){copy, sample.len}, &err);
    }
}

static bool run_samples(Arena *arena, Bytes text, Error *err)
{
    size_t count = 0;
    while (text.len) {
        Bytes line = bytes_cut(&text, '\n');
        if (!line.len || line.ptr[0] == '#')
            continue;
        Out *sample = out_to_memory(arena);
        unescape(line, sample);
        while (bytes_eat(&text, "  "))
            unescape(bytes_cut(&text, '\n'), sample);
        if (!fuzz_run(out_contents(sample), err))
            return error_wrap(err, "the sample %.*s was refused", BYTES_ARG(line));
        damage(arena, out_contents(sample));
        count++;
    }
    return count || error_set(err, ERROR_NOT_FOUND, "there are no samples");
}

int main(int argc, char **argv)
{
    Arena *arena = arena_new(NULL);
    Error err = {.message = "give one file of samples"};
    Bytes text;
    bool ok = argc == 2 && file_read(arena, argv[1], SIZE_MAX, &text, &err) &&
              run_samples(arena, text, &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    arena_free(arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
