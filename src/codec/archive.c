#include "codec/archive.h"

#include "base/file.h"
#include "codec/tar.h"
#include "codec/zip.h"

typedef struct {
    ArchiveFile file;
    size_t entry; /* In the zip or the tar. */
} Member;

struct Archive {
    Zip *zip; /* NULL for a tar. */
    Tar tar;
    const char *flaw;
    VEC(Member) members;
};

bool archive_detect(Bytes head)
{
    return zip_detect(head) || tar_detect(head);
}

static void add_member(Arena *arena, Archive *archive, Bytes name, uint64_t size, size_t entry)
{
    bytes_eat(&name, "./");
    if (bytes_ends_with(name, "/") || bytes_starts_with(name, "__MACOSX/") ||
        bytes_starts_with(bytes_basename(name), "._"))
        return;
    Member member = {.file = {arena_cstring(arena, name), size}, .entry = entry};
    VEC_PUSH(arena, &archive->members, member);
}

Archive *archive_open(Arena *arena, const Input *input, Error *err)
{
    Bytes contents;
    if (!input_map(arena, input, &contents, err))
        return NULL;
    Archive *archive = ARENA_NEW(arena, Archive);
    if (!zip_detect(contents)) {
        archive->tar = tar_read(arena, contents);
        archive->flaw = archive->tar.is_whole ? NULL : "the tar is damaged or cut short";
        for (size_t at = 0; at < archive->tar.files.len; at++) {
            TarFile file = archive->tar.files.items[at];
            add_member(arena, archive, file.name, file.contents.len, at);
        }
        return archive;
    }
    if (!(archive->zip = zip_from_bytes(arena, contents, err)))
        return NULL;
    if (zip_is_joined(contents))
        archive->flaw = "several zips were joined, and only one was read";
    for (size_t at = 0; at < zip_entry_count(archive->zip); at++) {
        ZipEntry entry = zip_entry(archive->zip, at);
        add_member(arena, archive, bytes_of(entry.name), entry.size, at);
    }
    return archive;
}

const char *archive_kind(const Archive *archive)
{
    return archive->zip ? "zip" : "tar";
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
    size_t entry = archive->members.items[index].entry;
    if (archive->zip)
        return zip_extract(archive->zip, entry, most, out, err);
    Bytes contents = bytes_take(archive->tar.files.items[entry].contents, most);
    for (Bytes rest = contents; rest.len; rest = bytes_skip(rest, STEP))
        out_bytes(out, bytes_take(rest, STEP));
    file_forget_pages(contents);
    return true;
}
