#include "symbols/kernel.h"

#include "codec/input.h"
#include "model/derived.h"
#include "model/notes.h"
#include "symbols/kallsyms_copy.h"

enum { KALLSYMS_MAX_SIZE = 256 << 20, SLIDE_ALIGNMENT = 2 << 20 };
/* A recording this large takes as long to read as the kernel takes to print its symbols. */
enum { LARGE_RECORDING = 32 << 20 };

bool kernel_is_image(Bytes mapping_name)
{
    return bytes_starts_with(mapping_name, "[kernel.kallsyms]") ||
           bytes_is(mapping_name, "kernel") || bytes_is(mapping_name, "/kernel");
}

/* Where the kernel's code began, or zero if the recorder could not see that. */
static uint64_t recorded_start(const MappingRow *mapping)
{
    uint64_t start = (uint64_t)mapping->start, reference = (uint64_t)mapping->exact_offset;
    return reference >= start ? reference : start;
}

/* Recorders give the address of _text or _stext, and the kernel moves in steps of 2 MiB. */
static uint64_t find_bias(uint64_t start, uint64_t text, uint64_t stext)
{
    if (start == 0 || (text == 0 && stext == 0))
        return 0;
    bool prefers_stext = stext != 0 && (text == 0 || (stext - start) % SLIDE_ALIGNMENT == 0);
    return (prefers_stext ? stext : text) - start;
}

static uint64_t image_bias(Arena *arena, const FoundLibrary *image, uint64_t start)
{
    /* The markers share their address with a function, so a finished table lacks them. */
    Arena *scratch = arena_new(arena);
    SymbolTable table = {0};
    for (size_t i = 0; i < image->files.len; i++)
        binary_read_symbols(scratch, image->files.items[i].binary, &table);
    const Symbol *text = symbol_table_find_name(&table, "_text");
    const Symbol *stext = symbol_table_find_name(&table, "_stext");
    const Binary *layout = found_layout(image);
    uint64_t code = layout->segments.len ? layout->segments.items[0].address : 0;
    uint64_t bias = find_bias(start, text ? text->address : code, stext ? stext->address : 0);
    arena_free(scratch);
    return bias;
}

static bool open_vmlinux(Finder *finder, Arena *arena, Bytes build_id, FoundLibrary *image,
                         Error *err)
{
    const char *path = finder->options->vmlinux;
    const Binary *binary = binary_open(arena, path, err);
    if (!binary) {
        error_wrap(err, "--vmlinux");
        return error_hint(err, "Give the uncompressed vmlinux from the kernel's build.");
    }
    bool has_ids = build_id_significant(build_id).len > 0 && binary->build_id.len > 0;
    if (has_ids && !build_id_matches(build_id, binary->build_id)) {
        monitor_warn(finder->index.monitor,
                     "%s was not used: it is another build of the kernel (build id %.*s, but the "
                     "recording has %.*s)",
                     path, BYTES_ARG(binary->build_id), BYTES_ARG(build_id));
        return true;
    }
    VEC_PUSH(arena, &image->files, (SymbolFile){binary, path, path});
    image->is_from_user = image->is_matched_by_id = true;
    return true;
}

static bool read_kallsyms(Arena *arena, const char *path, Kallsyms *list, Error *err)
{
    Bytes text;
    if (!input_read_text(arena, path, KALLSYMS_MAX_SIZE, &text, err))
        return error_wrap(err, "--kallsyms");
    *list = kallsyms_parse(arena, text);
    if (list->functions.len > 0)
        return true;
    error_set(err, ERROR_CORRUPT, "--kallsyms: %s gives no function an address", path);
    return error_hint(err, "The kernel shows zeros to most users: copy /proc/kallsyms as root.");
}

static bool is_running_kernel(const Finder *finder, Arena *arena, Bytes build_id)
{
    if (build_id_significant(build_id).len == 0)
        return finder->origin.is_this_machine;
    return build_id_matches(build_id, kernel_build_id_of_this_machine(arena));
}

static bool derive_list(DerivedBuild *build, Error *err)
{
    (void)err;
    Kallsyms *list = ARENA_NEW(build->arena, Kallsyms);
    *list = kallsyms_of_this_machine(build->arena);
    build->result.value = list;
    return true;
}

static const Derivation list_of_this_machine = {.build = derive_list};

static bool is_large(const Model *model)
{
    return notes_int(model, METADATA_SIZE, 0) >= LARGE_RECORDING;
}

bool kernel_is_worth_listing_early(Arena *arena, const Model *model, Bytes build_id,
                                   bool has_modules)
{
    return is_large(model) && build_id_significant(build_id).len > 0 &&
           build_id_matches(build_id, kernel_build_id_of_this_machine(arena)) &&
           (has_modules || kallsyms_copy_of_this_machine(arena).text.len == 0);
}

const Kallsyms *kernel_list_early(const Model *model)
{
    return derived_of(model, &list_of_this_machine)->value;
}

static Kallsyms list_running_kernel(Arena *arena, const Model *model, const KernelQuery *query,
                                    uint64_t start)
{
    KallsymsCopy copy =
        query->has_modules ? (KallsymsCopy){0} : kallsyms_copy_of_this_machine(arena);
    Kallsyms list;
    if (kallsyms_copy_select(arena, &copy, query->addresses.items, query->addresses.len,
                             find_bias(start, copy.head.text, copy.head.stext), &list))
        return list;
    return is_large(model) ? *kernel_list_early(model) : kallsyms_of_this_machine(arena);
}

bool kernel_find(Finder *finder, Arena *arena, const Model *model, const KernelQuery *query,
                 KernelSymbols *kernel, Error *err)
{
    RowId image = query->image;
    bool needs_names = query->needs_names;
    const SymbolOptions *options = finder->options;
    MappingRow mapping =
        image == NO_ROW ? (MappingRow){0} : stack_profile_mapping_row(model, image);
    Bytes build_id = model_text(model, mapping.build_id);
    uint64_t start = recorded_start(&mapping);
    *kernel = (KernelSymbols){0};

    if (options->vmlinux && !open_vmlinux(finder, arena, build_id, &kernel->image, err))
        return false;
    if (!options->vmlinux && image != NO_ROW && (needs_names || options->lines))
        kernel->image = finder_find(finder, arena, &(LibraryQuery){BYTES("vmlinux"), build_id});
    if (kernel->image.files.len > 0)
        kernel->image_bias = image_bias(arena, &kernel->image, start);

    const char *list =
        options->kallsyms || !needs_names ? options->kallsyms : finder->index.kallsyms;
    Error unusable;
    if (list && !read_kallsyms(arena, list, &kernel->list, options->kallsyms ? err : &unusable) &&
        options->kallsyms)
        return false;
    kernel->is_list_from_user = options->kallsyms != NULL;
    if (!list && needs_names && is_running_kernel(finder, arena, build_id))
        kernel->list = list_running_kernel(arena, model, query, start);
    kernel->list_bias = find_bias(start, kernel->list.text, kernel->list.stext);
    return true;
}
