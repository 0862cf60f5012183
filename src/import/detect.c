#include "import/detect.h"

#include "codec/utf8.h"
#include "import/devtools_export.h"
#include "import/parts.h"
#include "import/refusal.h"

Match detect_head(Bytes head, const Format **format)
{
    Match best = MATCH_NONE;
    *format = NULL;
    for (size_t i = 0; head.len && all_formats[i]; i++) {
        Match match = all_formats[i]->match(head);
        if (match > best) {
            best = match;
            *format = all_formats[i];
        }
    }
    return best;
}

/* An archive may hold text with any line ends beside its own binary headers. */
static bool check_unmangled(Bytes head, Error *err)
{
    const Format *format;
    return refusal_check_unmangled(head, err) || archive_detect(head) ||
           (detect_head(head, &format) && format->mends_line_ends);
}

/* Fails if the start of some packed data shows that unpacking the rest would be in vain. */
static bool check_start(Arena *arena, Bytes start, Error *err)
{
    const Format *format;
    Bytes head = bytes_take(start, INPUT_HEAD_SIZE);
    return check_unmangled(head, err) &&
           (head.len < INPUT_HEAD_SIZE || compress_detect(head) || archive_detect(head) ||
            utf8_is_utf16(head) || detect_head(head, &format) ||
            refusal_explain_unknown(arena, head, err));
}

Bytes detect_unpack_head(Arena *arena, Bytes head)
{
    Compression compression = compress_detect(head);
    if (!compression)
        return head;
    Out *start = out_to_memory(arena);
    Error ignored;
    inflater_feed(inflater_new(arena, compression, INPUT_HEAD_SIZE), head, start, &ignored);
    return bytes_take(out_contents(start), INPUT_HEAD_SIZE);
}

static bool holds_archive(Arena *arena, const Input *input)
{
    Bytes head = detect_unpack_head(arena, input->head);
    return archive_detect(utf8_is_utf16(head) ? utf8_from_saved_text(arena, head) : head);
}

static bool decompress(Arena *arena, Input *input, Monitor *monitor, Error *err)
{
    Arena *scratch = arena_new(arena);
    bool is_promising = check_unmangled(input->head, err) &&
                        (!compress_detect(input->head) ||
                         check_start(scratch, detect_unpack_head(scratch, input->head), err));
    arena_free(scratch);
    return is_promising && input_unpack(arena, input, monitor, err);
}

static void add_damage(Arena *arena, Input *input, const char *text)
{
    if (text)
        input->damage = input->damage ? arena_printf(arena, "%s; %s", input->damage, text)
                                      : arena_cstring(arena, bytes_of(text));
}

static bool extract(Arena *arena, Archive *archive, size_t index, Input *input, Error *err)
{
    ArchiveFile file = archive_file(archive, index);
    if (file.size > INPUT_MAX_SIZE)
        return error_set(err, ERROR_LIMIT, "%s in the %s is larger than the limit of 64 GiB",
                         file.name, archive_kind(archive));
    Error damage;
    Out *start = out_to_memory(arena);
    archive_extract(archive, index, INPUT_HEAD_SIZE, start, &damage);
    Out *spill =
        check_start(arena, out_contents(start), err) ? input_spill_begin(arena, err) : NULL;
    if (!spill)
        return false;
    bool is_whole = archive_extract(archive, index, UINT64_MAX, spill, &damage);
    if (!input_spill_finish(arena, spill, input, err))
        return false;
    if (!is_whole && input->size == 0) {
        *err = damage;
        return false;
    }
    input->is_cut_short |= !is_whole;
    add_damage(arena, input, is_whole ? NULL : damage.message);
    return true;
}

/* An archive of one packed file, as CI servers make of an artifact. */
static bool is_wrapper(Arena *arena, Archive *archive)
{
    Error ignored;
    Out *start = out_to_memory(arena);
    return archive_file_count(archive) == 1 &&
           archive_extract(archive, 0, INPUT_HEAD_SIZE, start, &ignored) &&
           archive_detect(detect_unpack_head(arena, out_contents(start)));
}

/* The part's name is used up by the first archive that is more than a wrapper. `chosen` then
 * becomes the name of its file. */
static bool enter_archive(Arena *arena, Input *input, PartRequest *part, const char **chosen,
                          Error *err)
{
    size_t index = 0;
    const char *notice = NULL;
    Bytes manifest = {0};
    Archive *archive = archive_open(arena, input, err);
    if (!archive) {
        refusal_check_unmangled(input->head, err); /* If so, that is the cause. */
        return false;
    }
    if (!is_wrapper(arena, archive)) {
        if (!parts_choose(arena, archive, part, &index, &notice, &manifest, err))
            return false;
        part->name = NULL;
        *chosen = archive_file(archive, index).name;
    }
    if (!extract(arena, archive, index, input, err))
        return false;
    add_damage(arena, input, archive_flaw(archive));
    add_damage(arena, input, notice);
    input->manifest = manifest.len ? manifest : input->manifest;
    return true;
}

static bool refuse_part(const char *name, Error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "it is no zip or tar, so it has no part named %s", name);
}

const Format *detect_part(Arena *arena, Input *input, PartRequest part, Monitor *monitor,
                          Error *err)
{
    for (int depth = 0; decompress(arena, input, monitor, err); depth++) {
        const Format *format;
        if (devtools_export_detect(input->head) && !devtools_export_unpack(arena, input, err))
            break;
        if (!archive_detect(input->head)) {
            if (part.name)
                refuse_part(part.name, err);
            else if (detect_head(input->head, &format))
                return format;
            else
                refusal_explain_unknown(arena, input->head, err);
            break;
        }
        if (depth == INPUT_MAX_NESTING) {
            error_set(err, ERROR_LIMIT, "it has archives nested more than %d deep", depth);
            break;
        }
        const char *chosen;
        if (!enter_archive(arena, input, &part, &chosen, err))
            break;
    }
    return NULL;
}

bool detect_take_part(Arena *arena, Input *input, PartRequest part, Monitor *monitor, Error *err)
{
    const char *chosen = NULL;
    for (int depth = 0; depth < INPUT_MAX_NESTING && !chosen && holds_archive(arena, input);
         depth++)
        if (!decompress(arena, input, monitor, err) ||
            !enter_archive(arena, input, &part, &chosen, err))
            return false;
    input->name = chosen ? chosen : input->name;
    return !part.name || refuse_part(part.name, err);
}

bool detect_list_parts(Arena *arena, Input *input, PartRequest request, ListedParts *parts,
                       Error *err)
{
    for (int depth = 0; depth < INPUT_MAX_NESTING && holds_archive(arena, input); depth++) {
        Archive *archive =
            decompress(arena, input, NULL, err) ? archive_open(arena, input, err) : NULL;
        if (!archive)
            return false;
        if (!is_wrapper(arena, archive))
            return parts_list(arena, archive, &request, parts, err);
        if (!extract(arena, archive, 0, input, err))
            return false;
    }
    return true;
}

const Format *detect_format(Arena *arena, Input *input, Monitor *monitor, Error *err)
{
    PartRequest part = {.owner = input->name, .several = SEVERAL_LARGEST};
    return detect_part(arena, input, part, monitor, err);
}
