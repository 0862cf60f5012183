#include "analysis/profile/flame.h"

#include "analysis/profile/tree.h"
#include "codec/escape.h"
#include "codec/page.h"

static const struct {
    const char *ending;
    FlameFormat format;
} ENDINGS[] = {
    {".html", FLAME_HTML},     {".htm", FLAME_HTML},   {".svg", FLAME_SVG},
    {".folded", FLAME_FOLDED}, {".txt", FLAME_FOLDED}, {".collapsed", FLAME_FOLDED},
};

bool flame_format_of(const char *path, FlameFormat *format)
{
    Bytes name = bytes_of(path);
    Bytes ending = bytes_skip(name, bytes_find_last_byte(name, '.'));
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        if (bytes_is_ignoring_case(ending, ENDINGS[i].ending)) {
            *format = ENDINGS[i].format;
            return true;
        }
    }
    return false;
}

void flame_write(Arena *arena, const Flame *flame, FlameFormat format, Out *out)
{
    if (format == FLAME_HTML)
        flame_write_html(arena, flame, out);
    else if (format == FLAME_SVG)
        flame_write_svg(arena, flame, out);
    else
        flame_write_folded(arena, flame, out);
}

bool flame_write_file(Arena *arena, const Flame *flame, FlameFormat format, const char *path,
                      Error *err)
{
    Out *out = out_to_file(arena, path, err);
    if (!out)
        return false;
    flame_write(arena, flame, format, out);
    return out_finish(out, err);
}

void flame_write_html(Arena *arena, const Flame *flame, Out *out)
{
    page_begin(out, "flame", flame->title,
               "`sonde flame -o flame.svg` draws a picture that does not.");
    page_begin_data(out, "profile");
    flame_write_json(arena, flame, &(JsonWriter){out}, NULL);
    page_end_data(out);
    page_end(out, "flame");
}

/* The folded format has no escapes, so a name must hold neither a semicolon nor a line break. */
static StrId folded_name(Profile *folded, Out *buffer, Bytes name)
{
    buffer->len = 0;
    escape_terminal(buffer, name);
    for (size_t i = 0; i < buffer->len; i++)
        buffer->data[i] = buffer->data[i] == ';' ? ':' : buffer->data[i];
    return profile_intern(folded, out_contents(buffer));
}

static uint32_t folded_function(Profile *folded, Out *buffer, Bytes name)
{
    return profile_function(folded, (ProfileFunction){folded_name(folded, buffer, name)});
}

/* The measure with functions known by name alone, so that no line is written twice. */
static ProfileMeasure *fold(Profile *folded, const Flame *flame)
{
    const Profile *profile = flame->profile;
    const ProfileMeasure *measure = flame_measure(flame);
    Out *buffer = out_to_memory(folded->arena);
    uint32_t *functions = ARENA_ARRAY(folded->arena, uint32_t, profile->functions.len);
    for (size_t i = 0; i < profile->functions.len; i++)
        functions[i] = folded_function(folded, buffer,
                                       profile_text(profile, profile->functions.items[i].name));

    ProfileMeasure *result = profile_measure(folded, BYTES(""), measure->unit);
    IntMap copies = {0}; /* By outermost stack in `folded`, and stack in `profile`. */
    VEC(uint32_t) uncopied = {0};
    for (size_t i = 0; i < measure->entries.len; i++) {
        ProfileEntry entry = measure->entries.items[i];
        uint32_t base = PROFILE_ROOT;
        if (flame->by_thread) {
            Bytes name = profile_text(profile, profile->threads.items[entry.thread].name);
            base = profile_stack(folded, PROFILE_ROOT, folded_function(folded, buffer, name));
        }
        uint32_t at = entry.stack;
        for (; at != PROFILE_ROOT && !intmap_find(&copies, intmap_pair(base, at));
             at = profile->stacks.items[at].parent)
            VEC_PUSH(folded->arena, &uncopied, at);
        entry.stack = (uint32_t)intmap_get(&copies, intmap_pair(base, at), base);
        while (uncopied.len > 0) {
            at = uncopied.items[--uncopied.len];
            entry.stack =
                profile_stack(folded, entry.stack, functions[profile->stacks.items[at].function]);
            intmap_put(folded->arena, &copies, intmap_pair(base, at), entry.stack);
        }
        entry.thread = 0;
        profile_add(folded, result, entry);
    }
    return result;
}

void flame_write_folded(Arena *arena, const Flame *flame, Out *out)
{
    Arena *scratch = arena_new(arena);
    Profile *folded = profile_new(scratch);
    const ProfileMeasure *measure = fold(folded, flame);
    CallTree tree = tree_build(scratch, folded, &measure->entries, TREE_BY_NAME);
    Out *line = out_to_memory(scratch);
    size_t *lengths = ARENA_ARRAY(scratch, size_t, folded->stacks.len); /* Of each stack's line. */
    for (uint32_t at = tree.first; at != PROFILE_ROOT; at = tree_next(&tree, at, true)) {
        const TreeNode *node = &tree.nodes[at];
        line->len = node->depth > 0 ? lengths[folded->stacks.items[at].parent] : 0;
        if (node->depth > 0)
            out_byte(line, ';');
        out_bytes(line, profile_text(folded, profile_leaf(folded, at)->name));
        lengths[at] = line->len;

        int64_t count = flame->count_samples ? node->self.samples : node->self.weight;
        if (count > 0) {
            out_bytes(out, out_contents(line));
            out_byte(out, ' ');
            out_int(out, count);
            out_byte(out, '\n');
        }
    }
    arena_free(scratch);
}
