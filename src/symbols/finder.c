#include "symbols/finder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "model/notes.h"
#include "symbols/search.h"

Origin origin_of(const Model *model, const SymbolOptions *options)
{
    Origin origin = {.machine = machine_from_name(notes_text(model, METADATA_MACHINE))};
    origin.is_this_machine = os_is_kernel_release(notes_text(model, METADATA_RELEASE));
    OsStatus status;
    if (options->recording && os_status(options->recording, &status) && status.kind == OS_KIND_FILE)
        origin.written = status.modified_ns / NS_PER_SECOND;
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

void finder_add_bundle(Finder *finder)
{
    const SymbolOptions *options = finder->options;
    if (options->bundle.len > 0)
        file_index_add_archive(&finder->index, options->recording ? options->recording : "-",
                               options->bundle);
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

FoundLibrary finder_find(Finder *finder, Arena *arena, const LibraryQuery *query)
{
    Search search = search_begin(finder, arena, query);
    search_user_files(&search);
    search_this_machine(&search);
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
        if (binary_has_code(library->files.items[i].binary))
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
