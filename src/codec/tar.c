#include "codec/tar.h"

enum { BLOCK = 512, NAME_SIZE = 100, SIZE_AT = 124, SIZE_SIZE = 12, TYPE_AT = 156 };
enum { MAGIC_AT = 257, PREFIX_AT = 345, PREFIX_SIZE = 155 };

static Bytes until_nul(Bytes field)
{
    return bytes_cut(&field, 0);
}

bool tar_detect(Bytes head)
{
    Bytes magic = until_nul(bytes_slice(head, MAGIC_AT, 8));
    return head.len >= BLOCK && (bytes_is(magic, "ustar") || bytes_is(magic, "ustar  "));
}

/* Octal, or binary from 8 GiB on. */
static uint64_t size_in(Bytes header)
{
    Bytes field = bytes_slice(header, SIZE_AT, SIZE_SIZE);
    if (field.ptr[0] & 0x80)
        return __builtin_bswap64(load_le64(field.ptr + SIZE_SIZE - sizeof(uint64_t)));
    uint64_t size = 0;
    field = bytes_trim(until_nul(field));
    for (size_t at = 0; at < field.len; at++)
        size = size * 8 + (field.ptr[at] & 7);
    return size;
}

static Bytes name_in(Arena *arena, Bytes header)
{
    Bytes name = until_nul(bytes_take(header, NAME_SIZE));
    Bytes folder = until_nul(bytes_slice(header, PREFIX_AT, PREFIX_SIZE));
    bool is_gnu = header.ptr[MAGIC_AT + strlen("ustar")] == ' '; /* It keeps times there. */
    if (is_gnu || folder.len == 0)
        return name;
    return bytes_of(arena_printf(arena, "%.*s/%.*s", BYTES_ARG(folder), BYTES_ARG(name)));
}

/* Each of pax's records is "LENGTH KEY=VALUE\n". */
static Bytes pax_value(Bytes records, const char *key)
{
    while (records.len) {
        Bytes record = bytes_cut(&records, '\n');
        bytes_cut(&record, ' ');
        if (bytes_is(bytes_cut(&record, '='), key))
            return record;
    }
    return (Bytes){0};
}

Tar tar_read(Arena *arena, Bytes archive)
{
    Tar tar = {0};
    Bytes long_name = {0}, long_size = {0};
    while (archive.len >= BLOCK) {
        Bytes header = bytes_take(archive, BLOCK);
        archive = bytes_skip(archive, BLOCK);
        /* Blank blocks end an archive, but another may have been joined to it. */
        tar.is_whole = header.ptr[0] == 0;
        if (tar.is_whole)
            continue;
        if (!tar_detect(header))
            break;
        int64_t given;
        uint64_t size = bytes_to_int(long_size, &given) ? (uint64_t)given : size_in(header);
        Bytes contents = bytes_take(archive, size);
        archive = bytes_skip(archive, (contents.len + BLOCK - 1) / BLOCK * BLOCK);
        uint8_t type = header.ptr[TYPE_AT];
        if (type == '0' || type == 0) {
            TarFile file = {long_name.len ? long_name : name_in(arena, header), contents};
            VEC_PUSH(arena, &tar.files, file);
        }
        long_name = type == 'L'   ? until_nul(contents)
                    : type == 'x' ? pax_value(contents, "path")
                                  : (Bytes){0};
        long_size = type == 'x' ? pax_value(contents, "size") : (Bytes){0};
    }
    return tar;
}
