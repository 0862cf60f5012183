#include "symbols/machine_code.h"

#include "base/hash.h"
#include "base/intmap.h"
#include "symbols/demangle.h"
#include "symbols/native.h"

enum { FUNCTION_MAX_SIZE = 1 << 20 };

typedef struct {
    FoundLibrary found;
    SymbolTable symbols;
    IntMap functions; /* By address. */
} Library;

struct MachineCode {
    Arena *arena;
    const Model *model;
    Finder *finder;
    IntMap libraries; /* By mapping. */
    VEC(MachineFunction *) functions;
};

MachineCode *machine_code_new(Arena *arena, const Model *model, const SymbolOptions *options,
                              Error *err)
{
    /* Without a monitor: naming the frames searched the same files, and gave the warnings. */
    Finder *finder = finder_new(arena, options, origin_of(model, options), NULL, err);
    if (!finder)
        return NULL;
    finder_add_bundle(finder);
    MachineCode *code = ARENA_NEW(arena, MachineCode);
    *code = (MachineCode){.arena = arena, .model = model, .finder = finder};
    return code;
}

static Library *find_library(MachineCode *code, const MappingRow *mapping)
{
    /* Each process maps a library for itself. */
    uint64_t key = hash_combine(intmap_pair(mapping->name.index, mapping->build_id.index),
                                (uint64_t)mapping->exact_offset);
    Library *library = (Library *)(uintptr_t)intmap_get(&code->libraries, key, 0);
    if (!library) {
        library = ARENA_NEW(code->arena, Library);
        library->found = native_find_library(code->finder, code->arena, code->model, mapping);
        library->symbols = found_symbols(code->arena, &library->found);
        intmap_put(code->arena, &code->libraries, key, (uintptr_t)library);
    }
    return library;
}

static Bytes bytes_at(const Binary *binary, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < binary->segments.len; i++) {
        const CodeSegment *segment = &binary->segments.items[i];
        if (segment->has_contents && address - segment->address < segment->size)
            return bytes_slice(bytes_slice(binary->data, segment->offset, segment->size),
                               address - segment->address, size);
    }
    return (Bytes){0};
}

static const MachineFunction *find_function(MachineCode *code, Library *library,
                                            const Symbol *symbol)
{
    MachineFunction *function =
        (MachineFunction *)(uintptr_t)intmap_get(&library->functions, symbol->address, 0);
    if (function)
        return function;
    const Binary *binary = found_layout(&library->found);
    function = ARENA_NEW(code->arena, MachineFunction);
    *function = (MachineFunction){
        .name = symbol->name,
        .code = {.machine = binary->machine,
                 .is_thumb = symbol->is_thumb,
                 .address = symbol->address,
                 .bytes = bytes_at(binary, symbol->address, symbol->size)},
        .neighbours = &library->symbols,
    };
    intmap_put(code->arena, &library->functions, symbol->address, (uintptr_t)function);
    VEC_PUSH(code->arena, &code->functions, function);
    return function;
}

MachinePlace machine_code_locate(MachineCode *code, RowId frame)
{
    RowId id = stack_profile_frame_mapping(code->model, frame);
    MappingRow mapping = id == NO_ROW ? (MappingRow){.address_kind = ADDRESS_NONE}
                                      : stack_profile_mapping_row(code->model, id);
    if (mapping.address_kind == ADDRESS_NONE)
        return (MachinePlace){.problem = "the recording does not say where this code lies"};
    /* What was taken for dex code may be a library in the same APK. */
    Library *library =
        mapping.address_kind == ADDRESS_ABSOLUTE ? NULL : find_library(code, &mapping);
    if (!library || (library->found.files.len == 0 && mapping.kind != MAPPING_NATIVE))
        return (MachinePlace){.problem = "kernel, Java and JIT code is not read"};
    if (library->found.files.len == 0)
        return (MachinePlace){.problem = "the library was not found; give it to --symdir"};
    if (!binary_has_code(found_layout(&library->found)))
        return (MachinePlace){
            .problem = "the symbol file holds no code; give --symdir the library or APK too"};
    uint64_t address = (uint64_t)stack_profile_frame_rel_pc(code->model, frame);
    address += native_bias(&mapping, &library->found, address);
    const Symbol *symbol = symbol_table_find(&library->symbols, address);
    if (!symbol)
        return (MachinePlace){.problem = "the library is stripped; give --symdir its symbols"};
    if (symbol->size > FUNCTION_MAX_SIZE)
        return (MachinePlace){.problem = "the function has over 1 MiB of code"};
    return (MachinePlace){.function = find_function(code, library, symbol), .address = address};
}

/* A branch ends in its target's address. */
static void name_callees(Arena *arena, Demangler *demangler, MachineFunction *function)
{
    for (size_t i = 0; i < function->code.instructions.len; i++) {
        Bytes *text = &function->code.instructions.items[i].text;
        Bytes operand = bytes_skip(*text, bytes_find_last_byte(*text, ' '));
        uint64_t target;
        if (!bytes_eat(&operand, " 0x") || !bytes_to_hex(operand, &target) ||
            bytes_starts_with(*text, "adrp"))
            continue;
        const Symbol *callee = symbol_table_find(function->neighbours, target);
        if (callee && callee->address == target) {
            Bytes name = demangle(demangler, callee->name);
            *text = bytes_of(arena_printf(arena, "%.*s <%.*s>", BYTES_ARG(*text), BYTES_ARG(name)));
        }
    }
}

bool machine_code_disassemble(MachineCode *code, Error *err)
{
    CodeBlocks blocks = {0};
    for (size_t i = 0; i < code->functions.len; i++)
        VEC_PUSH(code->arena, &blocks, &code->functions.items[i]->code);
    if (!disassemble(code->arena, blocks, err))
        return false;
    Demangler *demangler = demangler_new(code->arena);
    for (size_t i = 0; i < code->functions.len; i++)
        name_callees(code->arena, demangler, code->functions.items[i]);
    return true;
}
