/* ELF and Mach-O files and their unwind tables, lists of symbols, R8 mappings and mangled names. */
#include "fuzz.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/frame_rules.h"
#include "symbols/java_mapping.h"
#include "symbols/symbol_lists.h"

enum { FUNCTIONS_UNWOUND = 8, STACK_SIZE = 256 };

static bool read_binary(Arena *arena, const Binary *binary, Error *err)
{
    FoundLibrary *library = ARENA_NEW(arena, FoundLibrary);
    VEC_PUSH(arena, &library->files, (SymbolFile){binary, "input"});
    SymbolTable symbols = found_symbols(arena, library);
    RuleReader *reader = binary->format == BINARY_ELF ? rule_reader_new(arena, err) : NULL;
    if (!reader)
        return false;
    FrameRules *rules = frame_rules_new(reader, library);
    StackCopy copy = {.word = sizeof(uint64_t), .stack = bytes_take(binary->data, STACK_SIZE)};
    for (size_t i = 0; i < MIN_OF(symbols.len, (size_t)FUNCTIONS_UNWOUND); i++) {
        uint64_t address = symbols.items[i].address + symbols.items[i].size / 2;
        symbol_table_find(&symbols, address);
        const FrameRule *rule = rules ? frame_rules_find(rules, address) : NULL;
        if (rule && !rule->is_outermost)
            frame_rule_step(rule, &copy, &(FrameState){0});
    }
    return true;
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    const Binary *binary = binary_parse(arena, binary_slice(data, 0));
    if (binary)
        return read_binary(arena, binary, err);
    size_t listed = kallsyms_parse(arena, data).functions.len + perf_map_parse(arena, data).len;

    /* The first line is a name, to demangle and to look up in the rest. C++ names go to the
     * compiler's runtime, which is not Sonde's to test. */
    Bytes name = bytes_cut(&data, '\n');
    if (!bytes_contains(name, "_Z") || bytes_contains(name, "17h"))
        demangle(demangler_new(arena), name);
    JavaMapping *mapping = java_mapping_new(arena);
    const char *path = fuzz_path(arena, data, err);
    if (!path || !java_mapping_add(mapping, path, err))
        return listed > 0;
    for (int kind = 0; kind < ADDED_KIND_COUNT; kind++)
        java_mapping_restore(mapping, (AddedKind)kind, name, out_to_memory(arena));
    return true;
}
