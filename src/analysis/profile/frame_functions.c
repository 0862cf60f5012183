#include "analysis/profile/frame_functions.h"

#include "model/schema_profile.h"

static bool has_symbol(const Model *model, RowId set, RowId position)
{
    return set != NO_ROW && set + position < stack_profile_symbol_row_count(model) &&
           stack_profile_symbol_symbol_set_id(model, set + position) == set;
}

RowId frame_functions_count(const Model *model, RowId frame)
{
    RowId count = 1;
    while (has_symbol(model, stack_profile_frame_symbol_set_id(model, frame), count))
        count++;
    return count;
}

static StrId copy_text(const FrameNamer *namer, StrId text)
{
    return text.index ? strpool_intern(namer->strings, model_text(namer->model, text)) : NO_STR;
}

FrameFunction frame_functions_describe(const FrameNamer *namer, RowId frame, RowId position)
{
    const Model *model = namer->model;
    FrameRow row = stack_profile_frame_row(model, frame);
    SymbolRow symbol = has_symbol(model, row.symbol_set_id, position)
                           ? stack_profile_symbol_row(model, row.symbol_set_id + position)
                           : stack_profile_symbol_blank();
    StrId name = symbol.name;
    if (!name.index || str_same(name, row.name))
        name = row.deobfuscated_name.index ? row.deobfuscated_name : row.name;
    Bytes text = name.index ? model_text(model, name) : BYTES("unknown");
    StrId mapping = row.mapping == NO_ROW ? NO_STR : stack_profile_mapping_name(model, row.mapping);
    text = namer->demangler ? demangle(namer->demangler, text) : text;
    return (FrameFunction){strpool_intern(namer->strings, text), copy_text(namer, mapping),
                           copy_text(namer, symbol.source_file), symbol.line_number};
}
