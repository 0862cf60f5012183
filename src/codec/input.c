#include "codec/input.h"

#include "base/file.h"
#include "base/os/file.h"
#include "base/units.h"
#include "codec/utf8.h"

enum { READ_SIZE = 256 * 1024 };

static bool too_large(uint64_t limit, Error *err)
{
    return error_set(err, ERROR_LIMIT, "it is larger than the limit of %s",
                     units_format(UNIT_BYTES, (double)limit).text);
}

static bool adopt(Arena *arena, int fd, Input *input, Error *err)
{
    OsStatus status;
    uint8_t *head = arena_alloc(arena, 1, INPUT_HEAD_SIZE);
    int64_t head_size = file_read_at(fd, 0, head, INPUT_HEAD_SIZE);
    if (head_size < 0 || !os_status_of_open(fd, &status))
        return error_errno(err, "cannot read it");
    input->fd = fd;
    input->size = status.size;
    input->head = (Bytes){head, (size_t)head_size};
    return input->size <= INPUT_MAX_SIZE || too_large(INPUT_MAX_SIZE, err);
}

Out *input_spill_begin(Arena *arena, Error *err)
{
    int fd = file_temporary(arena, err);
    return fd < 0 ? NULL : out_to_fd(arena, fd, "a temporary copy");
}

bool input_spill_finish(Arena *arena, Out *spill, Input *input, Error *err)
{
    if (!out_finish(spill, err))
        return error_hint(err, "Free some space, or set TMPDIR to a folder that has more.");
    return adopt(arena, spill->fd, input, err);
}

static bool spill_stream(Arena *arena, int fd, uint64_t limit, Input *input, Error *err)
{
    Out *spill = input_spill_begin(arena, err);
    if (!spill)
        return false;
    for (uint64_t total = 0; !spill->failure;) {
        int64_t count = os_read(fd, out_reserve(spill, READ_SIZE), READ_SIZE);
        if (count == 0)
            break;
        if (count < 0)
            return error_errno(err, "cannot read it");
        spill->len += (size_t)count;
        total += (uint64_t)count;
        if (total > limit)
            return too_large(limit, err);
    }
    return input_spill_finish(arena, spill, input, err);
}

static bool open_within(Arena *arena, const char *path, uint64_t limit, Input *input, Error *err)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    *input = (Input){.name = is_standard_input ? "standard input" : path};
    int fd = is_standard_input ? OS_STDIN : file_open(arena, path, err);
    if (fd < 0)
        return false;

    OsStatus status;
    if (!os_status_of_open(fd, &status))
        return error_errno(err, "cannot read %s", input->name);
    if (status.kind == OS_KIND_FOLDER)
        return error_set(
            err, ERROR_UNSUPPORTED, "%s is a folder, not a file%s", input->name,
            strstr(path, ".trace")
                ? "\nFor an Instruments trace, read the XML that `xctrace export` makes of it."
                : "");
    /* Files under /proc claim to be empty, so they are read as streams too. */
    bool is_whole_file = status.kind == OS_KIND_FILE && status.size && os_position(fd) == 0;
    return (is_whole_file ? adopt(arena, fd, input, err)
                          : spill_stream(arena, fd, limit, input, err)) ||
           error_wrap(err, "%s", input->name);
}

bool input_open(Arena *arena, const char *path, Input *input, Error *err)
{
    if (!open_within(arena, path, INPUT_MAX_SIZE, input, err))
        return false;
    file_note_source(arena, input->fd);
    return true;
}

bool input_check_whole(const Input *input, Error *err)
{
    uint8_t last;
    return input->size == 0 || file_read_at(input->fd, input->size - 1, &last, 1) != 0 ||
           file_fail_shrunk("the file", err);
}

static bool inflate_within(Arena *arena, Input *input, uint64_t offset, Inflater *inflater,
                           Monitor *monitor, Error *err)
{
    Out *spill = input_spill_begin(arena, err);
    if (!spill)
        return false;
    uint8_t *buffer = arena_alloc(arena, 1, READ_SIZE);
    Error damage = {0};
    for (; offset < input->size && !damage.kind && !spill->failure; offset += READ_SIZE) {
        int64_t count = file_read_at(input->fd, offset, buffer, READ_SIZE);
        if (count < 0)
            return error_errno(err, "cannot read it");
        inflater_feed(inflater, (Bytes){buffer, (size_t)count}, spill, &damage);
        monitor_progress(monitor, "Decompressing", offset, input->size);
        if (!monitor_continue(monitor, err))
            return false;
    }
    arena_release(arena, buffer, READ_SIZE);
    if (!input_spill_finish(arena, spill, input, err))
        return false;

    if (!damage.kind && !inflater_is_complete(inflater))
        error_set(&damage, ERROR_CORRUPT, "the compressed data is cut short");
    if (damage.kind == ERROR_LIMIT || (damage.kind && input->size == 0)) {
        *err = damage;
        return false;
    }
    input->is_cut_short |= damage.kind != ERROR_NONE;
    if (damage.kind)
        input->damage = arena_printf(arena, "%s; only the first %s could be read", damage.message,
                                     units_format(UNIT_BYTES, (double)input->size).text);
    return true;
}

bool input_inflate(Arena *arena, Input *input, uint64_t offset, Compression compression,
                   Monitor *monitor, Error *err)
{
    Inflater *inflater = inflater_new(arena, compression, INPUT_MAX_SIZE);
    return inflate_within(arena, input, offset, inflater, monitor, err);
}

static bool convert_utf16(Arena *arena, Input *input, Error *err)
{
    Bytes text;
    Out *spill = input_spill_begin(arena, err);
    if (!spill || !input_map(arena, input, &text, err))
        return false;
    utf8_write_from_utf16(spill, text);
    file_forget_pages(text);
    return input_spill_finish(arena, spill, input, err);
}

static bool unpack_within(Arena *arena, Input *input, uint64_t limit, Monitor *monitor, Error *err)
{
    Compression compression;
    for (int depth = 0; (compression = compress_detect(input->head)); depth++) {
        if (depth == INPUT_MAX_NESTING)
            return error_set(err, ERROR_LIMIT, "it is compressed more than %d times over", depth);
        if (!inflate_within(arena, input, 0, inflater_new(arena, compression, limit), monitor, err))
            return false;
    }
    if (input->size > limit)
        return too_large(limit, err);
    return !utf8_is_utf16(input->head) || convert_utf16(arena, input, err);
}

bool input_unpack(Arena *arena, Input *input, Monitor *monitor, Error *err)
{
    return unpack_within(arena, input, INPUT_MAX_SIZE, monitor, err);
}

bool input_map(Arena *arena, const Input *input, Bytes *contents, Error *err)
{
    return file_map_fd(arena, input->fd, input->size, contents, err);
}

bool input_read_text(Arena *arena, const char *path, size_t limit, Bytes *text, Error *err)
{
    Arena *scratch = arena_new(arena);
    Input input;
    bool ok = open_within(scratch, path, limit, &input, err);
    if (ok) {
        ok = unpack_within(scratch, &input, limit, NULL, err) &&
             (!input.damage || error_set(err, ERROR_CORRUPT, "%s", input.damage)) &&
             input_map(scratch, &input, text, err);
        if (ok)
            *text = arena_copy(arena, utf8_from_saved_text(scratch, *text));
        else
            error_wrap(err, "%s", input.name);
    }
    arena_free(scratch);
    return ok;
}
