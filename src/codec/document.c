/* Building a document, and its forms for programs. */
#include "codec/document_parts.h"

Document *document_new(Arena *arena)
{
    Document *document = ARENA_NEW(arena, Document);
    document->arena = arena;
    return document;
}

static const char *copy_of(Arena *arena, const char *text)
{
    return text ? arena_cstring(arena, bytes_of(text)) : NULL;
}

Section *document_section(Document *document, const char *key, const char *title)
{
    for (size_t i = 0; i < document->sections.len; i++)
        if (strcmp(document->sections.items[i]->key, key) == 0)
            return document->sections.items[i];
    Section *section = ARENA_NEW(document->arena, Section);
    *section =
        (Section){document->arena, copy_of(document->arena, key), copy_of(document->arena, title)};
    VEC_PUSH(document->arena, &document->sections, section);
    return section;
}

void document_append(Document *document, const Document *other)
{
    for (size_t i = 0; i < other->sections.len; i++) {
        const Section *from = other->sections.items[i];
        Section *section = document_section(document, from->key, from->title);
        section->is_folded |= from->is_folded;
        for (size_t item = 0; item < from->items.len; item++)
            VEC_PUSH(document->arena, &section->items, from->items.items[item]);
    }
}

void document_fold(Section *section)
{
    section->is_folded = true;
}

Sheet *document_table(Section *section, const char *key, const char *title,
                      const RowColumn *columns, size_t column_count)
{
    Arena *arena = section->arena;
    RowColumn *copies = ARENA_ARRAY(arena, RowColumn, column_count);
    for (size_t i = 0; i < column_count; i++)
        copies[i] = (RowColumn){copy_of(arena, columns[i].key), copy_of(arena, columns[i].label),
                                columns[i].unit};
    Sheet *sheet = ARENA_NEW(arena, Sheet);
    *sheet = (Sheet){arena,  ITEM_TABLE,  copy_of(arena, key), copy_of(arena, title),
                     copies, column_count};
    VEC_PUSH(arena, &section->items, sheet);
    return sheet;
}

void document_row(Sheet *sheet, const Value *values)
{
    for (size_t i = 0; i < sheet->column_count; i++) {
        Value value = values[i];
        if (value.type == VALUE_TEXT || value.type == VALUE_BLOB)
            value.bytes = arena_copy(sheet->arena, value.bytes);
        VEC_PUSH(sheet->arena, &sheet->values, value);
    }
}

static void add_single(Section *section, ItemKind kind, RowColumn name, Value value)
{
    Sheet *item = document_table(section, name.key, name.label ? name.label : name.key, &name, 1);
    item->kind = kind;
    document_row(item, &value);
}

void document_fact(Section *section, RowColumn name, Value value)
{
    add_single(section, ITEM_FACT, name, value);
}

void document_note(Section *section, const char *format, ...)
{
    Out *text = out_to_memory(section->arena);
    va_list args;
    va_start(args, format);
    out_vprintf(text, format, args);
    va_end(args);
    add_single(section, ITEM_NOTE, (RowColumn){"notes"}, value_text(out_contents(text)));
}

static bool is_empty(const Section *section)
{
    for (size_t i = 0; i < section->items.len; i++)
        if (section->items.items[i]->values.len)
            return false;
    return true;
}

/* Rows are objects, or arrays where `with_keys` is false. */
static void write_json_rows(const Sheet *sheet, JsonWriter *json, const char *key, bool with_keys)
{
    json_begin_array(json, key);
    for (size_t at = 0; at < sheet->values.len; at += sheet->column_count) {
        (with_keys ? json_begin_object : json_begin_array)(json, NULL);
        for (size_t i = 0; i < sheet->column_count; i++)
            json_put(json, with_keys ? sheet->columns[i].key : NULL, sheet->values.items[at + i]);
        (with_keys ? json_end_object : json_end_array)(json);
    }
    json_end_array(json);
}

static void write_json_section(const Section *section, JsonWriter *json)
{
    bool has_notes = false;
    json_begin_object(json, section->key);
    for (size_t i = 0; i < section->items.len; i++) {
        const Sheet *item = section->items.items[i];
        has_notes |= item->kind == ITEM_NOTE;
        if (item->kind == ITEM_FACT)
            json_put(json, item->key, item->values.items[0]);
        else if (item->kind == ITEM_TABLE && item->values.len)
            write_json_rows(item, json, item->key, true);
    }
    if (has_notes) {
        json_begin_array(json, "notes");
        for (size_t i = 0; i < section->items.len; i++)
            if (section->items.items[i]->kind == ITEM_NOTE)
                json_put(json, NULL, section->items.items[i]->values.items[0]);
        json_end_array(json);
    }
    json_end_object(json);
}

void document_write_json(const Document *document, JsonWriter *json, const char *key)
{
    json_begin_object(json, key);
    for (size_t i = 0; i < document->sections.len; i++)
        if (!is_empty(document->sections.items[i]))
            write_json_section(document->sections.items[i], json);
    json_end_object(json);
}

static void write_column_layout(const RowColumn *column, JsonWriter *json)
{
    json_put_string(json, "key", column->key);
    json_put_string(json, "label", column->label ? column->label : column->key);
    json_put_string(json, "unit", units_name(column->unit));
}

static void write_item_layout(const Sheet *item, JsonWriter *json)
{
    static const char *const kind_names[] = {"fact", "note", "table"};
    json_begin_object(json, NULL);
    json_put_string(json, "kind", kind_names[item->kind]);
    if (item->kind == ITEM_FACT) {
        write_column_layout(item->columns, json);
        json_put(json, "value", item->values.items[0]);
    } else if (item->kind == ITEM_NOTE) {
        json_put(json, "text", item->values.items[0]);
    } else {
        json_put_string(json, "key", item->key);
        json_put_string(json, "title", item->title);
        json_begin_array(json, "columns");
        for (size_t i = 0; i < item->column_count; i++) {
            json_begin_object(json, NULL);
            write_column_layout(&item->columns[i], json);
            json_end_object(json);
        }
        json_end_array(json);
        write_json_rows(item, json, "rows", false);
    }
    json_end_object(json);
}

void document_write_layout(const Document *document, JsonWriter *json, const char *key)
{
    json_begin_array(json, key);
    for (size_t s = 0; s < document->sections.len; s++) {
        const Section *section = document->sections.items[s];
        if (is_empty(section))
            continue;
        json_begin_object(json, NULL);
        json_put_string(json, "key", section->key);
        json_put_string(json, "title", section->title);
        json_put_bool(json, "folded", section->is_folded);
        json_begin_array(json, "items");
        for (size_t i = 0; i < section->items.len; i++)
            if (section->items.items[i]->values.len)
                write_item_layout(section->items.items[i], json);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_csv_rows(const Section *section, const Sheet *item, RowWriter *rows)
{
    bool is_table = item->kind == ITEM_TABLE;
    for (size_t at = 0; at < item->values.len; at++) {
        Value row = value_int((int64_t)(at / item->column_count) + 1);
        Value column = value_string(item->columns[at % item->column_count].key);
        rows_add(rows, (Value[]){value_string(section->key), value_string(item->key),
                                 is_table ? row : value_null(), is_table ? column : value_null(),
                                 item->values.items[at]});
    }
}

static void write_csv(const Document *document, Out *out, OutputStyle style)
{
    static const RowColumn columns[] = {{"section"}, {"item"}, {"row"}, {"column"}, {"value"}};
    RowWriter *rows = rows_begin(document->arena, out, style, columns, COUNT_OF(columns));
    for (size_t s = 0; s < document->sections.len; s++) {
        const Section *section = document->sections.items[s];
        for (size_t i = 0; i < section->items.len; i++)
            add_csv_rows(section, section->items.items[i], rows);
    }
    rows_end(rows);
}

void document_write(const Document *document, Out *out, OutputStyle style)
{
    if (style.format == OUTPUT_TABLE) {
        document_write_text(document, out, style);
    } else if (style.format == OUTPUT_MARKDOWN) {
        document_write_markdown(document, out);
    } else if (style.format == OUTPUT_CSV) {
        write_csv(document, out, style);
    } else {
        document_write_json(document, &(JsonWriter){out}, NULL);
        out_byte(out, '\n');
    }
}
