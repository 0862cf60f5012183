/* Looks for a library and its debug files on this machine. */
#include <zlib.h>

#include "base/clock.h"
#include "base/os/file.h"
#include "base/path.h"
#include "symbols/search.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static void search_own_vdso(Search *search)
{
    const Binary *binary = binary_own_vdso(search->arena);
    if (binary &&
        (search->build_id.len > 0 ? build_id_matches(binary->build_id, search->build_id)
                                  : search->finder->origin.is_this_machine && search->is_64_bit))
        search_accept(search, (SymbolFile){binary, "[vdso]"});
}

static void search_recorded_path(Search *search)
{
    const Origin *origin = &search->finder->origin;
    Monitor *monitor = search->finder->index.monitor;
    OsStatus status;
    if (search->path[0] != '/' || os_is_remote(search->path) ||
        (search->build_id.len == 0 && !origin->is_this_machine) ||
        !os_status(search->path, &status))
        return;
    SymbolFile other = search_try_path(search, search->path);
    if (!other.binary || search->found.files.len > 0)
        return;
    if (search->build_id.len == 0 &&
        (origin->written == 0 || status.changed_ns / NS_PER_SECOND <= origin->written))
        search_accept(search, other);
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
        search_try_path(search, arena_printf(arena, "%s/.debug/%s/elf", home, by_id));
    const char *paths[] = {
        arena_printf(arena, "%s" SYSTEM_DEBUG_FOLDER "/%s.debug", symfs ? symfs : "", by_id),
        arena_printf(arena, SYSTEM_DEBUG_FOLDER "/%s.debug", by_id),
        arena_printf(arena, SYSTEM_DEBUG_FOLDER "/%s", search->path),
    };
    for (size_t i = 0; i < COUNT_OF(paths) && search_wants_debug_file(search); i++)
        search_try_path(search, paths[i]);
}

/* The debug file that a library names, or a dSYM beside it. */
static void search_beside(Search *search, SymbolFile library)
{
    static const char *const patterns[] = {"%.*s%.*s", "%.*s.debug/%.*s",
                                           SYSTEM_DEBUG_FOLDER "/%.*s%.*s"};
    Bytes path = bytes_of(library.path), link = library.binary->debug_link;
    Bytes folder = bytes_take(path, path.len - path_last_name(library.path).len);
    if (library.binary->format == BINARY_MACHO && search_wants_debug_file(search))
        search_try_path(search, arena_printf(search->arena, "%s.dSYM/Contents/Resources/DWARF/%.*s",
                                             library.path, BYTES_ARG(search->name)));
    for (size_t i = 0; i < COUNT_OF(patterns) && link.len > 0 && search_wants_debug_file(search);
         i++) {
        SymbolFile file = search_try_path(
            search, arena_printf(search->arena, patterns[i], BYTES_ARG(folder), BYTES_ARG(link)));
        if (file.binary && library.binary->build_id.len == 0 &&
            crc32_z(0, file.binary->data.ptr, file.binary->data.len) ==
                library.binary->debug_checksum)
            search_accept(search, file);
    }
}

void search_this_machine(Search *search)
{
    bool had_id = search->build_id.len > 0;
    if (bytes_is(search->name, "[vdso]"))
        search_own_vdso(search);
    else if (search_wants_more(search))
        search_recorded_path(search);
    if (!had_id)
        search_index_by_id(search);
    search_debug_folders(search);
    if (search->found.files.len > 0 && search->found.files.items[0].path)
        search_beside(search, search->found.files.items[0]);
}
