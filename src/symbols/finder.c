#include "symbols/finder.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/file.h"
#include "model/notes.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum { APK_ALIGNMENT = 4096 };

typedef struct {
    Finder *finder;
    Arena *arena;
    Bytes build_id; /* The recorded one, or else that of the first file accepted. */
    Bytes name;     /* Of the library's file. */
    Machine machine;
    bool is_64_bit;
    const char *path;  /* Of that file, or of the APK that holds it. */
    const char *entry; /* Its name inside the APK, or NULL. */
    uint64_t offset;
    FoundLibrary found;
    SymbolFile refused; /* One of that name, from the user, with another id. */
} Search;

Origin origin_of(const Model *model, const SymbolOptions *options)
{
    Origin origin = {.machine = machine_from_name(notes_text(model, METADATA_MACHINE))};
    struct utsname system;
    origin.is_this_machine =
        uname(&system) == 0 && bytes_is(notes_text(model, METADATA_RELEASE), system.release);
    struct stat status;
    if (options->recording && stat(options->recording, &status) == 0 && S_ISREG(status.st_mode))
        origin.written = status.st_mtime;
    return origin;
}

Finder *finder_new(Arena *arena, const SymbolOptions *options, Origin origin, Monitor *monitor,
                   Error *err)
{
    Finder *finder = ARENA_NEW(arena, Finder);
    *finder = (Finder){options, origin, {.arena = arena, .monitor = monitor}};
    for (size_t i = 0; i < options->symdirs.len; i++) {
        if (!file_index_add(&finder->index, options->symdirs.items[i], err)) {
            error_wrap(err, "--symdir");
            return NULL;
        }
    }
    if (options->symfs && !file_is_folder(options->symfs)) {
        error_set(err, ERROR_NOT_FOUND, "--symfs: %s is not a folder", options->symfs);
        error_hint(err, "For a file or an archive, use --symdir.");
        return NULL;
    }
    if (options->symfs)
        file_index_add_listed(&finder->index, options->symfs);
    const char *kept = options->keep_in ? file_join(arena, options->keep_in, KEPT_LIBRARIES) : NULL;
    return !kept || !file_is_folder(kept) || file_index_add(&finder->index, kept, err) ? finder
                                                                                       : NULL;
}

/* A library's name without what Unity, Gradle and objcopy add for its symbol file. */
static Bytes stem_of(Bytes path)
{
    static const char *const endings[] = {".debug", ".dbg", ".sym", ".so", ".dbg", ".sym"};
    Bytes name = bytes_basename(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_ends_with(name, endings[i]))
            name.len -= strlen(endings[i]);
    return name;
}

static bool has_code(const Binary *binary)
{
    return binary->segments.len > 0 && binary->segments.items[0].has_contents;
}

static bool fits_machine(const Search *search, Machine machine)
{
    if (search->machine != MACHINE_UNKNOWN)
        return machine == search->machine;
    return !search->is_64_bit || (machine != MACHINE_ARM && machine != MACHINE_X86);
}

static bool has_symbol_table(const Search *search)
{
    for (size_t i = 0; i < search->found.files.len; i++)
        if (search->found.files.items[i].binary->has_symbol_table)
            return true;
    return false;
}

static bool wants_debug_file(const Search *search)
{
    return !has_symbol_table(search) ||
           (search->finder->options->lines && !found_lines(&search->found));
}

static bool wants_more(const Search *search)
{
    return wants_debug_file(search) || !has_code(found_layout(&search->found));
}

static void accept(Search *search, SymbolFile file)
{
    if (!file.binary)
        return;
    if (search->build_id.len == 0)
        search->build_id = file.binary->build_id;
    VEC_PUSH(search->arena, &search->found.files, file);
}

static void accept_indexed(Search *search, const IndexedFile *file)
{
    accept(search, file_index_open(&search->finder->index, search->arena, file));
    search->found.is_from_user = search->found.files.len > 0;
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

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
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
    if (!is_regular_file(path) || !file_map(search->arena, path, &contents, &unreadable))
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

/* Accepts the file if it has the wanted id. Returns it if it has another, or none. */
static SymbolFile try_path(Search *search, const char *path)
{
    SymbolFile file = open_path(search, path);
    if (!file.binary || !build_id_matches(file.binary->build_id, search->build_id))
        return file;
    accept(search, file);
    return (SymbolFile){0};
}

static void warn_of_name_match(const Search *search, const char *file)
{
    monitor_warn(search->finder->index.monitor,
                 "%.*s was matched to %s by name alone, for want of a build id; if that is "
                 "another build, the names are wrong",
                 BYTES_ARG(search->name), file);
}

static void search_index_by_id(Search *search)
{
    const FileIndex *index = &search->finder->index;
    for (size_t i = 0; i < index->files.len && wants_more(search); i++)
        if (build_id_matches(index->files.items[i].build_id, search->build_id))
            accept_indexed(search, &index->files.items[i]);
}

static void search_index_by_name(Search *search)
{
    const FileIndex *index = &search->finder->index;
    VEC(const IndexedFile *) fitting = {0};
    for (size_t i = 0; i < index->files.len; i++) {
        const IndexedFile *file = &index->files.items[i];
        if (!bytes_equal(stem_of(bytes_of(file->name)), stem_of(search->name)) ||
            !fits_machine(search, file->machine))
            continue;
        if (search->build_id.len > 0 && file->build_id.len > 0) {
            Binary *header = ARENA_NEW(search->arena, Binary);
            header->build_id = file->build_id;
            search->refused = (SymbolFile){header, file->name};
        } else if (fitting.len > 0 && (fitting.items[0]->machine != file->machine ||
                                       !bytes_equal(fitting.items[0]->build_id, file->build_id))) {
            monitor_warn(index->monitor,
                         "%.*s has no build id to choose between %s and %s; give --symdir only "
                         "the right one",
                         BYTES_ARG(search->name), fitting.items[0]->name, file->name);
            return;
        } else {
            VEC_PUSH(search->arena, &fitting, file);
        }
    }
    for (size_t i = 0; i < fitting.len && wants_more(search); i++)
        accept_indexed(search, fitting.items[i]);
    if (search->found.files.len > 0)
        warn_of_name_match(search, fitting.items[0]->name);
}

static void search_user_path(Search *search, const char *path)
{
    size_t known = search->found.files.len;
    SymbolFile other = try_path(search, path);
    if (other.binary && known == 0 && fits_machine(search, other.binary->machine)) {
        if (search->build_id.len > 0 && other.binary->build_id.len > 0) {
            search->refused = other;
        } else {
            search->found.is_matched_by_id = false;
            accept(search, other);
            warn_of_name_match(search, other.name);
        }
    }
    search->found.is_from_user |= search->found.files.len > known;
}

static void search_symfs(Search *search, const char *symfs)
{
    Bytes own_name = bytes_basename(bytes_of(search->path));
    search_user_path(search, arena_printf(search->arena, "%s/%s", symfs, search->path));
    if (search->found.files.len == 0)
        search_user_path(search,
                         arena_printf(search->arena, "%s/%.*s", symfs, BYTES_ARG(own_name)));
}

/* The recording names only the APK, so the offset must say which library it was. */
static void search_apks(Search *search)
{
    const FileIndex *index = &search->finder->index;
    Bytes apk = {0};
    for (size_t i = 0; i < index->files.len; i++) {
        Bytes name = bytes_of(index->files.items[i].name);
        name = bytes_take(name, bytes_find(name, BYTES("!/")));
        if (!bytes_ends_with(name, ".apk") || bytes_equal(name, apk))
            continue;
        bool has_same_name = bytes_equal(bytes_basename(name), search->name);
        if (apk.len > 0 && !has_same_name && !bytes_equal(bytes_basename(apk), search->name))
            return;
        apk = apk.len == 0 || has_same_name ? name : apk;
    }
    if (apk.len > 0)
        search_user_path(search, arena_cstring(search->arena, apk));
}

static void search_own_vdso(Search *search)
{
    const Binary *binary = binary_own_vdso(search->arena);
    if (binary &&
        (search->build_id.len > 0 ? build_id_matches(binary->build_id, search->build_id)
                                  : search->finder->origin.is_this_machine && search->is_64_bit))
        accept(search, (SymbolFile){binary, "[vdso]"});
}

static void search_recorded_path(Search *search)
{
    const Origin *origin = &search->finder->origin;
    Monitor *monitor = search->finder->index.monitor;
    struct stat status;
    if (search->path[0] != '/' || (search->build_id.len == 0 && !origin->is_this_machine) ||
        stat(search->path, &status) != 0)
        return;
    SymbolFile other = try_path(search, search->path);
    if (!other.binary || search->found.files.len > 0)
        return;
    if (search->build_id.len == 0 && (origin->written == 0 || status.st_ctime <= origin->written))
        accept(search, other);
    else if (origin->is_this_machine)
        search->refused = search->refused.binary ? search->refused : other;
    if (search->found.files.len == 0 && search->build_id.len == 0)
        monitor_warn(monitor, "%s has changed since it was recorded, so it was not used",
                     search->path);
}

/* Where distributions put debug files, and where perf keeps old builds. */
static void search_debug_folders(Search *search)
{
    Arena *arena = search->arena;
    Bytes id = search->found.files.len ? found_layout(&search->found)->build_id : search->build_id;
    if (id.len <= 2 || bytes_find_byte(id, '/') != BYTES_NOT_FOUND)
        return;
    const char *by_id = arena_printf(arena, ".build-id/%.2s/%.*s", (const char *)id.ptr,
                                     BYTES_ARG(bytes_skip(id, 2)));
    const char *home = getenv("HOME"), *symfs = search->finder->options->symfs;
    if (home && search->found.files.len == 0)
        try_path(search, arena_printf(arena, "%s/.debug/%s/elf", home, by_id));
    const char *paths[] = {
        arena_printf(arena, "%s" SYSTEM_DEBUG_FOLDER "/%s.debug", symfs ? symfs : "", by_id),
        arena_printf(arena, SYSTEM_DEBUG_FOLDER "/%s.debug", by_id),
        arena_printf(arena, SYSTEM_DEBUG_FOLDER "/%s", search->path),
    };
    for (size_t i = 0; i < COUNT_OF(paths) && wants_debug_file(search); i++)
        try_path(search, paths[i]);
}

/* The debug file that a library names, or a dSYM beside it. */
static void search_beside(Search *search, SymbolFile library)
{
    static const char *const patterns[] = {"%.*s%.*s", "%.*s.debug/%.*s",
                                           SYSTEM_DEBUG_FOLDER "/%.*s%.*s"};
    Bytes path = bytes_of(library.path), link = library.binary->debug_link;
    Bytes folder = bytes_take(path, path.len - bytes_basename(path).len);
    if (library.binary->format == BINARY_MACHO && wants_debug_file(search))
        try_path(search, arena_printf(search->arena, "%s.dSYM/Contents/Resources/DWARF/%.*s",
                                      library.path, BYTES_ARG(search->name)));
    for (size_t i = 0; i < COUNT_OF(patterns) && link.len > 0 && wants_debug_file(search); i++) {
        SymbolFile file = try_path(
            search, arena_printf(search->arena, patterns[i], BYTES_ARG(folder), BYTES_ARG(link)));
        if (file.binary && library.binary->build_id.len == 0 &&
            crc32_z(0, file.binary->data.ptr, file.binary->data.len) ==
                library.binary->debug_checksum)
            accept(search, file);
    }
}

/* Android keeps libraries in a folder named for their ABI: lib/arm64 or lib/arm64-v8a. */
static Machine machine_of_path(Bytes path)
{
    size_t at = bytes_find(path, BYTES("/lib/"));
    return at == BYTES_NOT_FOUND ? MACHINE_UNKNOWN
                                 : machine_from_name(bytes_skip(path, at + strlen("/lib/")));
}

static Search search_begin(Finder *finder, Arena *arena, const LibraryQuery *query)
{
    Search search = {.finder = finder, .arena = arena, .offset = query->offset};
    if (build_id_significant(query->build_id).len > 0)
        search.build_id = query->build_id;
    search.found.is_matched_by_id = search.build_id.len > 0;
    search.machine = machine_of_path(query->path);
    search.is_64_bit = query->is_64_bit;

    /* "base.apk!/lib/arm64-v8a/libgame.so" from simpleperf, "base.apk!libgame.so" from Perfetto. */
    size_t mark = bytes_find(query->path, BYTES(".apk!"));
    Bytes file = query->path;
    if (mark != BYTES_NOT_FOUND) {
        search.path = arena_cstring(arena, bytes_take(file, mark + strlen(".apk")));
        file = bytes_skip(file, mark + strlen(".apk!"));
        search.entry = bytes_eat(&file, "/") ? arena_cstring(arena, file) : NULL;
    } else {
        search.path = arena_cstring(arena, file);
    }
    search.name = bytes_basename(file);
    return search;
}

static void search_user_files(Search *search)
{
    search_index_by_id(search);
    if (search->finder->options->symfs && wants_more(search))
        search_symfs(search, search->finder->options->symfs);
    bool is_apk = bytes_ends_with(search->name, ".apk");
    if (is_apk && search->found.files.len == 0)
        search_apks(search);
    if (search->found.files.len > 0 && !search->found.is_matched_by_id)
        search_index_by_id(search); /* The debug file of what was just found. */
}

FoundLibrary finder_find(Finder *finder, Arena *arena, const LibraryQuery *query)
{
    Search search = search_begin(finder, arena, query);
    search_user_files(&search);
    bool had_id = search.build_id.len > 0;
    if (bytes_is(search.name, "[vdso]"))
        search_own_vdso(&search);
    else if (wants_more(&search))
        search_recorded_path(&search);
    if (!had_id)
        search_index_by_id(&search);
    search_debug_folders(&search);
    if (search.found.files.len > 0 && search.found.files.items[0].path)
        search_beside(&search, search.found.files.items[0]);
    if (search.found.files.len == 0) {
        search.found.is_matched_by_id = false;
        search_index_by_name(&search);
    }
    if (search.found.files.len == 0 && search.refused.binary && search.build_id.len > 0)
        monitor_warn(finder->index.monitor,
                     "%s was not used: it is another build of %.*s (build id %.*s, but the "
                     "recording has %.*s)",
                     search.refused.name, BYTES_ARG(search.name),
                     BYTES_ARG(search.refused.binary->build_id), BYTES_ARG(search.build_id));
    return search.found;
}

SymbolTable found_symbols(Arena *arena, const FoundLibrary *library)
{
    SymbolTable table = {0};
    for (size_t i = 0; i < library->files.len; i++)
        binary_read_symbols(arena, library->files.items[i].binary, &table);
    symbol_table_finish(&table);
    return table;
}

const Binary *found_layout(const FoundLibrary *library)
{
    for (size_t i = 0; i < library->files.len; i++)
        if (has_code(library->files.items[i].binary))
            return library->files.items[i].binary;
    return library->files.len ? library->files.items[0].binary : NULL;
}

const SymbolFile *found_lines(const FoundLibrary *library)
{
    for (size_t i = 0; i < library->files.len; i++)
        if (library->files.items[i].binary->has_lines && library->files.items[i].path)
            return &library->files.items[i];
    return NULL;
}
