/* A document as text for people. */
#include "codec/document_parts.h"
#include "codec/escape.h"
#include "codec/utf8.h"

enum { INDENT = 2, LABEL_GAP = 2, WIDEST_NOTE = 100 };

bool document_shows_item(const Sheet *item)
{
    if (item->values.len == 0)
        return false;
    if (item->kind == ITEM_FACT)
        return *item->title && item->values.items[0].type != VALUE_NULL;
    for (size_t i = 0; i < item->column_count; i++)
        if (document_shows_column(&item->columns[i]))
            return true;
    return false;
}

static void write_indented(Out *out, Bytes text)
{
    while (text.len) {
        out_repeat(out, ' ', INDENT);
        out_bytes(out, bytes_cut(&text, '\n'));
        out_byte(out, '\n');
    }
}

void document_write_value(Out *out, Value value, Unit unit)
{
    if (value.type == VALUE_REAL)
        out_text(out, units_format(unit, value.real).text);
    else
        rows_write_value(out, value, unit);
}

static void write_fact(Out *out, const Sheet *fact, size_t label_width)
{
    size_t start = out->len;
    escape_terminal(out, bytes_of(fact->title));
    size_t width = utf8_width(bytes_skip(out_contents(out), start));
    out_repeat(out, ' ', label_width - MIN_OF(width, label_width) + LABEL_GAP);
    document_write_value(out, fact->values.items[0], fact->columns[0].unit);
}

/* Breaks lines between words on a terminal. An indented line is code, and stays whole. */
static void write_note(Out *out, Bytes text, size_t width)
{
    while (text.len) {
        Bytes line = bytes_cut(&text, '\n');
        while (width && !bytes_starts_with(line, " ")) {
            Bytes fitting = utf8_take_width(line, width);
            size_t space = bytes_find_last_byte(bytes_take(line, fitting.len + 1), ' ');
            if (fitting.len == line.len || space == BYTES_NOT_FOUND)
                break;
            escape_terminal(out, bytes_take(line, space));
            out_byte(out, '\n');
            line = bytes_skip(line, space + 1);
        }
        escape_terminal(out, line);
        out_byte(out, '\n');
    }
}

static void write_table(Arena *arena, Out *out, const Sheet *sheet, OutputStyle style)
{
    if (sheet->title) {
        escape_terminal(out, bytes_of(sheet->title));
        out_text(out, ":\n");
    }
    RowWriter *rows = rows_begin(arena, out, style, sheet->columns, sheet->column_count);
    for (size_t at = 0; at < sheet->values.len; at += sheet->column_count)
        rows_add(rows, &sheet->values.items[at]);
    rows_end(rows);
}

static void write_section(Arena *arena, const Section *section, Out *out, OutputStyle style)
{
    size_t label_width = 0;
    for (size_t i = 0; i < section->items.len; i++) {
        const Sheet *item = section->items.items[i];
        if (item->kind == ITEM_FACT && document_shows_item(item))
            label_width = MAX_OF(label_width, utf8_width(bytes_of(item->title)));
    }

    Out *text = out_to_memory(arena);
    escape_terminal(text, bytes_of(section->title));
    rows_write_heading(out, style, out_contents(text));
    out_byte(out, '\n');

    style.width -= style.width > INDENT ? INDENT : 0;
    const Sheet *previous = NULL;
    for (size_t i = 0; i < section->items.len; i++) {
        const Sheet *item = section->items.items[i];
        if (!document_shows_item(item))
            continue;
        if (previous && (item->kind == ITEM_TABLE || previous->kind == ITEM_TABLE))
            out_byte(out, '\n');
        text->len = 0;
        if (item->kind == ITEM_FACT)
            write_fact(text, item, label_width);
        else if (item->kind == ITEM_NOTE)
            write_note(text, item->values.items[0].bytes, MIN_OF(style.width, (size_t)WIDEST_NOTE));
        else
            write_table(arena, text, item, style);
        write_indented(out, out_contents(text));
        previous = item;
    }
}

bool document_shows_section(const Section *section)
{
    for (size_t i = 0; i < section->items.len; i++)
        if (document_shows_item(section->items.items[i]))
            return true;
    return false;
}

void document_write_text(const Document *document, Out *out, OutputStyle style)
{
    Arena *scratch = arena_new(document->arena);
    const char *separator = "";
    for (size_t i = 0; i < document->sections.len; i++) {
        if (!document_shows_section(document->sections.items[i]))
            continue;
        out_text(out, separator);
        write_section(scratch, document->sections.items[i], out, style);
        separator = "\n";
    }
    arena_free(scratch);
}
