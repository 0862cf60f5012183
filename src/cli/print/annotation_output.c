#include "cli/print/annotation_output.h"

#include <inttypes.h>

#include "codec/escape.h"
#include "codec/utf8.h"

enum { TAB_WIDTH = 4, LINE_COLUMN = 74 };

typedef struct {
    Out *out, *line;
    OutputStyle style;
    const Annotation *annotation;
} Printer;

static void end_line(Printer *printer, bool is_bold)
{
    Bytes text = out_contents(printer->line);
    while (bytes_ends_with(text, " "))
        text.len--;
    if (is_bold)
        rows_write_heading(printer->out, printer->style, text);
    else
        out_bytes(printer->out, text);
    out_byte(printer->out, '\n');
    printer->line->len = 0;
}

static void put_share(Out *line, int64_t part, int64_t whole)
{
    out_printf(line, "%6s  ",
               part && whole ? units_format(UNIT_SHARE, (double)part / (double)whole).text : "");
}

static void put_text(Out *line, Bytes text)
{
    for (size_t start = line->len; text.len > 0;) {
        escape_terminal(line, bytes_cut(&text, '\t'));
        size_t width = utf8_width(bytes_skip(out_contents(line), start));
        out_repeat(line, ' ', text.len > 0 ? TAB_WIDTH - width % TAB_WIDTH : 0);
    }
}

static void print_row(Printer *printer, const ListingRow *row, bool is_code, bool is_hottest)
{
    const Annotation *annotation = printer->annotation;
    Out *line = printer->line;
    if (row->follows_gap)
        out_printf(printer->out, "%38s\n", "...");
    put_share(line, row->self, annotation->total);
    put_share(line, row->total, annotation->total);
    out_printf(line, "%9s  ",
               row->total ? units_format(annotation->measure->unit, (double)row->total).text : "");
    out_printf(line, is_code ? "%#11" PRIx64 "  " : "%11" PRIu64 "  ", row->position);
    put_text(line, row->text);
    if (row->line.len > 0) {
        size_t width = utf8_width(out_contents(line));
        if (row->text.len > 0)
            out_repeat(line, ' ', width + 2 < LINE_COLUMN ? LINE_COLUMN - width : 2);
        escape_terminal(line, row->line);
    }
    end_line(printer, is_hottest);
}

static void print_listing(Printer *printer, const Listing *listing, bool is_code)
{
    out_byte(printer->out, '\n');
    escape_terminal(printer->line, bytes_of(listing->title));
    end_line(printer, true);
    for (Bytes note = bytes_of(listing->note); note.len > 0; end_line(printer, false))
        escape_terminal(printer->line, bytes_cut(&note, '\n'));
    Unit unit = printer->annotation->measure->unit;
    out_printf(printer->out, "%6s  %6s  %9s  %11s\n", "Self", "Total",
               unit == UNIT_NS      ? "Time"
               : unit == UNIT_BYTES ? "Size"
                                    : "Count",
               is_code ? "Address" : "Line");
    int64_t most = 1;
    for (size_t i = 0; i < listing->rows.len; i++)
        most = MAX_OF(most, listing->rows.items[i].total);
    for (size_t i = 0; i < listing->rows.len; i++)
        print_row(printer, &listing->rows.items[i], is_code, listing->rows.items[i].total == most);
}

static void print_annotation(Printer *printer, const Profile *profile)
{
    const Annotation *annotation = printer->annotation;
    const ProfileMeasure *measure = annotation->measure;
    escape_terminal(printer->line, annotation->name);
    out_text(printer->line, annotation->library.len ? " in " : "");
    escape_terminal(printer->line, bytes_basename(annotation->library));
    end_line(printer, true);
    escape_terminal(printer->out, profile_text(profile, measure->name));
    out_printf(
        printer->out, ": self %s, total %s (%s of all). Shares below are of this total.\n",
        units_format(measure->unit, (double)annotation->self).text,
        units_format(measure->unit, (double)annotation->total).text,
        units_format(UNIT_SHARE, (double)annotation->total / (double)MAX_OF(measure->weight, 1))
            .text);
    if (annotation->sources.len == 0)
        out_text(printer->out, "No source lines: give --symdir files that were built with -g.\n");
    for (size_t i = 0; i < annotation->sources.len; i++)
        print_listing(printer, &annotation->sources.items[i], false);
    for (size_t i = 0; i < annotation->code.len; i++)
        print_listing(printer, &annotation->code.items[i], true);
}

void annotations_print(Arena *arena, Out *out, OutputStyle style, const Annotations *annotations)
{
    Printer printer = {.out = out, .line = out_to_memory(arena), .style = style};
    for (size_t i = 0; i < annotations->list.len; i++) {
        out_text(out, i > 0 ? "\n" : "");
        printer.annotation = &annotations->list.items[i];
        print_annotation(&printer, annotations->profile);
    }
    if (annotations->left_out > 0)
        out_printf(out, "\n%s more function%s; --top 0 shows all.\n",
                   units_format(UNIT_COUNT, (double)annotations->left_out).text,
                   annotations->left_out == 1 ? " matches" : "s match");
}
