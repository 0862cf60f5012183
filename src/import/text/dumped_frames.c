#include "import/text/dumped_frames.h"

#include "import/text/dump_lines.h"

/* A Java frame has no address, so its line stands for one. */
static RowId read_java(Model *model, Stacks *stacks, Bytes line)
{
    StrId name = model_intern(model, bytes_trim(bytes_cut(&line, '(')));
    Bytes place = bytes_cut(&line, ')');
    Bytes file = bytes_basename(bytes_cut(&place, ':')); /* A JVM puts the module before it. */
    int64_t number = 0;
    dump_lines_number(place, &number);
    RowId mapping = stacks_named_mapping(stacks, BYTES("[Java]"), MAPPING_DEX);
    RowId frame = stacks_frame(stacks, mapping, (uint64_t)number, name);
    if (number > 0 && stack_profile_frame_symbol_set_id(model, frame) == NO_ROW) {
        SymbolRow symbol = {.symbol_set_id = stack_profile_symbol_row_count(model),
                            .name = name,
                            .source_file = model_intern(model, file),
                            .line_number = number};
        stack_profile_frame_set_symbol_set_id(model, frame,
                                              stack_profile_symbol_append(model, &symbol));
    }
    return frame;
}

/* What is left once the other notes in brackets are gone: "(SYMBOL+OFFSET)" or "(???)". */
static Bytes symbol_in(Bytes notes)
{
    notes = bytes_trim(bytes_take(notes, bytes_find(notes, BYTES("(BuildId: "))));
    while (bytes_starts_with(notes, "(offset ") || bytes_starts_with(notes, "(deleted)")) {
        bytes_cut(&notes, ')');
        notes = bytes_trim(notes);
    }
    if (!bytes_eat(&notes, "(") || !bytes_ends_with(notes, ")") || bytes_is(notes, "?\?\?)"))
        return (Bytes){0};
    notes.len--;
    int64_t offset;
    size_t plus = bytes_find_last_byte(notes, '+');
    return plus != BYTES_NOT_FOUND && bytes_to_int(bytes_trim(bytes_skip(notes, plus + 1)), &offset)
               ? bytes_trim(bytes_take(notes, plus))
               : notes;
}

static RowId read_native(Model *model, Stacks *stacks, Bytes line)
{
    uint64_t address;
    bytes_cut_word(&line);
    if (!bytes_is(bytes_cut_word(&line), "pc") || !bytes_to_hex(bytes_cut_word(&line), &address))
        return NO_ROW;
    line = bytes_trim(line);
    Bytes path = bytes_take(line, bytes_find(line, BYTES(" (")));
    Bytes symbol = symbol_in(bytes_skip(line, path.len));
    MappingRow mapping = stack_profile_mapping_blank();
    mapping.name = model_intern(model, bytes_take(path, bytes_find(path, BYTES(" + "))));
    mapping.build_id = model_intern(model, dump_lines_between(line, "(BuildId: ", ")"));
    mapping.kind =
        symbol.len && bytes_contains(symbol, ".") ? stacks_guess_kind(path) : MAPPING_NATIVE;
    mapping.address_kind =
        model_text(model, mapping.build_id).len ? ADDRESS_ELF_VIRTUAL : ADDRESS_NONE;
    return stacks_frame(stacks, stacks_mapping(stacks, &mapping), address,
                        symbol.len ? model_intern(model, symbol) : NO_STR);
}

RowId dumped_frames_read(Model *model, Stacks *stacks, Bytes line)
{
    if (bytes_eat(&line, "at ") && bytes_contains(line, "("))
        return read_java(model, stacks, line);
    bytes_eat(&line, "native: ");
    return bytes_starts_with(line, "#") ? read_native(model, stacks, line) : NO_ROW;
}
