/* ELF and Mach-O files and their unwind tables, lists of symbols, R8 mappings, IL2CPP's maps
 * and mangled names. */
#include "base/file.h"
#include "fuzz.h"
#include "symbols/arm_exidx.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/frame_rules.h"
#include "symbols/il2cpp_lines.h"
#include "symbols/il2cpp_methods.h"
#include "symbols/il2cpp_names.h"
#include "symbols/java_mapping.h"
#include "symbols/symbol_lists.h"

enum { FUNCTIONS_UNWOUND = 8, STACK_SIZE = 256, EXIDX_SIZE = 16 };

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

/* The text is tried as each of IL2CPP's files. */
static bool read_il2cpp(Arena *arena, Bytes name, Bytes text, Error *err)
{
    Il2cppSymbol symbol;
    const char *folder = il2cpp_parse(name, &symbol) ? fuzz_folder(arena, err) : NULL;
    const char *path = folder ? file_join(arena, folder, "a.cpp") : NULL;
    if (!path || !file_write(arena, path, text, err))
        return false;
    FileIndex *index = ARENA_NEW(arena, FileIndex);
    index->arena = arena;
    VEC_PUSH(arena, &index->cpp_files, (IndexedFile){path});
    VEC_PUSH(arena, &index->line_maps, (IndexedFile){path});
    Il2cppLines *lines = il2cpp_lines_new(index);
    SourcePlace places[] = {{BYTES("a.cpp"), 3}, {BYTES("b.cpp"), 3}};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        il2cpp_lines_translate(lines, name, 1, &places[i]);
    MethodMap *map = method_map_new(arena);
    method_map_add(map, text);
    return method_map_write_name(map, name, out_to_memory(arena)) ||
           bytes_is(places[0].file, "A.cs") || bytes_is(places[1].file, "A.cs");
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    const Binary *binary = binary_parse(arena, binary_slice(data, 0));
    if (binary)
        return read_binary(arena, binary, err);
    size_t listed = kallsyms_parse(arena, data).functions.len + perf_map_parse(arena, data).len;

    /* After a mark, an index of 16 bytes and its table. */
    if (bytes_eat(&data, "exidx")) {
        ArmTables tables = {
            .index = {.contents = bytes_take(data, EXIDX_SIZE)},
            .table = {.address = EXIDX_SIZE, .contents = bytes_skip(data, EXIDX_SIZE)}};
        return arm_exidx_find(&tables, EXIDX_SIZE, &(ArmFrame){0});
    }

    /* The first line is a name, to demangle and to look up in the rest. C++ names go to the
     * compiler's runtime, which is not Sonde's to test. */
    Bytes name = bytes_cut(&data, '\n');
    if (!bytes_contains(name, "_Z") || bytes_contains(name, "17h"))
        demangle(demangler_new(arena), name);
    if (read_il2cpp(arena, name, data, err))
        return true;
    JavaMapping *mapping = java_mapping_new(arena);
    const char *path = fuzz_path(arena, data, err);
    if (!path || !java_mapping_add(mapping, path, err))
        return listed > 0;
    for (int kind = 0; kind < ADDED_KIND_COUNT; kind++)
        java_mapping_restore(mapping, (AddedKind)kind, name, out_to_memory(arena));
    return true;
}
