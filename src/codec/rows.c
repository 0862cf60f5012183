#include "codec/rows.h"

#include "base/intmap.h"
#include "base/vec.h"
#include "codec/escape.h"
#include "codec/json_writer.h"
#include "codec/utf8.h"

enum { ROWS_FOR_WIDTHS = 10000, GAP = 2, NARROWEST_TEXT = 12, WIDEST_PADDING = 160 };

typedef struct {
    size_t column;
    size_t width;
    bool has_text; /* Text is set left, numbers right. */
    bool is_shortened;
} Layout;

struct RowWriter {
    Arena *arena;
    Out *out;
    OutputStyle style;
    const RowColumn *columns;
    size_t column_count, row_count;
    const char **json_keys; /* By column; no two are the same. */
    Out *for_terminal; /* Where CSV is shown on a terminal: a field without its control characters.
                        */

    VEC(Layout) shown;
    Out *held;             /* The text of cells that are not yet written, headings first. */
    VEC(size_t) held_ends; /* Where each of them ends. */
    bool is_laid_out;
};

void rows_write_value(Out *out, Value value, Unit unit)
{
    if (value.type == VALUE_TEXT)
        escape_terminal(out, value.bytes);
    else if (value.type == VALUE_BLOB)
        out_hex(out, value.bytes);
    else if (value.type == VALUE_BOOL)
        out_text(out, value.integer ? "yes" : "no");
    else if (value.type == VALUE_INT && unit == UNIT_NONE)
        out_int(out, value.integer);
    else if (value.type == VALUE_REAL && unit == UNIT_NONE)
        out_real(out, value.real);
    else if (value.type != VALUE_NULL)
        out_text(
            out,
            units_format(unit, value.type == VALUE_INT ? (double)value.integer : value.real).text);
}

void rows_write_heading(Out *out, OutputStyle style, Bytes text)
{
    out_text(out, style.colour ? "\033[1m" : "");
    out_bytes(out, text);
    out_text(out, style.colour ? "\033[0m" : "");
}

static void hold_cell(RowWriter *writer, Layout *layout, Value value, Unit unit)
{
    size_t start = writer->held->len;
    rows_write_value(writer->held, value, unit);
    VEC_PUSH(writer->arena, &writer->held_ends, writer->held->len);
    if (!writer->is_laid_out) {
        size_t width = utf8_width(bytes_skip(out_contents(writer->held), start));
        layout->width = MAX_OF(layout->width, width);
    }
}

/* Takes from the widest text column until the table fits or none can give more. */
static void fit_to_width(RowWriter *writer)
{
    size_t total = 0;
    for (size_t i = 0; i < writer->shown.len; i++) {
        Layout *layout = &writer->shown.items[i];
        /* One long cell must not pad every other row. */
        size_t most = writer->style.width ? writer->style.width : WIDEST_PADDING;
        layout->is_shortened = writer->style.width && layout->has_text && layout->width > most;
        layout->width = MIN_OF(layout->width, most);
        total += layout->width + (i ? GAP : 0);
    }
    for (; writer->style.width && total > writer->style.width; total--) {
        Layout *widest = NULL;
        for (size_t i = 0; i < writer->shown.len; i++) {
            Layout *layout = &writer->shown.items[i];
            if (layout->has_text && layout->width > (widest ? widest->width : NARROWEST_TEXT))
                widest = layout;
        }
        if (!widest)
            return;
        widest->width--;
        widest->is_shortened = true;
    }
}

/* `owed` is the spaces not yet written, which are dropped at the end of a line. */
static void write_cell(RowWriter *writer, const Layout *layout, Bytes text, bool is_heading,
                       size_t *owed)
{
    size_t width = utf8_width(text);
    bool is_cut = layout->is_shortened && width > layout->width;
    if (is_cut) {
        text = utf8_take_width(text, layout->width - 1);
        width = utf8_width(text) + 1;
    }
    size_t padding = layout->width - MIN_OF(width, layout->width);
    if (text.len == 0) {
        *owed += padding + GAP;
        return;
    }
    out_repeat(writer->out, ' ', *owed + (layout->has_text ? 0 : padding));
    if (is_heading)
        rows_write_heading(writer->out, writer->style, text);
    else
        out_bytes(writer->out, text);
    out_text(writer->out, is_cut ? "…" : "");
    *owed = (layout->has_text ? padding : 0) + GAP;
}

static void write_held(RowWriter *writer)
{
    if (writer->shown.len == 0)
        return;
    size_t heading_count = writer->is_laid_out ? 0 : writer->shown.len;
    if (!writer->is_laid_out)
        fit_to_width(writer);
    writer->is_laid_out = true;

    Bytes held = out_contents(writer->held);
    size_t start = 0, owed = 0;
    for (size_t i = 0; i < writer->held_ends.len; start = writer->held_ends.items[i++]) {
        size_t position = i % writer->shown.len;
        Bytes text = bytes_slice(held, start, writer->held_ends.items[i] - start);
        write_cell(writer, &writer->shown.items[position], text, i < heading_count, &owed);
        if (position + 1 == writer->shown.len) {
            out_byte(writer->out, '\n');
            owed = 0;
        }
    }
    writer->held->len = writer->held_ends.len = 0;
}

static void begin_table(RowWriter *writer)
{
    writer->held = out_to_memory(writer->arena);
    for (size_t i = 0; i < writer->column_count; i++) {
        const RowColumn *column = &writer->columns[i];
        if (column->label && !*column->label)
            continue;
        VEC_PUSH(writer->arena, &writer->shown, (Layout){.column = i});
        hold_cell(writer, &VEC_LAST(&writer->shown),
                  value_string(column->label ? column->label : column->key), UNIT_NONE);
    }
}

static void add_table_row(RowWriter *writer, const Value *values)
{
    for (size_t i = 0; i < writer->shown.len; i++) {
        Layout *layout = &writer->shown.items[i];
        Value value = values[layout->column];
        if (!writer->is_laid_out && value.type >= VALUE_BOOL)
            layout->has_text = true;
        hold_cell(writer, layout, value, writer->columns[layout->column].unit);
    }
    if (writer->row_count >= ROWS_FOR_WIDTHS)
        write_held(writer);
}

static void write_csv_field(const RowWriter *writer, size_t column, Value value)
{
    Out *out = writer->out;
    if (column)
        out_byte(out, ',');
    if (value.type == VALUE_TEXT && writer->for_terminal) {
        writer->for_terminal->len = 0;
        escape_terminal(writer->for_terminal, value.bytes);
        value.bytes = out_contents(writer->for_terminal);
    }
    if (value.type == VALUE_TEXT)
        escape_csv(out, value.bytes);
    else if (value.type == VALUE_BOOL)
        out_text(out, value.integer ? "true" : "false");
    else
        rows_write_value(out, value, UNIT_NONE);
}

/* Keys are compared as they are written, since all invalid bytes become one character there. */
static bool claim_key(Arena *arena, IntMap *taken, Out *written, const char *key)
{
    bool is_new;
    written->len = 0;
    escape_json(written, bytes_of(key));
    intmap_slot(arena, taken, hash_bytes(out_contents(written)), &is_new);
    return is_new;
}

/* A reader keeps only one of two equal keys. So a key that an earlier column has becomes "name:1",
 * "name:2" and so on, as in a table that SQLite makes of such a result. */
static const char **distinct_keys(Arena *arena, const RowColumn *columns, size_t count)
{
    const char **keys = ARENA_ARRAY(arena, const char *, count);
    Out *written = out_to_memory(arena);
    IntMap taken = {0};
    for (size_t i = 0; i < count; i++)
        keys[i] = claim_key(arena, &taken, written, columns[i].key) ? columns[i].key : NULL;
    Out *numbered = out_to_memory(arena);
    for (size_t i = 0; i < count; i++) {
        for (size_t number = 1; !keys[i]; number++) {
            numbered->len = 0;
            out_printf(numbered, "%s:%zu", columns[i].key, number);
            if (claim_key(arena, &taken, written, out_cstring(numbered)))
                keys[i] = arena_cstring(arena, out_contents(numbered));
        }
    }
    return keys;
}

static void add_json_row(const RowWriter *writer, const Value *values)
{
    out_text(writer->out, writer->row_count ? ",\n" : "\n");
    JsonWriter json = {writer->out};
    json_begin_object(&json, NULL);
    for (size_t i = 0; i < writer->column_count; i++)
        json_put(&json, writer->json_keys[i], values[i]);
    json_end_object(&json);
}

RowWriter *rows_begin(Arena *arena, Out *out, OutputStyle style, const RowColumn *columns,
                      size_t column_count)
{
    RowWriter *writer = ARENA_NEW(arena, RowWriter);
    *writer = (RowWriter){arena, out, style, columns, column_count};
    if (style.format == OUTPUT_TABLE) {
        begin_table(writer);
    } else if (style.format == OUTPUT_JSON) {
        writer->json_keys = distinct_keys(arena, columns, column_count);
        out_byte(out, '[');
    } else {
        writer->for_terminal = style.width ? out_to_memory(arena) : NULL;
        for (size_t i = 0; i < column_count; i++)
            write_csv_field(writer, i, value_string(columns[i].key));
        out_text(out, "\r\n");
    }
    return writer;
}

void rows_add(RowWriter *writer, const Value *values)
{
    if (writer->style.format == OUTPUT_TABLE) {
        add_table_row(writer, values);
    } else if (writer->style.format == OUTPUT_JSON) {
        add_json_row(writer, values);
    } else {
        for (size_t i = 0; i < writer->column_count; i++)
            write_csv_field(writer, i, values[i]);
        out_text(writer->out, "\r\n");
    }
    writer->row_count++;
}

void rows_end(RowWriter *writer)
{
    if (writer->style.format == OUTPUT_TABLE)
        write_held(writer);
    else if (writer->style.format == OUTPUT_JSON)
        out_text(writer->out, writer->row_count ? "\n]\n" : "]\n");
}
