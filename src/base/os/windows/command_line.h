/* Windows hands a program one line, which the program splits. */
#pragma once

#include <stdbool.h>

typedef enum {
    FOR_PROGRAM, /* One that splits it as the C library does. */
    FOR_BATCH,   /* cmd.exe, which is to run the file that the first word names. */
} LineReader;

/* The line that gives `reader` just these words, from malloc. `arguments` ends with NULL. Fails
 * with ERRNO_UNSAFE_FOR_BATCH where cmd.exe would act on a word, whatever its quotes. */
char *command_line_join(LineReader reader, const char *program, const char *const *arguments);
