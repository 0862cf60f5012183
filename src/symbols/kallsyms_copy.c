#include "symbols/kallsyms_copy.h"

#include <stdlib.h>

#include "base/file.h"

enum {
    /* Some kernels list hundreds of symbols that never move before their first function. */
    HEAD_SIZE = 32 << 10,
    MOST_LINES_BACK = 64,
    LONGEST_LINE = 1024, /* The kernel's names have at most 512 bytes. */
};

KallsymsCopy kallsyms_copy_of_this_machine(Arena *arena)
{
    const char *home = getenv("HOME");
    Bytes build_id = kernel_build_id_of_this_machine(arena);
    if (!home || build_id.len == 0)
        return (KallsymsCopy){0};
    const char *path =
        arena_printf(arena, "%s/.debug/[kernel.kallsyms]/%.*s/kallsyms", home, BYTES_ARG(build_id));
    return kallsyms_copy_open(arena, path, KALLSYMS_PATH);
}

/* Where the line starts that holds the byte at `at`. A NUL, which only damage leaves, ends one too.
 */
static size_t line_start(Bytes text, size_t at)
{
    while (at > 0 && text.ptr[at - 1] != '\n' && text.ptr[at - 1] != 0)
        at--;
    return at;
}

KallsymsCopy kallsyms_copy_open(Arena *arena, const char *path, const char *live_path)
{
    Bytes text;
    Error ignored;
    int fd = file_map(arena, path, &text, &ignored) ? file_open(arena, live_path, &ignored) : -1;
    if (fd < 0)
        return (KallsymsCopy){0};
    uint8_t *buffer = arena_alloc(arena, 1, HEAD_SIZE);
    int64_t size = file_read_at(fd, 0, buffer, HEAD_SIZE);
    Bytes head = {buffer, (size_t)MAX_OF(size, 0)};
    KallsymsCopy copy = {text, kallsyms_parse(arena, bytes_take(head, line_start(head, head.len)))};
    return copy.head.stext && bytes_equal(bytes_take(text, head.len), head) ? copy
                                                                            : (KallsymsCopy){0};
}

/* The kernel's own symbols are in order. Those of modules follow, and count as the highest, as does
 * a damaged line. */
static uint64_t address_at(Bytes text, size_t start)
{
    Bytes near = bytes_take(bytes_skip(text, start), LONGEST_LINE), rest = near;
    Bytes line = bytes_cut(&rest, '\n');
    uint64_t address;
    bool is_whole = (start == 0 || text.ptr[start - 1] == '\n') && line.len < near.len &&
                    bytes_find_byte(line, 0) == BYTES_NOT_FOUND;
    bool is_own = is_whole && !bytes_ends_with(line, "]");
    return is_own && bytes_to_hex(bytes_cut_word(&line), &address) ? address : UINT64_MAX;
}

static size_t first_line_above(Bytes text, uint64_t address)
{
    size_t low = 0, high = text.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address_at(text, line_start(text, middle)) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds the last function that starts at or before the address, under all its names. */
static bool select_one(Arena *arena, Bytes text, uint64_t address, Kallsyms *list)
{
    size_t end = first_line_above(text, address), known = list->functions.len;
    if (address < list->stext || address_at(text, end) == UINT64_MAX)
        return false;
    for (size_t count = 0; count < MOST_LINES_BACK && end > 0; count++) {
        size_t start = line_start(text, end - 1);
        uint64_t listed = address_at(text, start);
        if (listed > address)
            return false;
        if (list->functions.len > known && listed < VEC_LAST(&list->functions).address)
            return true;
        kallsyms_add_line(arena, list, bytes_slice(text, start, end - 1 - start));
        end = start;
    }
    return end == 0;
}

bool kallsyms_copy_select(Arena *arena, const KallsymsCopy *copy, const uint64_t *addresses,
                          size_t count, uint64_t bias, Kallsyms *list)
{
    *list = (Kallsyms){.text = copy->head.text, .stext = copy->head.stext};
    for (size_t i = 0; i < count; i++)
        if (!select_one(arena, copy->text, addresses[i] + bias, list))
            return false;
    symbol_table_finish(&list->functions);
    return copy->text.len > 0;
}
