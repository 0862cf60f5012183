/* An icicle graph as a picture without scripts, so that it shows wherever an image does. */
#include "analysis/profile/flame.h"
#include "analysis/profile/tree.h"
#include "codec/escape.h"
#include "codec/utf8.h"

enum { WIDTH = 1200, MARGIN = 10, HEADER_HEIGHT = 52, ROW_HEIGHT = 17, LEGEND_STEP = 130 };

static const double NARROWEST_BOX = 0.2;
static const double GLYPH_WIDTH = 6.7; /* Of the monospaced font, at 11 pixels. */

/* By CodeOwner. */
static const struct {
    const char *class, *label;
} OWNERS[] = {{"app", "App"},
              {"managed", "Platform managed"},
              {"native", "Native libraries"},
              {"kernel", "Kernel"}};

static const char STYLE[] =
    "<style>text{font:11px ui-monospace,Menlo,'DejaVu Sans Mono',monospace;fill:#14171d}"
    ".title{font:600 15px system-ui,sans-serif}.page{fill:#fff}.all{fill:#e9ecf0}"
    ".app{fill:#90baf4}.managed{fill:#a9dfbb}.native{fill:#f9c48f}.kernel{fill:#c2c5ca}"
    "@media(prefers-color-scheme:dark){text{fill:#f4f6fa}.page{fill:#16181d}.all{fill:#2a2e36}"
    ".app{fill:#2c5387}.managed{fill:#407351}.native{fill:#8b5927}.kernel{fill:#55585d}}"
    "</style>\n";

typedef struct {
    Out *out;
    const char *noun; /* What a weight counts, where it has no unit. */
    Unit unit;
    double whole;
} Picture;

static void write_weight(const Picture *picture, int64_t weight)
{
    out_text(picture->out, units_format(picture->unit, (double)weight).text);
    if (picture->unit != UNIT_NS && picture->unit != UNIT_BYTES) {
        out_byte(picture->out, ' ');
        escape_markup(picture->out, bytes_of(picture->noun));
    }
}

static double width_of(const Picture *picture, int64_t weight)
{
    return picture->whole > 0 ? (double)weight / picture->whole * (WIDTH - 2 * MARGIN) : 0;
}

static void write_box(const Picture *picture, const char *class, Bytes name, int64_t weight,
                      double x, size_t row)
{
    Out *out = picture->out;
    double width = width_of(picture, weight);
    size_t y = HEADER_HEIGHT + row * ROW_HEIGHT;
    out_text(out, "<g><title>");
    escape_markup(out, name);
    out_text(out, " (");
    write_weight(picture, weight);
    out_printf(out, ", %.2f%%)</title>", 100 * width / (WIDTH - 2 * MARGIN));
    out_printf(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\"/>", class,
               x, y, width > 2 ? width - 0.7 : width, ROW_HEIGHT - 1);

    size_t room = (size_t)(MAX_OF(width - 5, 0) / GLYPH_WIDTH);
    if (room >= 3) {
        bool fits = utf8_take_width(name, room).len == name.len;
        out_printf(out, "<text x=\"%.1f\" y=\"%zu\">", x + 3, y + 12);
        escape_markup(out, fits ? name : utf8_take_width(name, room - 1));
        out_text(out, fits ? "</text>" : "…</text>");
    }
    out_text(out, "</g>\n");
}

static void write_header(const Picture *picture, const Flame *flame, int64_t weight, size_t rows)
{
    Out *out = picture->out;
    size_t height = HEADER_HEIGHT + rows * ROW_HEIGHT + MARGIN;
    out_printf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
        "viewBox=\"0 0 %d %zu\">\n%s<rect class=\"page\" width=\"100%%\" height=\"100%%\"/>\n"
        "<text class=\"title\" x=\"%d\" y=\"22\">",
        WIDTH, height, WIDTH, height, STYLE, MARGIN);
    escape_markup(out, bytes_of(flame->title));
    out_printf(out, "</text>\n<text x=\"%d\" y=\"42\">", MARGIN);
    escape_markup(out, bytes_of(profile_label(flame->profile, flame_measure(flame))));
    out_text(out, ": ");
    write_weight(picture, weight);
    out_text(out, "</text>\n");
    int x = WIDTH - MARGIN - (int)COUNT_OF(OWNERS) * LEGEND_STEP;
    for (size_t i = 0; i < COUNT_OF(OWNERS); i++, x += LEGEND_STEP) {
        out_printf(out,
                   "<rect class=\"%s\" x=\"%d\" y=\"33\" width=\"10\" height=\"10\"/>"
                   "<text x=\"%d\" y=\"42\">%s</text>\n",
                   OWNERS[i].class, x, x + 14, OWNERS[i].label);
    }
}

void flame_write_svg(Arena *arena, const Flame *flame, Out *out)
{
    const Profile *profile = flame->profile;
    const ProfileMeasure *measure = flame_measure(flame);
    Arena *scratch = arena_new(arena);
    CallTree tree = tree_build(scratch, profile, &measure->entries, TREE_BY_WEIGHT);
    Picture picture = {out_to_memory(scratch), profile_cstring(profile, measure->name),
                       measure->unit, (double)tree.total.weight};

    write_box(&picture, "all", BYTES("All"), tree.total.weight, MARGIN, 0);
    VEC(double) next_x = {0}; /* By depth. */
    VEC_PUSH(scratch, &next_x, MARGIN);
    for (uint32_t at = tree.first; at != PROFILE_ROOT;) {
        const TreeNode *node = &tree.nodes[at];
        double width = width_of(&picture, node->total.weight);
        bool shown = width >= NARROWEST_BOX && width <= WIDTH;
        if (shown) {
            const ProfileFunction *function = profile_leaf(profile, at);
            double x = next_x.items[node->depth];
            write_box(&picture, OWNERS[function->owner].class,
                      profile_text(profile, function->name), node->total.weight, x,
                      node->depth + 1);
            VEC_EXTEND_TO(scratch, &next_x, node->depth + 2);
            next_x.items[node->depth] = x + width;
            next_x.items[node->depth + 1] = x;
        }
        at = tree_next(&tree, at, shown);
    }

    Bytes boxes = out_contents(picture.out);
    picture.out = out;
    write_header(&picture, flame, tree.total.weight, next_x.len);
    out_bytes(out, boxes);
    out_text(out, "</svg>\n");
    arena_free(scratch);
}
