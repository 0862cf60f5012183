#include "symbols/source_files.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"
#include "codec/utf8.h"

enum { SOURCE_MAX_SIZE = 64 << 20 };

typedef struct {
    const char *given, *resolved;
    bool is_listed;
    StringList paths;
} Folder;

struct SourceFiles {
    Arena *arena;
    VEC(Folder) folders;
    bool may_have_moved;
};

static bool is_separator(uint8_t byte)
{
    return byte == '/' || byte == '\\';
}

Bytes source_file_name(Bytes path)
{
    size_t start = path.len;
    while (start > 0 && !is_separator(path.ptr[start - 1]))
        start--;
    return bytes_skip(path, start);
}

static bool has_source_ending(Bytes path)
{
    static const char *const endings[] = {"c",   "cc",   "cpp",   "cxx",  "c++", "h",  "hh", "hpp",
                                          "hxx", "inl",  "inc",   "ipp",  "tcc", "cs", "m",  "mm",
                                          "s",   "asm",  "rs",    "go",   "zig", "d",  "cu", "f90",
                                          "kt",  "java", "swift", "dart", "ispc"};
    Bytes ending = bytes_skip(bytes_skip(path, bytes_find_last_byte(path, '.')), 1);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_is_ignoring_case(ending, endings[i]))
            return true;
    return false;
}

SourceFiles *source_files_new(Arena *arena, StringList folders, Error *err)
{
    SourceFiles *files = ARENA_NEW(arena, SourceFiles);
    *files = (SourceFiles){.arena = arena, .may_have_moved = folders.len > 0};
    for (size_t i = 0; i < MAX_OF(folders.len, 1); i++) {
        Folder folder = {.given = folders.len ? folders.items[i] : "."};
        folder.resolved = file_is_folder(folder.given) ? os_resolve(arena, folder.given) : NULL;
        if (folder.resolved) {
            VEC_PUSH(arena, &files->folders, folder);
        } else if (folders.len > 0) {
            error_set(err, ERROR_NOT_FOUND, "--source: %s is not a folder", folder.given);
            return NULL;
        }
    }
    return files;
}

static bool may_read(const SourceFiles *files, const char *path)
{
    const char *resolved = os_resolve(files->arena, path);
    if (!resolved || !has_source_ending(bytes_of(resolved)) || !file_is_regular(resolved))
        return false;
    for (size_t i = 0; i < files->folders.len; i++) {
        const char *folder = files->folders.items[i].resolved;
        Bytes rest = bytes_of(resolved);
        if (bytes_eat(&rest, folder) &&
            (bytes_starts_with(rest, OS_SEPARATOR) || os_root_length(folder) == strlen(folder)))
            return true;
    }
    return false;
}

/* How many names, of the file and then of its folders, two paths have in common. */
static size_t count_common_names(Bytes a, Bytes b)
{
    for (size_t count = 0;; count++) {
        Bytes name = source_file_name(a);
        if (name.len == 0 || !bytes_equal(name, source_file_name(b)))
            return count;
        a.len -= MIN_OF(a.len, name.len + 1);
        b.len -= MIN_OF(b.len, name.len + 1);
    }
}

static const char *find_moved(SourceFiles *files, Bytes recorded, Error *err)
{
    const char *best = NULL, *rival = NULL;
    size_t most = 1;
    for (size_t at = 0; at < files->folders.len; at++) {
        Folder *folder = &files->folders.items[at];
        if (!folder->is_listed && !file_list_tree(files->arena, folder->given, &folder->paths, err))
            return NULL;
        folder->is_listed = true;
        for (size_t i = 0; i < folder->paths.len; i++) {
            const char *path = folder->paths.items[i];
            size_t common = count_common_names(bytes_of(path), recorded);
            if (common < most || !may_read(files, path) || (best && file_is_same(best, path)))
                continue;
            rival = common == most ? best : NULL;
            best = path;
            most = common;
        }
    }
    if (rival)
        error_set(err, ERROR_NOT_FOUND, "it may be %s or %s; give --source the right one's folder",
                  rival, best);
    else if (!best)
        error_set(err, ERROR_NOT_FOUND, "it is in no --source folder");
    return rival ? NULL : best;
}

static const char *find(SourceFiles *files, Bytes recorded, Error *err)
{
    if (!has_source_ending(recorded)) {
        error_set(err, ERROR_UNSUPPORTED, "its name is not that of a source file");
        return NULL;
    }
    const char *path = arena_cstring(files->arena, recorded);
    if (!os_is_remote(path) && may_read(files, path))
        return path;
    if (files->may_have_moved)
        return find_moved(files, recorded, err);
    error_set(err, ERROR_NOT_FOUND, "it is not below the current folder; give --source its folder");
    return NULL;
}

const SourceFile *source_files_read(SourceFiles *files, Bytes recorded, Error *err)
{
    Arena *arena = files->arena;
    const char *path = find(files, recorded, err);
    Bytes text;
    if (!path || !file_read(arena, path, SOURCE_MAX_SIZE, &text, err))
        return NULL;
    SourceFile *file = ARENA_NEW(arena, SourceFile);
    OsStatus status;
    os_status(path, &status);
    *file = (SourceFile){.path = path, .modified = status.modified_ns / NS_PER_SECOND};
    for (text = utf8_from_saved_text(arena, text); text.len > 0;) {
        Bytes line = bytes_cut(&text, '\n');
        VEC_PUSH(arena, &file->lines, bytes_take(line, line.len - bytes_ends_with(line, "\r")));
    }
    return file;
}
