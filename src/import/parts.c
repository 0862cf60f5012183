#include "import/parts.h"

#include "base/units.h"
#include "codec/bug_report.h"
#include "codec/utf8.h"
#include "import/refusal.h"

/* Each file is sampled to find the recordings, so a huge archive is searched in part. */
enum { MOST_SAMPLED = 20000, MOST_LISTED = 12, LONGEST_LISTED_NAME = 90 };
enum { LARGEST_MANIFEST = 1 << 20 };

typedef struct {
    size_t index;
    ArchiveFile file;
    const char *title;
    Match rank;
    bool is_manifest;
} Part;

typedef struct {
    Part *items;
    size_t len, cap;
    size_t manifest, manifest_count;
} Parts;

static bool is_manifest(Bytes head)
{
    head = bytes_trim(head);
    return bytes_eat(&head, "{") && bytes_starts_with(bytes_trim(head), "\"perfetto_manifest\"");
}

/* Only unpacking all of an inner archive would tell what it holds, so it is taken on trust. */
static Part judge(Arena *scratch, Archive *archive, size_t index, Error *unreadable)
{
    Part part = {.index = index, .file = archive_file(archive, index)};
    Out *sample = out_to_memory(scratch);
    archive_extract(archive, index, INPUT_HEAD_SIZE, sample, unreadable);
    Bytes head = detect_unpack_head(scratch, out_contents(sample));
    bool is_packed = compress_detect(out_contents(sample));
    if (is_packed && (head.len == 0 || compress_detect(head) || archive_detect(head))) {
        part.title = "packed file";
        part.rank = MATCH_LIKELY;
        return part;
    }
    head = utf8_from_saved_text(scratch, head);
    part.is_manifest = is_manifest(head);
    if (part.is_manifest)
        return part;
    if (bug_report_detect(head))
        return part; /* Its sections are listed instead. */
    const Format *format;
    Match match = detect_head(head, &format);
    if (format) {
        part.title = format->title;
        part.rank = MIN_OF(match, format->is_report ? MATCH_WEAK : MATCH_LIKELY);
    }
    return part;
}

/* What matches only faintly is a stray text file, unless `takes_faint`. */
static Parts find_parts(Arena *arena, Archive *archive, bool takes_faint, Error *unreadable)
{
    Parts parts = {0};
    for (size_t at = 0; at < MIN_OF(archive_file_count(archive), (size_t)MOST_SAMPLED); at++) {
        Arena *scratch = arena_new(arena);
        Part part = judge(scratch, archive, at, unreadable);
        arena_free(scratch);
        parts.manifest = part.is_manifest ? at : parts.manifest;
        parts.manifest_count += part.is_manifest;
        if (part.rank >= (takes_faint ? MATCH_FAINT : MATCH_WEAK))
            VEC_PUSH(arena, &parts, part);
    }
    return parts;
}

static const char *list_parts(Arena *arena, const Parts *parts)
{
    Out *list = out_to_memory(arena);
    for (size_t at = 0; at < MIN_OF(parts->len, (size_t)MOST_LISTED); at++) {
        Part part = parts->items[at];
        Bytes name = bytes_of(part.file.name);
        out_printf(list, "\n  %zu  %.*s (%s, %s)", at + 1,
                   BYTES_ARG(name.len > LONGEST_LISTED_NAME
                                 ? bytes_take(bytes_basename(name), LONGEST_LISTED_NAME)
                                 : name),
                   part.title, units_format(UNIT_BYTES, (double)part.file.size).text);
    }
    if (parts->len > MOST_LISTED)
        out_printf(list, "\n  and %zu more", parts->len - MOST_LISTED);
    return out_cstring(list);
}

/* How many files have this path, or else end in it. */
static size_t find_named(const Archive *archive, Bytes wanted, size_t *index)
{
    size_t count = 0;
    for (size_t at = 0; at < archive_file_count(archive); at++) {
        Bytes name = bytes_of(archive_file(archive, at).name);
        if (name.len < wanted.len || !bytes_equal(bytes_skip(name, name.len - wanted.len), wanted))
            continue;
        if (name.len == wanted.len) {
            *index = at;
            return 1;
        }
        if (name.ptr[name.len - wanted.len - 1] == '/' && count++ == 0)
            *index = at;
    }
    return count;
}

static bool choose_named(Arena *arena, Archive *archive, const char *wanted, size_t *index,
                         Error *err)
{
    size_t count = find_named(archive, bytes_of(wanted), index);
    if (count == 1)
        return true;
    Error ignored;
    Parts parts = find_parts(arena, archive, false, &ignored);
    int64_t number;
    if (bytes_to_int(bytes_of(wanted), &number) && number >= 1 && (uint64_t)number <= parts.len) {
        *index = parts.items[number - 1].index;
        return true;
    }
    return error_set(err, ERROR_NOT_FOUND, "the %s has %s named %s\nIts recordings are:%s",
                     archive_kind(archive), count ? "several files" : "no file", wanted,
                     parts.len ? list_parts(arena, &parts) : " none");
}

static bool explain_none(const Archive *archive, Error *err)
{
    size_t index;
    if (find_named(archive, BYTES("form.template"), &index))
        return error_set(err, ERROR_UNSUPPORTED, "%s", REFUSAL_INSTRUMENTS);
    const char *flaw = archive_flaw(archive);
    error_set(err, ERROR_UNSUPPORTED, "the %s holds no recording%s%s", archive_kind(archive),
              flaw ? "; " : "", flaw ? flaw : "");
    if (strcmp(archive_kind(archive), ARCHIVE_BUG_REPORT) == 0)
        return error_hint(err, "Of its main text, Sonde reads the VM traces, gfxinfo and meminfo.");
    for (size_t at = 0; at < archive_file_count(archive); at++)
        if (bytes_starts_with(bytes_of(archive_file(archive, at).name), "bugreport-"))
            return error_hint(err, "A bug report has a trace only if one was being recorded, and "
                                   "thread dumps only after an ANR.");
    return error_hint(err, "If it holds symbols, pass it with --symdir.");
}

static Part largest_of_surest(const Parts *parts)
{
    Part best = parts->items[0];
    for (size_t at = 1; at < parts->len; at++) {
        Part part = parts->items[at];
        if (part.rank > best.rank || (part.rank == best.rank && part.file.size > best.file.size))
            best = part;
    }
    return best;
}

static bool read_manifest(Arena *arena, Archive *archive, const Parts *parts, Bytes *manifest,
                          Error *err)
{
    if (parts->manifest_count > 1)
        return error_set(err, ERROR_CORRUPT, "the %s holds several manifests",
                         archive_kind(archive));
    if (archive_file(archive, parts->manifest).size > LARGEST_MANIFEST)
        return error_set(err, ERROR_LIMIT, "the manifest is larger than the limit of 1 MiB");
    Out *text = out_to_memory(arena);
    if (!archive_extract(archive, parts->manifest, LARGEST_MANIFEST, text, err))
        return false;
    *manifest = utf8_from_saved_text(arena, out_contents(text));
    return true;
}

bool parts_choose(Arena *arena, Archive *archive, const PartRequest *request, size_t *index,
                  const char **notice, Bytes *manifest, Error *err)
{
    *notice = NULL;
    *index = 0;
    if (request->name)
        return choose_named(arena, archive, request->name, index, err);
    if (archive_file_count(archive) == 1)
        return true;
    Error unreadable = {0};
    Parts parts = find_parts(arena, archive, false, &unreadable);
    if (parts.len == 0 && request->several == SEVERAL_STORED)
        parts = find_parts(arena, archive, true, &unreadable);
    if (parts.len == 0) {
        *err = unreadable;
        return !unreadable.kind && explain_none(archive, err);
    }
    Part best = largest_of_surest(&parts);
    *index = best.index;
    if (parts.manifest_count && !read_manifest(arena, archive, &parts, manifest, err))
        return false;
    if (parts.len == 1)
        return true;
    const char *how = arena_printf(arena, "Name one by its number or its name, as in '%s#1':%s",
                                   request->owner, list_parts(arena, &parts));
    if (request->several == SEVERAL_REFUSED && !parts.manifest_count)
        return error_set(err, ERROR_UNSUPPORTED, "the %s holds %zu recordings\n%s",
                         archive_kind(archive), parts.len, how);
    *notice = arena_printf(
        arena, "the %s holds %zu recordings; %s %s\n%s", archive_kind(archive), parts.len,
        parts.manifest_count ? "SQL reads them all, and everything else reads" : "this is",
        best.file.name, how);
    return true;
}

bool parts_list(Arena *arena, Archive *archive, const PartRequest *request, ListedParts *listed,
                Error *err)
{
    Error ignored;
    Parts parts = find_parts(arena, archive, false, &ignored);
    size_t chosen = parts.len ? largest_of_surest(&parts).index : 0;
    if (request->name && !choose_named(arena, archive, request->name, &chosen, err))
        return false;
    for (const Part *part = parts.items; listed->len < parts.len; part++)
        VEC_PUSH(arena, listed,
                 (ListedPart){.name = part->file.name,
                              .title = part->title,
                              .size = part->file.size,
                              .is_chosen = part->index == chosen});
    return true;
}
