#include "symbols/symbol_lists.h"

#include "base/file.h"
#include "base/intmap.h"
#include "codec/lines.h"
#include "symbols/binary.h"

enum {
    /* Keeps the last function of the kernel or a module from claiming the gap after it. */
    KERNEL_FUNCTION_MAX_SIZE = 256 << 10,
    KALLSYMS_MAX_SIZE = 256 << 20,
    NOTES_MAX_SIZE = 1 << 20,
};

void kallsyms_add_line(Arena *arena, Kallsyms *kallsyms, Bytes line)
{
    uint64_t address;
    if (!bytes_to_hex(bytes_cut_word(&line), &address) || address == 0)
        return;
    Bytes type = bytes_cut_word(&line), name = bytes_cut_word(&line);
    if (type.len != 1 || name.len == 0 || name.ptr[0] == '$')
        return;
    bool is_text = bytes_is(name, "_text"), is_stext = bytes_is(name, "_stext");
    if (is_text || is_stext)
        *(is_text ? &kallsyms->text : &kallsyms->stext) = address;
    uint8_t letter = type.ptr[0];
    if (bytes_find_byte(BYTES("TtWw"), letter) == BYTES_NOT_FOUND)
        return;
    SymbolBinding binding = letter == 't' ? BINDING_LOCAL : BINDING_WEAK;
    if (letter == 'T' && !is_text && !is_stext)
        binding = BINDING_GLOBAL;
    VEC_PUSH(arena, &kallsyms->functions,
             (Symbol){address, KERNEL_FUNCTION_MAX_SIZE, name, binding, true});
}

Kallsyms kallsyms_parse(Arena *arena, Bytes text)
{
    Kallsyms kallsyms = {0};
    while (text.len > 0)
        kallsyms_add_line(arena, &kallsyms, bytes_trim(lines_cut(&text)));
    symbol_table_finish(&kallsyms.functions);
    return kallsyms;
}

static Bytes read_if_there(Arena *arena, const char *path, size_t limit)
{
    Bytes contents;
    Error ignored;
    return file_read(arena, path, limit, &contents, &ignored) ? contents : (Bytes){0};
}

Kallsyms kallsyms_of_this_machine(Arena *arena)
{
    return kallsyms_parse(arena, read_if_there(arena, KALLSYMS_PATH, KALLSYMS_MAX_SIZE));
}

Bytes kernel_build_id_of_this_machine(Arena *arena)
{
    return build_id_from_notes(arena, read_if_there(arena, "/sys/kernel/notes", NOTES_MAX_SIZE));
}

SymbolTable perf_map_parse(Arena *arena, Bytes text)
{
    SymbolTable table = {0};
    IntMap places = {0}; /* By address: one more than its index. */
    while (text.len > 0) {
        Bytes line = lines_cut(&text);
        Symbol symbol = {0};
        if (!bytes_to_hex(bytes_cut_word(&line), &symbol.address) ||
            !bytes_to_hex(bytes_cut_word(&line), &symbol.size) || symbol.size == 0)
            continue;
        symbol.name = bytes_trim(line);
        if (symbol.name.len == 0)
            continue;
        uint64_t *place = intmap_slot(arena, &places, symbol.address, NULL);
        if (*place > 0 && *place <= table.len) {
            table.items[*place - 1] = symbol;
        } else {
            VEC_PUSH(arena, &table, symbol);
            *place = table.len;
        }
    }
    intmap_release(arena, &places);
    symbol_table_finish(&table);
    return table;
}

bool perf_map_covers(Bytes path)
{
    static const char *const prefixes[] = {
        "//anon", "[anon", "/anon_hugepage", "/dev/zero",  "[heap]",
        "[stack", "/SYSV", "/tmp/perf-",     "/memfd:jit", "/dev/ashmem/dalvik-jit",
    };
    for (size_t index = 0; index < COUNT_OF(prefixes); index++)
        if (bytes_starts_with(path, prefixes[index]))
            return true;
    return path.len == 0;
}
