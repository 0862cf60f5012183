#include "import/xctrace/frames.h"

#include <ctype.h>

enum { UUID_DIGITS = 32 };

RowId xc_frames_binary(XcFrames *frames, Bytes path, Bytes uuid, uint64_t load_address)
{
    uint8_t digits[UUID_DIGITS];
    size_t count = 0;
    for (size_t i = 0; i < uuid.len && count < UUID_DIGITS; i++)
        if (isxdigit(uuid.ptr[i]))
            digits[count++] = (uint8_t)tolower(uuid.ptr[i]);
    MappingRow row = stack_profile_mapping_blank();
    row.name = model_intern(frames->model, path);
    row.build_id = model_intern(frames->model, (Bytes){digits, count});
    row.start = row.end = (int64_t)load_address;
    row.kind = load_address > INT64_MAX ? MAPPING_KERNEL : MAPPING_NATIVE;
    row.address_kind = ADDRESS_MACHO;
    return stacks_mapping(frames->stacks, &row);
}

static void add_source_line(Model *model, RowId id, const XcFrame *frame)
{
    if (stack_profile_frame_symbol_set_id(model, id) != NO_ROW)
        return;
    RowId set = stack_profile_symbol_row_count(model);
    stack_profile_symbol_append(model,
                                &(SymbolRow){set, stack_profile_frame_name(model, id), frame->file,
                                             frame->line > 0 ? frame->line : CELL_NULL, 0});
    stack_profile_frame_set_symbol_set_id(model, id, set);
}

RowId xc_frames_add(XcFrames *frames, const XcFrame *frame)
{
    /* Instruments names a function that it does not know by an address. */
    uint64_t ignored;
    bool has_name = frame->name.len > 0 &&
                    !(bytes_starts_with(frame->name, "0x") && bytes_to_hex(frame->name, &ignored));
    StrId name = has_name ? model_intern(frames->model, frame->name) : NO_STR;

    RowId mapping = frame->mapping;
    uint64_t rel_pc = frame->address;
    if (mapping != NO_ROW) {
        /* It gives callers' return addresses, and adds one to the sampled address to match. */
        rel_pc -= (uint64_t)stack_profile_mapping_start(frames->model, mapping) + 1;
    } else {
        if (frames->no_binary == NO_ROW)
            frames->no_binary =
                stacks_named_mapping(frames->stacks, BYTES("[unknown]"), MAPPING_NATIVE);
        mapping = frames->no_binary;
    }
    RowId id = stacks_frame(frames->stacks, mapping, rel_pc, name);
    if (has_name && frame->file.index != 0)
        add_source_line(frames->model, id, frame);
    return id;
}
