#include "codec/archive.h"

#include "base/file.h"
#include "codec/bug_report.h"
#include "codec/tar.h"
#include "codec/zip.h"

#define NO_ENTRY SIZE_MAX
#define MOST_MAIN_TEXT (UINT64_C(1) << 30)

typedef struct {
    ArchiveFile file;
    size_t entry; /* In the zip; or NO_ENTRY, if it has `contents`. */
    Bytes contents;
} Member;

struct Archive {
    Zip *zip; /* NULL for the other kinds. */
    const char *kind, *flaw;
    VEC(Member) members;
};

bool archive_detect(Bytes head)
{
    return zip_detect(head) || tar_detect(head) || bug_report_detect(head);
}

static void add_member(Arena *arena, Archive *archive, Bytes name, Member member)
{
    bytes_eat(&name, "./");
    if (bytes_ends_with(name, "/") || bytes_starts_with(name, "__MACOSX/") ||
        bytes_starts_with(bytes_basename(name), "._"))
        return;
    member.file.name = arena_cstring(arena, name);
    VEC_PUSH(arena, &archive->members, member);
}

static void add_plain(Arena *arena, Archive *archive, TarFiles files)
{
    for (size_t at = 0; at < files.len; at++)
        add_member(arena, archive, files.items[at].name,
                   (Member){.file.size = files.items[at].contents.len,
                            .entry = NO_ENTRY,
                            .contents = files.items[at].contents});
}

static bool add_zipped(Arena *arena, Archive *archive, Bytes contents, Error *err)
{
    if (!(archive->zip = zip_from_bytes(arena, contents, err)))
        return false;
    if (zip_is_joined(contents))
        archive->flaw = "several zips were joined, and only one was read";
    for (size_t at = 0; at < zip_entry_count(archive->zip); at++) {
        ZipEntry entry = zip_entry(archive->zip, at);
        add_member(arena, archive, bytes_of(entry.name),
                   (Member){.file.size = entry.size, .entry = at});
    }
    return true;
}

/* Samsung's phones call it dumpstate. */
static bool is_main_text(Arena *arena, Archive *archive, size_t index)
{
    enum { SAMPLE_SIZE = 1024 };
    Bytes name = bytes_basename(bytes_of(archive_file(archive, index).name));
    if (!bytes_starts_with(name, "bugreport") && !bytes_starts_with(name, "dumpstate"))
        return false;
    Error told_if_named;
    Out *start = out_to_memory(arena);
    archive_extract(archive, index, SAMPLE_SIZE, start, &told_if_named);
    return !zip_detect(out_contents(start)) && bug_report_detect(out_contents(start));
}

/* Of several reports, nothing would say whose a section is, so they are left whole. */
static bool add_main_text(Arena *arena, Archive *archive, Error *err)
{
    size_t index = 0, count = 0;
    for (size_t at = 0; at < archive->members.len && count < 2; at++)
        if (is_main_text(arena, archive, at) && count++ == 0)
            index = at;
    if (count != 1)
        return true;
    Out *spill = input_spill_begin(arena, err);
    if (!spill)
        return false;
    Error damage;
    if (!archive_extract(archive, index, MOST_MAIN_TEXT, spill, &damage))
        archive->flaw = "the bug report's main text is damaged";
    Input input = {.name = archive_file(archive, index).name};
    Bytes text;
    if (!input_spill_finish(arena, spill, &input, err) || !input_map(arena, &input, &text, err))
        return false;
    if (input.size >= MOST_MAIN_TEXT)
        archive->flaw = "only the first 1 GiB of the bug report's main text was searched";
    add_plain(arena, archive, bug_report_sections(arena, text));
    file_forget_pages(text);
    return true;
}

Archive *archive_open(Arena *arena, const Input *input, Error *err)
{
    Bytes contents;
    if (!input_map(arena, input, &contents, err))
        return NULL;
    Archive *archive = ARENA_NEW(arena, Archive);
    if (zip_detect(contents)) {
        archive->kind = "zip";
        if (!add_zipped(arena, archive, contents, err))
            return NULL;
    } else if (tar_detect(contents)) {
        Tar tar = tar_read(arena, contents);
        archive->kind = "tar";
        archive->flaw = tar.is_whole ? NULL : "the tar is damaged or cut short";
        add_plain(arena, archive, tar.files);
    } else {
        archive->kind = ARCHIVE_BUG_REPORT;
        add_plain(arena, archive, bug_report_sections(arena, contents));
    }
    return add_main_text(arena, archive, err) ? archive : NULL;
}

const char *archive_kind(const Archive *archive)
{
    return archive->kind;
}

const char *archive_flaw(const Archive *archive)
{
    return archive->flaw;
}

size_t archive_file_count(const Archive *archive)
{
    return archive->members.len;
}

ArchiveFile archive_file(const Archive *archive, size_t index)
{
    return archive->members.items[index].file;
}

bool archive_extract(Archive *archive, size_t index, uint64_t most, Out *out, Error *err)
{
    enum { STEP = 1 << 20 };
    const Member *member = &archive->members.items[index];
    if (member->entry != NO_ENTRY)
        return zip_extract(archive->zip, member->entry, most, out, err);
    Bytes contents = bytes_take(member->contents, most);
    for (Bytes rest = contents; rest.len; rest = bytes_skip(rest, STEP))
        out_bytes(out, bytes_take(rest, STEP));
    file_forget_pages(contents);
    return true;
}
