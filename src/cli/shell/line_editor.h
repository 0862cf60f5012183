/* Reads lines from the terminal, with editing, history and completion, through libedit. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct LineEditor LineEditor;

/* Appends every word that Tab may complete to. */
typedef void (*ListWords)(void *context, Arena *arena, StringList *words);

/* Lives as long as `arena`. `history_path` may be NULL. NULL on failure. */
LineEditor *line_editor_open(Arena *arena, const char *history_path, ListWords list_words,
                             void *context, Error *err);
/* With its line ending; valid until the next call. NULL at the end of input, or after a signal. */
const char *line_editor_read(LineEditor *editor, const char *prompt);
/* Adds to the history, and saves it. */
void line_editor_remember(LineEditor *editor, const char *entry);
