/* A document as GitHub's and GitLab's Markdown, for a pull request. */
#include "codec/document_parts.h"
#include "codec/escape.h"

typedef struct {
    Out *out;
    Out *buffer;
} Markdown;

static void write_value(const Markdown *markdown, Value value, Unit unit)
{
    if (value.type != VALUE_TEXT) {
        markdown->buffer->len = 0;
        document_write_value(markdown->buffer, value, unit);
        value.bytes = out_contents(markdown->buffer);
    }
    /* Indentation shows that a row belongs to the one above. */
    if (bytes_starts_with(value.bytes, " "))
        out_text(markdown->out, "&emsp;");
    escape_markdown(markdown->out, bytes_trim(value.bytes));
}

static bool holds_text(const Sheet *sheet, size_t column)
{
    for (size_t at = column; at < sheet->values.len; at += sheet->column_count)
        if (sheet->values.items[at].type == VALUE_TEXT)
            return true;
    return false;
}

static void write_table(const Markdown *markdown, const Sheet *sheet)
{
    Out *out = markdown->out;
    if (sheet->title) {
        escape_markdown(out, bytes_of(sheet->title));
        out_text(out, ":\n\n");
    }
    for (size_t i = 0; i < sheet->column_count; i++) {
        const RowColumn *column = &sheet->columns[i];
        if (!document_shows_column(column))
            continue;
        out_text(out, "| ");
        escape_markdown(out, bytes_of(column->label ? column->label : column->key));
        out_byte(out, ' ');
    }
    out_text(out, "|\n");
    for (size_t i = 0; i < sheet->column_count; i++)
        if (document_shows_column(&sheet->columns[i]))
            out_text(out, holds_text(sheet, i) ? "|---" : "|--:");
    out_text(out, "|\n");
    for (size_t at = 0; at < sheet->values.len; at += sheet->column_count) {
        for (size_t i = 0; i < sheet->column_count; i++) {
            if (!document_shows_column(&sheet->columns[i]))
                continue;
            out_text(out, "| ");
            write_value(markdown, sheet->values.items[at + i], sheet->columns[i].unit);
            out_byte(out, ' ');
        }
        out_text(out, "|\n");
    }
}

/* Each line is a block of its own. An indented one is code, in which nothing is markup. */
static void write_note(Out *out, Bytes text)
{
    for (const char *gap = ""; text.len; gap = "\n") {
        Bytes line = bytes_cut(&text, '\n');
        out_text(out, gap);
        if (bytes_starts_with(line, " ")) {
            out_text(out, "    ");
            escape_terminal(out, bytes_trim(line));
        } else {
            escape_markdown(out, line);
        }
        out_byte(out, '\n');
    }
}

static void write_items(const Markdown *markdown, const Section *section)
{
    Out *out = markdown->out;
    bool follows_fact = false;
    for (size_t i = 0; i < section->items.len; i++) {
        const Sheet *item = section->items.items[i];
        if (!document_shows_item(item))
            continue;
        if (!follows_fact || item->kind != ITEM_FACT)
            out_byte(out, '\n');
        follows_fact = item->kind == ITEM_FACT;
        if (item->kind == ITEM_TABLE) {
            write_table(markdown, item);
        } else if (item->kind == ITEM_NOTE) {
            write_note(out, item->values.items[0].bytes);
        } else {
            out_text(out, "- ");
            escape_markdown(out, bytes_of(item->title));
            out_text(out, ": ");
            write_value(markdown, item->values.items[0], item->columns[0].unit);
            out_byte(out, '\n');
        }
    }
}

void document_write_markdown(const Document *document, Out *out)
{
    Markdown markdown = {.out = out, .buffer = out_to_memory(document->arena)};
    bool is_first = true;
    for (size_t i = 0; i < document->sections.len; i++) {
        const Section *section = document->sections.items[i];
        if (!document_shows_section(section))
            continue;
        if (section->is_folded) {
            out_text(out, "\n<details><summary>");
            markdown.buffer->len = 0;
            escape_terminal(markdown.buffer, bytes_of(section->title));
            escape_markup(out, out_contents(markdown.buffer));
            out_text(out, "</summary>\n");
        } else {
            out_text(out, is_first ? "### " : "\n#### ");
            escape_markdown(out, bytes_of(section->title));
            out_byte(out, '\n');
        }
        write_items(&markdown, section);
        if (section->is_folded)
            out_text(out, "\n</details>\n");
        is_first = false;
    }
}
