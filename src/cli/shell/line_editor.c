#include "cli/shell/line_editor.h"

#include <ctype.h>
#include <histedit.h>
#include <locale.h>

#include "base/dynlib.h"
#include "base/guard.h"
#include "codec/escape.h"

// clang-format off
#define EDIT_FUNCTIONS(X) \
    X(el_init) X(el_end) X(el_set) X(el_gets) X(el_line) X(el_insertstr) X(el_source) \
    X(history_init) X(history_end) X(history)
// clang-format on
DYNLIB_DECLARE(Edit, EDIT_FUNCTIONS);

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORE_LEAKS(call) (__lsan_disable(), (call), __lsan_enable())
#else
#define IGNORE_LEAKS(call) (call)
#endif

enum { HISTORY_SIZE = 2000, MAX_CHOICES_SHOWN = 60 };

struct LineEditor {
    Edit edit;
    Arena *arena;
    EditLine *line;
    History *history;
    const char *history_path, *prompt;
    ListWords list_words;
    void *context;
    unsigned char outcome; /* Of the last completion. */
};

/* libedit's callbacks get only its handle, and asking it for anything needs this table first. */
static _Thread_local LineEditor *reading;

static const char *give_prompt(EditLine *line)
{
    (void)line;
    return reading->prompt;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted and distinct. */
static StringList words_starting(LineEditor *editor, Arena *arena, Bytes start)
{
    StringList words = {0};
    editor->list_words(editor->context, arena, &words);
    VEC_SORT(&words, compare_words);
    size_t kept = 0;
    for (size_t i = 0; i < words.len; i++)
        if (strncasecmp(words.items[i], (const char *)start.ptr, start.len) == 0 &&
            (kept == 0 || strcmp(words.items[kept - 1], words.items[i]) != 0))
            words.items[kept++] = words.items[i];
    words.len = kept;
    return words;
}

static void show_choices(Arena *arena, StringList words)
{
    Out *out = out_to_fd(arena, fileno(stderr), "the terminal");
    for (size_t i = 0; i < MIN_OF(words.len, (size_t)MAX_CHOICES_SHOWN); i++) {
        out_text(out, i ? "  " : "\n");
        escape_terminal(out, bytes_of(words.items[i]));
    }
    out_text(out, words.len > MAX_CHOICES_SHOWN ? "  ...\n" : "\n");
    out_flush(out);
}

static bool complete_word(void *context, Error *err)
{
    (void)err;
    LineEditor *editor = context;
    const LineInfo *info = editor->edit.el_line(editor->line);
    const char *first = info->cursor;
    while (first > info->buffer && (isalnum((unsigned char)first[-1]) || strchr("_.", first[-1])))
        first--;
    Arena *scratch = arena_new(editor->arena);
    Bytes start =
        arena_copy(scratch, (Bytes){(const uint8_t *)first, (size_t)(info->cursor - first)});
    if (start.len == 0) {
        editor->edit.el_insertstr(editor->line, "  "); /* Indentation, as in pasted SQL. */
        editor->outcome = CC_REFRESH;
    }
    StringList words = start.len ? words_starting(editor, scratch, start) : (StringList){0};
    size_t dot = bytes_find_last_byte(start, '.');
    if (words.len == 0 && dot != BYTES_NOT_FOUND) { /* Not a module, so an alias and a column. */
        start = bytes_skip(start, dot + 1);
        words = words_starting(editor, scratch, start);
    }
    if (words.len > 0) {
        size_t common = strlen(words.items[0]);
        for (size_t i = 1; i < words.len; i++)
            while (strncasecmp(words.items[0], words.items[i], common) != 0)
                common--;
        if (common > start.len)
            editor->edit.el_insertstr(editor->line,
                                      arena_printf(scratch, "%.*s", (int)(common - start.len),
                                                   words.items[0] + start.len));
        else if (words.len > 1)
            show_choices(scratch, words);
        editor->outcome = CC_REDISPLAY;
    }
    arena_free(scratch);
    return true;
}

static unsigned char complete(EditLine *line, int key)
{
    (void)line;
    (void)key;
    Error ignored;
    reading->outcome = CC_ERROR;
    guard_run(complete_word, reading, &ignored);
    return reading->outcome;
}

static void close_editor(void *context)
{
    LineEditor *editor = context;
    if (editor->line)
        editor->edit.el_end(editor->line);
    if (editor->history)
        editor->edit.history_end(editor->history);
}

LineEditor *line_editor_open(Arena *arena, const char *history_path, ListWords list_words,
                             void *context, Error *err)
{
    LineEditor *editor = ARENA_NEW(arena, LineEditor);
    *editor = (LineEditor){
        .arena = arena, .history_path = history_path, .list_words = list_words, .context = context};
    const Edit *edit = &editor->edit;
    if (!DYNLIB_LOAD(&editor->edit, EDIT_FUNCTIONS, SONDE_LIBEDIT, err))
        return NULL;
    setlocale(LC_CTYPE, "");
    arena_on_free(arena, close_editor, editor);
    editor->line = edit->el_init("sonde", stdin, stderr, stderr);
    editor->history = edit->history_init();
    if (!editor->line || !editor->history)
        guard_escape("out of memory");

    HistEvent event;
    edit->history(editor->history, &event, H_SETSIZE, HISTORY_SIZE);
    edit->history(editor->history, &event, H_SETUNIQUE, 1);
    if (history_path)
        edit->history(editor->history, &event, H_LOAD, history_path);
    edit->el_set(editor->line, EL_HIST, edit->history, editor->history);
    edit->el_set(editor->line, EL_EDITOR, "emacs");
    edit->el_set(editor->line, EL_SIGNAL, 1);
    edit->el_set(editor->line, EL_PROMPT, give_prompt);
    /* libedit never frees its copies of these two names. */
    IGNORE_LEAKS(edit->el_set(editor->line, EL_ADDFN, "complete", "Complete a name", complete));
    edit->el_set(editor->line, EL_BIND, "^I", "complete", NULL);
    edit->el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    edit->el_source(editor->line, NULL);
    return editor;
}

const char *line_editor_read(LineEditor *editor, const char *prompt)
{
    int count;
    editor->prompt = prompt;
    reading = editor;
    const char *line = editor->edit.el_gets(editor->line, &count);
    reading = NULL;
    return line;
}

void line_editor_remember(LineEditor *editor, const char *entry)
{
    HistEvent event;
    editor->edit.history(editor->history, &event, H_ENTER, entry);
    if (editor->history_path)
        editor->edit.history(editor->history, &event, H_SAVE, editor->history_path);
}
