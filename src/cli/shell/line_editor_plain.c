/* For a build without libedit. Windows's console edits a line and keeps a history by itself. */
#include "cli/shell/line_editor.h"

#include "base/file.h"
#include "base/os/file.h"
#include "base/out.h"

enum { READ_SIZE = 16 * 1024 };

struct LineEditor {
    Out *line;
};

LineEditor *line_editor_open(Arena *arena, const char *history_path, ListWords list_words,
                             void *context, Error *err)
{
    (void)history_path, (void)list_words, (void)context, (void)err;
    LineEditor *editor = ARENA_NEW(arena, LineEditor);
    editor->line = out_to_memory(arena);
    return editor;
}

/* A read from a terminal stops at the end of a line. */
const char *line_editor_read(LineEditor *editor, const char *prompt)
{
    Out *line = editor->line;
    file_write_all(OS_STDERR, bytes_of(prompt));
    for (line->len = 0; !bytes_ends_with(out_contents(line), "\n");) {
        int64_t count = os_read(OS_STDIN, out_reserve(line, READ_SIZE), READ_SIZE);
        if (count <= 0)
            return NULL;
        line->len += (size_t)count;
    }
    if (bytes_ends_with(out_contents(line), "\r\n")) {
        line->len -= strlen("\r\n");
        out_byte(line, '\n');
    }
    return out_cstring(line);
}

void line_editor_remember(LineEditor *editor, const char *entry)
{
    (void)editor, (void)entry;
}
