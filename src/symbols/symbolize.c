#include "symbols/symbolize.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "model/schema_profile.h"
#include "symbols/bundle.h"
#include "symbols/il2cpp_methods.h"
#include "symbols/java_names.h"
#include "symbols/native.h"
#include "symbols/unwind.h"

typedef struct {
    Model *model;
    const SymbolOptions *options;
    Monitor *monitor;
    Arena *arena;
    KeptNames *kept;
    Bytes entry_file;    /* What the library entry keeps now. */
    bool entry_is_newer; /* A newer Sonde wrote that, so it must not be replaced. */
} Symbolizer;

/* Damage only costs names. False if a newer Sonde wrote the file. */
static bool add_kept(Symbolizer *symbolizer, Bytes file)
{
    Error err;
    if (file.len == 0 || kept_names_add(symbolizer->kept, file, &err))
        return true;
    monitor_warn(symbolizer->monitor,
                 "some names kept with this recording are missing: %s\n"
                 "Give --symdir or --mapping again.",
                 err.message);
    return err.kind != ERROR_UNSUPPORTED;
}

static bool read_kept(Symbolizer *symbolizer, Error *err)
{
    Arena *arena = symbolizer->arena;
    const char *folder = symbolizer->options->keep_in;
    symbolizer->kept = kept_names_new(arena);
    if (!add_kept(symbolizer, bundle_names(arena, symbolizer->options->bundle)))
        return error_set(err, ERROR_UNSUPPORTED,
                         "this bundle was made by a newer Sonde\n"
                         "Use that one, or unzip the recording from it.");
    Error absent;
    if (folder && file_map(arena, file_join(arena, folder, KEPT_NAMES_FILE),
                           &symbolizer->entry_file, &absent))
        symbolizer->entry_is_newer = !add_kept(symbolizer, symbolizer->entry_file);
    return true;
}

static bool name_frames(Symbolizer *symbolizer, Error *err)
{
    Model *model = symbolizer->model;
    const SymbolOptions *options = symbolizer->options;
    RowId count = stack_profile_frame_row_count(model);
    NameSource *sources = ARENA_ARRAY(symbolizer->arena, NameSource, count);
    Finder *finder =
        finder_new(symbolizer->arena, options, origin_of(model, options), symbolizer->monitor, err);
    if (!finder || !native_symbolize(model, finder, sources, err))
        return false;
    kept_names_apply(symbolizer->kept, model, options->lines, sources);

    bool has_from_user = false;
    for (RowId frame = 0; frame < count; frame++) {
        has_from_user |= sources[frame] == SOURCE_USER;
        if (sources[frame] != SOURCE_RECORDING)
            added_name_append(model, &(AddedNameRow){ADDED_FRAME, frame, NO_STR,
                                                     stack_profile_frame_name(model, frame)});
    }
    il2cpp_methods_restore(model, &finder->index, symbolizer->kept);
    has_from_user |= finder->index.method_maps.len > 0 && finder->index.files.len == 0;
    if (!has_from_user && count > 0 && (options->symdirs.len > 0 || options->symfs))
        monitor_info(symbolizer->monitor, "The symbol files named no frame. `sonde summary` lists "
                                          "the libraries and build ids that lack names.");
    if (options->lines && count > 0 && stack_profile_symbol_row_count(model) == 0)
        monitor_warn(symbolizer->monitor,
                     "no source lines were found\nGive --symdir files that were built with -g.");
    return true;
}

static bool restore_java_names(Symbolizer *symbolizer, Error *err)
{
    const StringList *paths = &symbolizer->options->mappings;
    JavaMapping *mapping = paths->len ? java_mapping_new(symbolizer->arena) : NULL;
    for (size_t i = 0; i < paths->len; i++)
        if (!java_mapping_add(mapping, paths->items[i], err))
            return false;
    if (!mapping && !kept_names_have_java(symbolizer->kept))
        return true;
    if (java_names_restore(symbolizer->model, mapping, symbolizer->kept) == 0 && mapping)
        monitor_warn(symbolizer->monitor,
                     "the mapping restored no name: it may be of another app or build");
    return true;
}

static void keep_names(Symbolizer *symbolizer)
{
    const SymbolOptions *options = symbolizer->options;
    bool were_given = options->symdirs.len || options->mappings.len || options->symfs ||
                      options->kallsyms || options->vmlinux || options->lines;
    if (!were_given || added_name_row_count(symbolizer->model) == 0)
        return;
    Arena *arena = symbolizer->arena;
    Out *file = out_to_memory(arena);
    kept_names_write(symbolizer->model, symbolizer->kept, file);
    Error err;
    if (!bytes_equal(out_contents(file), symbolizer->entry_file) &&
        !file_write(arena, file_join(arena, options->keep_in, KEPT_NAMES_FILE), out_contents(file),
                    &err))
        monitor_warn(symbolizer->monitor, "the names were not kept with the recording: %s",
                     err.message);
}

static bool is_system_library(Bytes path)
{
    bytes_eat(&path, "/usr");
    return bytes_starts_with(path, "/lib/") || bytes_starts_with(path, "/lib32/") ||
           bytes_starts_with(path, "/lib64/");
}

/* Copied stacks are unwound at every reading, which a rebuild of the program would spoil.
 * The system's own libraries are left out: they change seldom, and would be in every entry. */
static void keep_unwinding_files(Symbolizer *symbolizer)
{
    Arena *arena = symbolizer->arena;
    const char *entry = symbolizer->options->keep_in;
    StringList paths = unwind_files_used(arena, symbolizer->model);
    for (size_t i = 0; i < paths.len; i++) {
        Bytes path = bytes_of(paths.items[i]), contents;
        const char *folder = arena_printf(arena, "%s/" KEPT_LIBRARIES "/%016llx", entry,
                                          (unsigned long long)hash_bytes(path));
        const char *copy =
            file_join(arena, folder, arena_cstring(arena, path_last_name(paths.items[i])));
        if (is_system_library(path) || bytes_starts_with(path, entry) || file_exists(copy))
            continue;
        Error err;
        if (!file_map(arena, paths.items[i], &contents, &err) ||
            !file_make_folder(arena, folder, &err) || !file_write(arena, copy, contents, &err))
            monitor_warn(symbolizer->monitor, "a file that unwinding needs was not kept: %s",
                         err.message);
    }
}

bool symbolize_model(Model *model, const SymbolOptions *options, Monitor *monitor, Error *err)
{
    Symbolizer symbolizer = {model, options, monitor, arena_new(model->arena)};
    bool ok = read_kept(&symbolizer, err) && name_frames(&symbolizer, err) &&
              restore_java_names(&symbolizer, err);
    ok = ok && file_check_mapped(model->arena, err); /* Before wrong names are kept. */
    if (ok && options->keep_in && !symbolizer.entry_is_newer) {
        keep_names(&symbolizer);
        keep_unwinding_files(&symbolizer);
    }
    arena_free(symbolizer.arena);
    return ok;
}
