#include "symbols/native.h"

#include "base/file.h"
#include "base/intmap.h"
#include "base/path.h"
#include "codec/input.h"
#include "model/schema_core.h"
#include "symbols/kernel.h"
#include "symbols/llvm_tool.h"
#include "symbols/placement.h"
#include "symbols/source_lines.h"

enum { PERF_MAP_MAX_SIZE = 1 << 30 };

/* The frames of one file, however many processes mapped it. */
typedef struct {
    RowId mapping; /* The first of its mappings. */
    SiteList sites;
    bool has_unnamed;
} Library;

typedef struct {
    Model *model;
    Finder *finder;
    Arena *arena;
    VEC(Library) libraries;
    KernelSymbols kernel;
    LineFinder lines; /* Set up when first needed. */
    NameSource *sources;
} Pass;

static bool is_unnamed(const Model *model, RowId frame)
{
    return model_text(model, stack_profile_frame_name(model, frame)).len == 0;
}

/* Code that a process generated, which no file holds. */
static bool is_generated(const MappingRow *mapping)
{
    return mapping->address_kind == ADDRESS_ABSOLUTE && mapping->kind != MAPPING_KERNEL &&
           mapping->upid != NO_ROW;
}

/* For each mapping, its place in `libraries` plus one, or zero if there is nothing to look up. */
static uint32_t *group_mappings(Pass *pass)
{
    RowId count = stack_profile_mapping_row_count(pass->model);
    uint32_t *places = ARENA_ARRAY(pass->arena, uint32_t, count);
    StrPool *keys = strpool_new(pass->arena);
    for (RowId id = 0; id < count; id++) {
        MappingRow mapping = stack_profile_mapping_row(pass->model, id);
        /* Only the APK itself can tell whether a part of it is dex or a library. */
        bool is_apk = bytes_ends_with(model_text(pass->model, mapping.name), ".apk");
        if (mapping.address_kind == ADDRESS_NONE || (mapping.kind == MAPPING_DEX && !is_apk))
            continue;
        int64_t key[] = {mapping.name.index, mapping.build_id.index,
                         is_apk ? mapping.exact_offset : 0};
        if (is_generated(&mapping)) {
            key[0] = key[1] = -1;
            key[2] = mapping.upid;
        }
        places[id] = strpool_intern(keys, (Bytes){(const uint8_t *)key, sizeof key}).index;
        if (places[id] > pass->libraries.len)
            VEC_PUSH(pass->arena, &pass->libraries, (Library){.mapping = id});
    }
    return places;
}

static void group_frames(Pass *pass)
{
    const Model *model = pass->model;
    const uint32_t *places = group_mappings(pass);
    for (RowId frame = 0; frame < stack_profile_frame_row_count(model); frame++) {
        RowId mapping = stack_profile_frame_mapping(model, frame);
        if (mapping == NO_ROW || places[mapping] == 0)
            continue;
        Library *library = &pass->libraries.items[places[mapping] - 1];
        library->has_unnamed |= is_unnamed(model, frame);
        VEC_PUSH(pass->arena, &library->sites,
                 (Site){frame, (uint64_t)stack_profile_frame_rel_pc(model, frame)});
    }
}

static void name_sites(Pass *pass, Arena *arena, const SiteList *sites, const SymbolTable *table,
                       NameSource source, bool replaces)
{
    StrId *names = ARENA_ARRAY(arena, StrId, table->len);
    for (size_t i = 0; i < sites->len; i++) {
        RowId frame = sites->items[i].frame;
        if (!replaces && !is_unnamed(pass->model, frame))
            continue;
        const Symbol *symbol = symbol_table_find(table, sites->items[i].address);
        if (!symbol)
            continue;
        StrId *name = &names[symbol - table->items];
        if (name->index == 0)
            *name = model_intern(pass->model, symbol->name);
        pass->sources[frame] = source;
        stack_profile_frame_set_name(pass->model, frame, *name);
    }
}

static NameSource source_of(const FoundLibrary *found)
{
    return found->is_from_user ? SOURCE_USER : SOURCE_THIS_MACHINE;
}

static bool add_lines(Pass *pass, const SiteList *sites, const FoundLibrary *found, Error *err)
{
    const SymbolFile *file = found_lines(found);
    if (!pass->finder->options->lines || !file)
        return true;
    if (!pass->lines.program)
        pass->lines = (LineFinder){.model = pass->model,
                                   .program = llvm_tool_find(pass->arena, "llvm-symbolizer", err),
                                   .il2cpp = il2cpp_lines_new(&pass->finder->index),
                                   .monitor = pass->finder->index.monitor};
    if (!pass->lines.program)
        return error_wrap(err, "reading source lines");
    RowId first_new = stack_profile_symbol_row_count(pass->model);
    if (!source_lines_add(&pass->lines, file, sites, err))
        return false;
    for (size_t i = 0; i < sites->len; i++) {
        RowId frame = sites->items[i].frame;
        RowId set = stack_profile_frame_symbol_set_id(pass->model, frame);
        if (set != NO_ROW && set >= first_new)
            pass->sources[frame] = source_of(found);
    }
    return true;
}

static bool name_from_files(Pass *pass, Arena *arena, const Library *library,
                            const FoundLibrary *found, Error *err)
{
    /* A recorder may have had only the stripped file, but a guess by name replaces nothing. */
    bool replaces = found->is_from_user && found->is_matched_by_id;
    /* Instruments' own names are better: it demangles Swift. */
    replaces &= found_layout(found)->format != BINARY_MACHO;
    if (library->has_unnamed || replaces) {
        SymbolTable table = found_symbols(arena, found);
        name_sites(pass, arena, &library->sites, &table, source_of(found), replaces);
    }
    return add_lines(pass, &library->sites, found, err);
}

FoundLibrary native_find_library(Finder *finder, Arena *arena, const Model *model,
                                 const MappingRow *mapping)
{
    LibraryQuery query = {model_text(model, mapping->name), model_text(model, mapping->build_id),
                          (uint64_t)mapping->exact_offset, (uint64_t)mapping->end > UINT32_MAX};
    return finder_find(finder, arena, &query);
}

uint64_t native_bias(const MappingRow *mapping, const FoundLibrary *found, uint64_t rel_pc)
{
    MappedRange range = {(uint64_t)mapping->exact_offset,
                         (uint64_t)mapping->end - (uint64_t)mapping->start};
    switch (mapping->address_kind) {
    case ADDRESS_MACHO:
        return found_layout(found)->image_address;
    case ADDRESS_FILE_OFFSET:
        return placement_bias(found, range, rel_pc);
    case ADDRESS_UNWINDSTACK:
        /* It has added the bias, but a zero may be Android 10 failing to find one. */
        if (mapping->load_bias != 0)
            return 0;
        FoundLibrary bare = *found;
        bare.offset_in_apk = 0;
        range.offset -= (uint64_t)mapping->start_offset;
        return placement_bias(&bare, range, rel_pc);
    case ADDRESS_ABSOLUTE:
        return -(uint64_t)mapping->start; /* A kernel module. */
    default:
        return 0;
    }
}

static bool name_library(Pass *pass, Arena *arena, Library *library, Error *err)
{
    const Model *model = pass->model;
    MappingRow mapping = stack_profile_mapping_row(model, library->mapping);
    FoundLibrary found = native_find_library(pass->finder, arena, model, &mapping);
    if (found.files.len == 0)
        return true;
    RowId current = library->mapping;
    for (size_t i = 0; i < library->sites.len; i++) {
        Site *site = &library->sites.items[i];
        RowId own = stack_profile_frame_mapping(model, site->frame);
        if (own != current)
            mapping = stack_profile_mapping_row(model, current = own);
        site->address += native_bias(&mapping, &found, site->address);
    }
    return name_from_files(pass, arena, library, &found, err);
}

static void shift_sites(SiteList *sites, uint64_t bias)
{
    for (size_t i = 0; i < sites->len; i++)
        sites->items[i].address += bias;
}

static bool name_kernel_code(Pass *pass, Arena *arena, Library *library, Bytes name, Error *err)
{
    const KernelSymbols *kernel = &pass->kernel;
    bool is_image = kernel_is_image(name);
    if (is_image || kernel->list_bias == 0) {
        shift_sites(&library->sites, kernel->list_bias);
        name_sites(pass, arena, &library->sites, &kernel->list.functions,
                   kernel->is_list_from_user ? SOURCE_USER : SOURCE_THIS_MACHINE,
                   kernel->is_list_from_user);
        shift_sites(&library->sites, -kernel->list_bias);
    }
    if (!is_image)
        return name_library(pass, arena, library, err);
    shift_sites(&library->sites, kernel->image_bias);
    return kernel->image.files.len == 0 ||
           name_from_files(pass, arena, library, &kernel->image, err);
}

static const char *find_perf_map(const Finder *finder, Arena *arena, int64_t pid)
{
    const char *name = arena_printf(arena, "perf-%lld.map", (long long)pid);
    for (size_t i = 0; i < finder->index.perf_maps.len; i++)
        if (bytes_is(path_last_name(finder->index.perf_maps.items[i]), name))
            return finder->index.perf_maps.items[i];
    const char *symfs = finder->options->symfs;
    if (!symfs && !finder->origin.is_this_machine)
        return NULL;
    const char *path = arena_printf(arena, "%s/tmp/%s", symfs ? symfs : "", name);
    return file_exists(path) ? path : NULL;
}

static void name_generated_code(Pass *pass, Arena *arena, const Library *library, Upid upid)
{
    const char *path = find_perf_map(pass->finder, arena, process_pid(pass->model, upid));
    Bytes text;
    Error err;
    if (!path || !library->has_unnamed)
        return;
    if (!input_read_text(arena, path, PERF_MAP_MAX_SIZE, &text, &err)) {
        monitor_warn(pass->finder->index.monitor, "no names for JIT code: %s", err.message);
        return;
    }
    SymbolTable table = perf_map_parse(arena, text);
    bool is_from_user = pass->finder->index.perf_maps.len > 0 || pass->finder->options->symfs;
    name_sites(pass, arena, &library->sites, &table,
               is_from_user ? SOURCE_USER : SOURCE_THIS_MACHINE, false);
}

static bool prepare_kernel(Pass *pass, Error *err)
{
    KernelQuery query = {.image = NO_ROW};
    for (size_t i = 0; i < pass->libraries.len; i++) {
        const Library *library = &pass->libraries.items[i];
        MappingRow mapping = stack_profile_mapping_row(pass->model, library->mapping);
        if (mapping.kind != MAPPING_KERNEL || mapping.address_kind != ADDRESS_ABSOLUTE)
            continue;
        query.needs_names |= library->has_unnamed;
        if (!kernel_is_image(model_text(pass->model, mapping.name))) {
            query.has_modules |= library->sites.len > 0;
            continue;
        }
        query.image = query.image == NO_ROW ? library->mapping : query.image;
        for (size_t at = 0; at < library->sites.len; at++)
            VEC_PUSH(pass->arena, &query.addresses, library->sites.items[at].address);
    }
    return kernel_find(pass->finder, pass->arena, pass->model, &query, &pass->kernel, err);
}

static bool name_any(Pass *pass, Arena *arena, Library *library, Error *err)
{
    const SymbolOptions *options = pass->finder->options;
    MappingRow mapping = stack_profile_mapping_row(pass->model, library->mapping);
    if (is_generated(&mapping)) {
        name_generated_code(pass, arena, library, mapping.upid);
        return true;
    }
    if (mapping.address_kind == ADDRESS_ABSOLUTE)
        return mapping.kind != MAPPING_KERNEL ||
               name_kernel_code(pass, arena, library, model_text(pass->model, mapping.name), err);
    bool may_gain =
        library->has_unnamed || options->lines || options->symdirs.len || options->symfs;
    return !may_gain || name_library(pass, arena, library, err);
}

bool native_symbolize(Model *model, Finder *finder, NameSource *sources, Error *err)
{
    Monitor *monitor = finder->index.monitor;
    Pass pass = {
        .model = model, .finder = finder, .sources = sources, .arena = arena_new(model->arena)};
    group_frames(&pass);
    bool ok = prepare_kernel(&pass, err);
    for (size_t i = 0; ok && i < pass.libraries.len; i++) {
        if (pass.libraries.items[i].sites.len == 0)
            continue;
        monitor_progress(monitor, "Finding names", i, pass.libraries.len);
        Arena *scratch = arena_new(pass.arena);
        ok = monitor_continue(monitor, err) &&
             name_any(&pass, scratch, &pass.libraries.items[i], err);
        arena_free(scratch);
    }
    monitor_progress_end(monitor);
    arena_free(pass.arena);
    return ok;
}
