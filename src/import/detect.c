#include "import/detect.h"

#include "codec/utf8.h"
#include "codec/zip.h"

/* Each entry of a zip is sampled to find the recording, so a huge archive is searched in part. */
enum { MOST_ENTRIES_SAMPLED = 2000 };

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

static bool explain_unknown(Arena *arena, Bytes head, Error *err)
{
    static const struct {
        const char *magic, *advice;
    } familiar[] = {
        {"\177ELF", "it is a program or library, not a recording\nPass it with --symdir."},
        {"\3757zXZ", "it is compressed with xz\nPipe it in: xz -dc FILE | sonde COMMAND -"},
        {"BZh", "it is compressed with bzip2\nPipe it in: bzip2 -dc FILE | sonde COMMAND -"},
        {"version https://git-lfs", "it is only a Git LFS pointer\nFetch it with: git lfs pull"},
    };
    if (head.len == 0)
        return error_set(err, ERROR_CORRUPT, "it is empty");
    for (size_t i = 0; i < COUNT_OF(familiar); i++)
        if (bytes_starts_with(head, familiar[i].magic))
            return error_set(err, ERROR_UNSUPPORTED, "%s", familiar[i].advice);

    Out *titles = out_to_memory(arena);
    for (size_t i = 0; all_formats[i]; i++)
        out_printf(titles, "%s%s", i ? ", " : "", all_formats[i]->title);
    error_set(err, ERROR_UNSUPPORTED, "it is not in a format that Sonde knows");
    return error_hint(err, "Sonde reads: %s.", out_cstring(titles));
}

/* Fails if the start of some packed data shows that unpacking the rest would be in vain. */
static bool check_start(Arena *arena, Bytes start, Error *err)
{
    const Format *format;
    Bytes head = bytes_take(start, INPUT_HEAD_SIZE);
    return head.len < INPUT_HEAD_SIZE || compress_detect(head) || zip_detect(head) ||
           utf8_is_utf16(head) || detect_head(head, &format) || explain_unknown(arena, head, err);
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

static bool decompress(Arena *arena, Input *input, Monitor *monitor, Error *err)
{
    Arena *scratch = arena_new(arena);
    bool is_promising = !compress_detect(input->head) ||
                        check_start(scratch, detect_unpack_head(scratch, input->head), err);
    arena_free(scratch);
    return is_promising && input_unpack(arena, input, monitor, err);
}

/* Compressed entries are taken on trust, since only unpacking them would tell. */
static Match match_entry(Zip *zip, size_t index, Out *sample, Error *err)
{
    const Format *format;
    sample->len = 0;
    if (bytes_starts_with(bytes_of(zip_entry(zip, index).name), "__MACOSX/"))
        return MATCH_NONE;
    zip_extract(zip, index, INPUT_HEAD_SIZE, sample, err);
    Bytes head = out_contents(sample);
    if (compress_detect(head))
        return MATCH_LIKELY;
    return MIN_OF(detect_head(head, &format), MATCH_LIKELY);
}

typedef struct {
    size_t index;
    Match match;
    size_t rivals; /* Other entries that are as surely recordings. */
} Choice;

static bool choose_entry(Arena *arena, Zip *zip, Choice *choice, Error *err)
{
    size_t count = zip_entry_count(zip);
    *choice = (Choice){0};
    if (zip_lone_file(zip, &choice->index))
        return true;
    Out *sample = out_to_memory(arena);
    Error unreadable = {0};
    for (size_t i = 0; i < MIN_OF(count, (size_t)MOST_ENTRIES_SAMPLED); i++) {
        Match match = match_entry(zip, i, sample, &unreadable);
        if (match > choice->match) {
            *choice = (Choice){i, match, 0};
        } else if (match && match == choice->match) {
            choice->rivals++;
            if (zip_entry(zip, i).size > zip_entry(zip, choice->index).size)
                choice->index = i;
        }
    }
    if (choice->match)
        return true;
    *err = unreadable;
    return !unreadable.kind && error_set(err, ERROR_UNSUPPORTED,
                                         "the zip holds no recording\n"
                                         "If it holds symbols, pass it with --symdir.");
}

static bool unzip(Arena *arena, Input *input, Error *err)
{
    Bytes archive;
    Choice choice;
    Zip *zip = input_map(arena, input, &archive, err) ? zip_from_bytes(arena, archive, err) : NULL;
    if (!zip || !choose_entry(arena, zip, &choice, err))
        return false;
    ZipEntry entry = zip_entry(zip, choice.index);
    if (entry.size > INPUT_MAX_SIZE)
        return error_set(err, ERROR_LIMIT, "%s in the zip is larger than the limit of 64 GiB",
                         entry.name);

    Error damage;
    Out *start = out_to_memory(arena);
    zip_extract(zip, choice.index, INPUT_HEAD_SIZE, start, &damage);
    Out *spill =
        check_start(arena, out_contents(start), err) ? input_spill_begin(arena, err) : NULL;
    if (!spill)
        return false;
    bool is_whole = zip_extract(zip, choice.index, UINT64_MAX, spill, &damage);
    if (!input_spill_finish(arena, spill, input, err))
        return false;
    if (!is_whole && input->size == 0) {
        *err = damage;
        return false;
    }
    if (!is_whole)
        input->damage = arena_cstring(arena, bytes_of(damage.message));
    else if (choice.rivals)
        input->damage = arena_printf(
            arena, "the zip holds %zu recordings; this is the largest, %s. Unzip it for the others",
            choice.rivals + 1, entry.name);
    return true;
}

const Format *detect_format(Arena *arena, Input *input, Monitor *monitor, Error *err)
{
    for (int depth = 0; decompress(arena, input, monitor, err); depth++) {
        const Format *format;
        bool is_zip = zip_detect(input->head);
        Match match = detect_head(input->head, &format);
        if (match >= (is_zip ? MATCH_CERTAIN : MATCH_WEAK))
            return format;
        if (!is_zip) {
            explain_unknown(arena, input->head, err);
            break;
        }
        if (depth == INPUT_MAX_NESTING) {
            error_set(err, ERROR_LIMIT, "it has zips nested more than %d deep", depth);
            break;
        }
        if (!unzip(arena, input, err))
            break;
    }
    return NULL;
}
