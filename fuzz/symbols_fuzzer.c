/* ELF and Mach-O files, lists of symbols, R8 mappings and mangled names. */
#include "fuzz.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/java_mapping.h"
#include "symbols/symbol_lists.h"

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    const Binary *binary = binary_parse(arena, binary_slice(data, 0));
    if (binary) {
        binary_read_symbols(arena, binary, &(SymbolTable){0});
        return true;
    }
    kallsyms_parse(arena, data);
    perf_map_parse(arena, data);

    /* The first line is a name, to demangle and to look up in the rest. C++ names go to the
     * compiler's runtime, which is not Sonde's to test. */
    Bytes name = bytes_cut(&data, '\n');
    if (!bytes_contains(name, "_Z") || bytes_contains(name, "17h"))
        demangle(demangler_new(arena), name);
    JavaMapping *mapping = java_mapping_new(arena);
    const char *path = fuzz_path(arena, data, err);
    if (!path || !java_mapping_add(mapping, path, err))
        return false;
    for (int kind = 0; kind < ADDED_KIND_COUNT; kind++)
        java_mapping_restore(mapping, (AddedKind)kind, name, out_to_memory(arena));
    return true;
}
