/* Runs SQL on one recording for `sonde query`: a script, or whatever is typed. */
#pragma once

#include "cli/command.h"
#include "sql/engine.h"

typedef struct {
    Invocation *call;
    SqlEngine *engine;
    bool shows_time;
} SqlShell;

/* Reads a file, or "-", however an editor saved it. */
bool sql_shell_read_script(Arena *arena, const char *path, Bytes *text, Error *err);
bool sql_shell_run_script(SqlShell *shell, SqlScript script, Error *err);
/* Returns when the user leaves. */
bool sql_shell_interact(SqlShell *shell, Error *err);
