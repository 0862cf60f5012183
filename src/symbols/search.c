#include "symbols/search.h"

#include "base/file.h"
#include "base/path.h"

enum { APK_ALIGNMENT = 4096 };

static bool has_symbol_table(const Search *search)
{
    for (size_t i = 0; i < search->found.files.len; i++)
        if (search->found.files.items[i].binary->has_symbol_table)
            return true;
    return false;
}

bool search_wants_debug_file(const Search *search)
{
    return !has_symbol_table(search) ||
           (search->finder->options->lines && !found_lines(&search->found));
}

bool search_wants_more(const Search *search)
{
    return search_wants_debug_file(search) || !binary_has_code(found_layout(&search->found));
}

void search_accept(Search *search, SymbolFile file)
{
    if (!file.binary)
        return;
    if (search->build_id.len == 0)
        search->build_id = file.binary->build_id;
    VEC_PUSH(search->arena, &search->found.files, file);
}

/* A library that is mapped from an APK is stored whole, and starts at a page. */
static const Binary *library_at_offset(Search *search, Bytes apk)
{
    uint64_t start = search->offset < apk.len ? search->offset / APK_ALIGNMENT * APK_ALIGNMENT : 0;
    while (start > 0 && !binary_detect(bytes_skip(apk, start)))
        start -= APK_ALIGNMENT;
    const Binary *binary = binary_parse(search->arena, bytes_skip(apk, start));
    if (!binary || binary->segments.len == 0)
        return NULL;
    const CodeSegment *last = &VEC_LAST(&binary->segments);
    if (search->offset - start >= last->offset + last->size)
        return NULL; /* Whatever follows the library, such as dex code. */
    search->found.offset_in_apk = start;
    return binary;
}

static SymbolFile open_entry(Search *search, const char *path, Bytes apk)
{
    Error damaged;
    IndexedFile file = {arena_printf(search->arena, "%s!/%s", path, search->entry),
                        zip_from_bytes(search->arena, apk, &damaged)};
    for (; file.zip && file.entry < zip_entry_count(file.zip); file.entry++)
        if (strcmp(zip_entry(file.zip, file.entry).name, search->entry) == 0)
            return file_index_open(&search->finder->index, search->arena, &file);
    return (SymbolFile){0};
}

/* The library that the file at `path` is or holds. */
static SymbolFile open_path(Search *search, const char *path)
{
    SymbolFile file = {.name = path, .path = path};
    Bytes contents;
    Error unreadable;
    if (!file_is_regular(path) || !file_map(search->arena, path, &contents, &unreadable))
        return file;
    if (zip_detect(contents) && search->entry)
        return open_entry(search, path, contents);
    if (zip_detect(contents))
        return (SymbolFile){library_at_offset(search, contents), path};
    for (size_t i = 0; binary_slice(contents, i).len > 0; i++) {
        file.binary = binary_parse(search->arena, binary_slice(contents, i));
        if (file.binary && build_id_matches(file.binary->build_id, search->build_id))
            break;
    }
    return file;
}

SymbolFile search_try_path(Search *search, const char *path)
{
    SymbolFile file = open_path(search, path);
    if (!file.binary || !build_id_matches(file.binary->build_id, search->build_id))
        return file;
    search_accept(search, file);
    return (SymbolFile){0};
}
