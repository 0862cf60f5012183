#include "symbols/file_index.h"

#include "base/file.h"
#include "base/path.h"
#include "codec/input.h"

enum {
    MAGIC_SIZE = 8,
    /* Linkers put the build id right after the headers, so a large entry need not be unpacked. */
    HEADERS_SIZE = 64 * 1024,
    LIST_MAX_SIZE = 64 << 20,
    TEXT_MAX_SIZE = 512 << 20,
};

#define ENTRY_MAX_SIZE (UINT64_C(16) << 30)
#define BUILD_ID_LIST "build_id_list"

/* It needs a name, since llvm-symbolizer may have to read it. */
static const char *unpack_entry(Arena *arena, Zip *zip, size_t entry, Bytes *contents, Error *err)
{
    int fd;
    const char *path = file_temporary_named(arena, &fd, err);
    if (!path)
        return NULL;
    Out *out = out_to_fd(arena, fd, path);
    bool ok = zip_extract(zip, entry, ENTRY_MAX_SIZE, out, err) && out_finish(out, err) &&
              file_map(arena, path, contents, err);
    return ok ? path : NULL;
}

/* Returns whether any slice has a build id. */
static bool add_slices(FileIndex *index, Arena *scratch, IndexedFile file, Bytes contents)
{
    bool has_id = false;
    for (file.slice = 0; binary_slice(contents, file.slice).len > 0; file.slice++) {
        const Binary *binary = binary_parse(scratch, binary_slice(contents, file.slice));
        if (!binary)
            continue;
        file.build_id = arena_copy(index->arena, binary->build_id);
        file.machine = binary->machine;
        has_id |= file.build_id.len > 0;
        VEC_PUSH(index->arena, &index->files, file);
    }
    return has_id;
}

/* NULL unless IL2CPP writes a file of that name. */
static IndexedFiles *list_for_text(FileIndex *index, const char *path)
{
    Bytes name = path_last_name(path);
    if (bytes_is_ignoring_case(name, "MethodMap.tsv"))
        return &index->method_maps;
    if (bytes_is_ignoring_case(name, "LineNumberMappings.json"))
        return &index->line_maps;
    return bytes_ends_with(name, ".cpp") ? &index->cpp_files : NULL;
}

static bool add_archive(FileIndex *index, const char *name, Bytes archive, int nesting, Error *err);

static bool add_entry(FileIndex *index, Arena *scratch, IndexedFile file, int nesting, Error *err)
{
    ZipEntry entry = zip_entry(file.zip, file.entry);
    IndexedFiles *texts = list_for_text(index, entry.name);
    Out *head = out_to_memory(scratch);
    if (!zip_extract(file.zip, file.entry, MAGIC_SIZE, head, err))
        return false;
    bool is_archive = zip_detect(out_contents(head)) && nesting < FILE_INDEX_MAX_NESTING;
    if (!is_archive && !texts && !binary_detect(out_contents(head)))
        return true;
    file.name = arena_printf(index->arena, "%s!/%s", file.name, entry.name);
    if (texts) {
        VEC_PUSH(index->arena, texts, file);
        return true;
    }

    Bytes contents;
    if (is_archive)
        return unpack_entry(index->arena, file.zip, file.entry, &contents, err) &&
               add_archive(index, file.name, contents, nesting + 1, err);

    head->len = 0;
    if (!zip_extract(file.zip, file.entry, HEADERS_SIZE, head, err))
        return false;
    size_t known = index->files.len;
    bool has_one_slice = binary_slice(out_contents(head), 0).ptr == head->data;
    if (has_one_slice && add_slices(index, scratch, file, out_contents(head)))
        return true;
    index->files.len = known;
    if (!unpack_entry(scratch, file.zip, file.entry, &contents, err))
        return false;
    add_slices(index, scratch, file, contents);
    return true;
}

static bool add_archive(FileIndex *index, const char *name, Bytes archive, int nesting, Error *err)
{
    Zip *zip = zip_from_bytes(index->arena, archive, err);
    if (!zip)
        return error_wrap(err, "%s", name);
    bool warned = false;
    for (size_t i = 0; i < zip_entry_count(zip); i++) {
        Arena *scratch = arena_new(index->arena);
        Error damage;
        if (!add_entry(index, scratch, (IndexedFile){name, zip, i}, nesting, &damage) && !warned) {
            monitor_warn(index->monitor, "%s: %s", name, damage.message);
            warned = true;
        }
        arena_free(scratch);
    }
    return true;
}

void file_index_add_archive(FileIndex *index, const char *name, Bytes archive)
{
    Error err;
    if (!add_archive(index, name, archive, 1, &err))
        monitor_warn(index->monitor, "%s", err.message);
}

static bool add_file(FileIndex *index, const char *path, Error *err)
{
    Bytes name = path_last_name(path);
    if (bytes_starts_with(name, "perf-") && bytes_ends_with(name, ".map")) {
        VEC_PUSH(index->arena, &index->perf_maps, path);
        return true;
    }
    IndexedFiles *texts = list_for_text(index, path);
    if (texts && file_exists(path)) {
        VEC_PUSH(index->arena, texts, (IndexedFile){path});
        return true;
    }
    Arena *scratch = arena_new(index->arena);
    Bytes contents;
    bool ok = file_map(scratch, path, &contents, err);
    if (ok && binary_detect(contents))
        add_slices(index, scratch, (IndexedFile){path}, contents);
    else if (ok && zip_detect(contents))
        ok = file_map(index->arena, path, &contents, err) &&
             add_archive(index, path, contents, 1, err);
    arena_free(scratch);
    return ok;
}

static void add_file_or_warn(FileIndex *index, const char *path)
{
    Error err;
    if (!add_file(index, path, &err))
        monitor_warn(index->monitor, "skipped while looking for symbols: %s", err.message);
}

static void note_kallsyms(FileIndex *index, const char *folder)
{
    const char *path = file_join(index->arena, folder, "kallsyms");
    if (file_exists(path) && file_exists(file_join(index->arena, folder, BUILD_ID_LIST)))
        index->kallsyms = path;
}

void file_index_add_listed(FileIndex *index, const char *folder)
{
    Bytes list;
    Error absent;
    if (!input_read_text(index->arena, file_join(index->arena, folder, BUILD_ID_LIST),
                         LIST_MAX_SIZE, &list, &absent))
        return;
    note_kallsyms(index, folder);
    while (list.len > 0) {
        Bytes line = bytes_cut(&list, '\n');
        bytes_cut(&line, '='); /* The file's own id is believed, not the list's. */
        const char *path =
            file_join(index->arena, folder, arena_cstring(index->arena, bytes_trim(line)));
        if (file_exists(path) && !file_is_folder(path))
            add_file_or_warn(index, path);
    }
}

static bool add_folder(FileIndex *index, const char *folder, Error *err)
{
    StringList paths = {0};
    if (!file_list_tree(index->arena, folder, &paths, err))
        return false;
    note_kallsyms(index, folder);
    for (size_t i = 0; i < paths.len; i++) {
        monitor_progress(index->monitor, "Looking for symbols", i, paths.len);
        if (!monitor_continue(index->monitor, err))
            return false;
        add_file_or_warn(index, paths.items[i]);
    }
    monitor_progress_end(index->monitor);
    return true;
}

static bool is_packed(Bytes name)
{
    static const char *const endings[] = {".tar", ".tgz", ".gz",  ".xz", ".zst",
                                          ".bz2", ".7z",  ".deb", ".rpm"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_ends_with(name, endings[i]))
            return true;
    return false;
}

static size_t count_useful(const FileIndex *index)
{
    return index->files.len + index->perf_maps.len + index->method_maps.len + index->line_maps.len +
           index->cpp_files.len;
}

bool file_index_add(FileIndex *index, const char *path, Error *err)
{
    size_t known = count_useful(index);
    Bytes name = path_last_name(path);
    if (bytes_is(name, BUILD_ID_LIST) && file_exists(path))
        file_index_add_listed(
            index, arena_printf(index->arena, "%.*s.", (int)(strlen(path) - name.len), path));
    else if (!(file_is_folder(path) ? add_folder(index, path, err) : add_file(index, path, err)))
        return false;
    if (count_useful(index) == known)
        monitor_warn(index->monitor, "%s holds no ELF or Mach-O file%s", path,
                     is_packed(name) ? "\nUnpack it: of archives, only zips are searched." : "");
    return true;
}

SymbolFile file_index_open(FileIndex *index, Arena *arena, const IndexedFile *file)
{
    SymbolFile opened = {.name = file->name, .path = file->name};
    Bytes contents;
    Error err;
    if (file->zip)
        opened.path = unpack_entry(arena, file->zip, file->entry, &contents, &err);
    if (opened.path && (file->zip || file_map(arena, opened.path, &contents, &err)))
        opened.binary = binary_parse(arena, binary_slice(contents, file->slice));
    else
        monitor_warn(index->monitor, "cannot read %s: %s", file->name, err.message);
    if (opened.binary && opened.binary->is_cut_short)
        monitor_warn(index->monitor, "%s is cut short, so its names are lost\nCopy it again.",
                     file->name);
    return opened;
}

bool file_index_read_text(FileIndex *index, Arena *arena, const IndexedFile *file, Bytes *text)
{
    Arena *scratch = arena_new(arena);
    Error err;
    const char *path =
        file->zip ? unpack_entry(scratch, file->zip, file->entry, text, &err) : file->name;
    bool ok = path && input_read_text(scratch, path, TEXT_MAX_SIZE, text, &err);
    if (ok)
        *text = arena_copy(arena, *text);
    else
        monitor_warn(index->monitor, "cannot read %s: %s", file->name, err.message);
    arena_free(scratch);
    return ok;
}
