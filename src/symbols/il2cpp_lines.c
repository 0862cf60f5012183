#include "symbols/il2cpp_lines.h"

#include <jansson.h>

#include "base/path.h"
#include "store/strpool.h"
#include "symbols/il2cpp_names.h"
#include "symbols/source_files.h"

typedef struct {
    int64_t cpp_line;
    SourcePlace place;
} Mark;

typedef struct {
    VEC(Mark) marks;
    VEC(Bytes) lines; /* Empty unless the C++ itself was found. */
    const char *name; /* Of that. */
    bool is_stale;
} Generated;

struct Il2cppLines {
    FileIndex *index;
    StrPool *names;         /* Of generated files, without folders, since those differ. */
    VEC(Generated *) files; /* By id in `names`. */
    bool has_read_json;
    json_t *json;
};

static void release_json(void *context)
{
    json_decref(((Il2cppLines *)context)->json);
}

Il2cppLines *il2cpp_lines_new(FileIndex *index)
{
    Il2cppLines *lines = ARENA_NEW(index->arena, Il2cppLines);
    *lines = (Il2cppLines){.index = index, .names = strpool_new(index->arena)};
    arena_on_free(index->arena, release_json, lines);
    return lines;
}

/* Nothing in these files tells which build they are of, so of two that differ neither is used. */
static const IndexedFile *read_only_one(FileIndex *index, Arena *arena, const IndexedFiles *files,
                                        Bytes wanted, Bytes *text)
{
    const IndexedFile *chosen = NULL;
    for (size_t i = 0; i < files->len; i++) {
        const IndexedFile *file = &files->items[i];
        Bytes contents;
        if ((wanted.len > 0 && !bytes_equal(path_last_name(file->name), wanted)) ||
            !file_index_read_text(index, arena, file, &contents))
            continue;
        if (chosen && !bytes_equal(contents, *text)) {
            monitor_warn(index->monitor,
                         "%s and %s differ, so neither is used; give --symdir only the right one",
                         chosen->name, file->name);
            return NULL;
        }
        chosen = file;
        *text = contents;
    }
    return chosen;
}

static void read_json(Il2cppLines *lines)
{
    FileIndex *index = lines->index;
    Arena *scratch = arena_new(index->arena);
    Bytes text = {0};
    const IndexedFile *file = read_only_one(index, scratch, &index->line_maps, (Bytes){0}, &text);
    json_error_t error;
    lines->has_read_json = true;
    if (file && !(lines->json = json_loadb((const char *)text.ptr, text.len, 0, &error)))
        monitor_warn(index->monitor, "%s is damaged at line %d, so C# lines are missing",
                     file->name, error.line);
    arena_free(scratch);
}

static int compare_marks(const void *a, const void *b)
{
    return COMPARE(((const Mark *)a)->cpp_line, ((const Mark *)b)->cpp_line);
}

/* {C++ FILE: {C# FILE: {"C++ LINE": C# LINE}}} */
static void add_listed_marks(Il2cppLines *lines, Bytes name, Generated *file)
{
    if (!lines->has_read_json)
        read_json(lines);
    const char *cpp, *source, *key;
    json_t *sources, *marks, *line;
    json_object_foreach(lines->json, cpp, sources)
    {
        if (!bytes_equal(source_file_name(bytes_of(cpp)), name))
            continue;
        json_object_foreach(sources, source, marks)
        {
            json_object_foreach(marks, key, line)
            {
                Mark mark = {.place = {bytes_of(source), json_integer_value(line)}};
                if (bytes_to_int(bytes_of(key), &mark.cpp_line))
                    VEC_PUSH(lines->index->arena, &file->marks, mark);
            }
        }
    }
    VEC_SORT(&file->marks, compare_marks);
}

/* "//<source_info:Assets/Player.cs:12>" */
static void add_comment_marks(Arena *arena, Bytes text, Generated *file)
{
    while (text.len > 0) {
        Bytes line = bytes_trim(bytes_cut(&text, '\n'));
        VEC_PUSH(arena, &file->lines, line);
        if (!bytes_eat(&line, "//<source_info:"))
            continue;
        size_t colon = bytes_find_last_byte(line, ':');
        Bytes number = bytes_skip(bytes_skip(line, colon), 1);
        Mark mark = {.cpp_line = (int64_t)file->lines.len, .place = {bytes_take(line, colon)}};
        if (bytes_to_int(bytes_cut(&number, '>'), &mark.place.line))
            VEC_PUSH(arena, &file->marks, mark);
    }
}

static Generated *find_generated(Il2cppLines *lines, Bytes name)
{
    FileIndex *index = lines->index;
    StrId id = strpool_intern(lines->names, name);
    VEC_EXTEND_TO(index->arena, &lines->files, id.index + 1);
    if (lines->files.items[id.index])
        return lines->files.items[id.index];
    Generated *file = lines->files.items[id.index] = ARENA_NEW(index->arena, Generated);
    Bytes text = {0};
    const IndexedFile *cpp = read_only_one(index, index->arena, &index->cpp_files, name, &text);
    if (cpp) {
        file->name = cpp->name;
        add_comment_marks(index->arena, text, file);
    }
    if (file->marks.len == 0)
        add_listed_marks(lines, name, file);
    return file;
}

/* Unity writes over its C++ at each build. If that has changed, so has the JSON beside it. */
static void check_build(FileIndex *index, Generated *file, Bytes definition, int64_t first_line)
{
    if (file->lines.len == 0 || file->is_stale)
        return;
    file->is_stale = (uint64_t)first_line > file->lines.len ||
                     bytes_find(file->lines.items[first_line - 1], definition) == BYTES_NOT_FOUND;
    if (file->is_stale)
        monitor_warn(index->monitor, "%s is of another build, so its C# lines are not used",
                     file->name);
}

static const Mark *last_mark_until(const Generated *file, int64_t line)
{
    size_t low = 0, high = file->marks.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->marks.items[middle].cpp_line <= line)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &file->marks.items[low - 1] : NULL;
}

void il2cpp_lines_translate(Il2cppLines *lines, Bytes function, int64_t first_line,
                            SourcePlace *place)
{
    Il2cppSymbol symbol;
    if (first_line <= 0 || !bytes_ends_with(place->file, ".cpp") ||
        !il2cpp_parse(function, &symbol))
        return;
    Generated *file = find_generated(lines, source_file_name(place->file));
    check_build(lines->index, file, symbol.definition, first_line);
    const Mark *mark = file->is_stale ? NULL : last_mark_until(file, place->line);
    enum { HIDDEN_LINE = 0xfeefee }; /* What the C# compiler gives code of its own. */
    if (mark && mark->cpp_line >= first_line && mark->place.line > 0 &&
        mark->place.line != HIDDEN_LINE && !bytes_is(mark->place.file, "<no-source>"))
        *place = mark->place;
}
