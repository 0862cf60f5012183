#include "base/shell_words.h"

#include <string.h>
#include <wordexp.h>

static void free_words(void *words)
{
    wordfree(words);
}

static bool is_assignment(const char *word)
{
    return word[strcspn(word, "=/")] == '=';
}

const char *const *shell_words(Arena *arena, const char *command, Error *err)
{
    wordexp_t *words = ARENA_NEW(arena, wordexp_t);
    int failure = wordexp(command, words, WRDE_NOCMD);
    if (failure == 0)
        arena_on_free(arena, free_words, words);
    bool has_words = failure == 0 && words->we_wordc > 0;
    if (has_words && !is_assignment(words->we_wordv[0]))
        return (const char *const *)words->we_wordv;

    if (has_words)
        error_set(err, ERROR_USAGE,
                  "the command starts by setting a variable, which only a shell understands\n"
                  "Write: env %s",
                  command);
    else if (failure == 0)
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
