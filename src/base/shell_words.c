#include "base/shell_words.h"

#include <wordexp.h>

static void free_words(void *words)
{
    wordfree(words);
}

const char *const *shell_words(Arena *arena, const char *command, Error *err)
{
    wordexp_t *words = ARENA_NEW(arena, wordexp_t);
    int failure = wordexp(command, words, WRDE_NOCMD);
    if (failure == 0)
        arena_on_free(arena, free_words, words);
    if (failure == 0 && words->we_wordc > 0)
        return (const char *const *)words->we_wordv;

    if (failure == 0)
        error_set(err, ERROR_USAGE, "the command \"%s\" names no program", command);
    else if (failure == WRDE_BADCHAR || failure == WRDE_CMDSUB)
        error_set(err, ERROR_USAGE,
                  "the command has one of | & ; < > ( ) { } `, which only a shell understands\n"
                  "Quote it, or to record a shell too, write: sh -c '%s'",
                  command);
    else if (failure == WRDE_NOSPACE)
        error_set(err, ERROR_LIMIT, "out of memory");
    else
        error_set(err, ERROR_USAGE, "the command has a quote or a bracket that is not closed");
    return NULL;
}
