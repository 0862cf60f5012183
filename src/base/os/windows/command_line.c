#include "base/os/windows/command_line.h"

#include "base/os/windows/win32.h"
#include "base/out.h"
#include "base/shell_words.h"
#include "base/vec.h"

/* No start-up commands, and no !variables!. cmd.exe drops the outer quotes of what follows. */
#define BATCH_OPENING "cmd.exe /d /v:off /s /c \""
#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_./:\\"

/* Backslashes are special only before a quote, where they are doubled. */
static char *put_word(char *at, const char *word)
{
    bool is_quoted = !*word || word[strspn(word, PLAIN)];
    if (is_quoted)
        *at++ = '"';
    for (size_t backslashes = 0;; word++) {
        size_t added = *word == '"' ? backslashes + 1 : !*word && is_quoted ? backslashes : 0;
        at = (char *)memset(at, '\\', added) + added;
        if (!*word)
            break;
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        *at++ = *word;
    }
    if (is_quoted)
        *at++ = '"';
    return at;
}

char *command_line_join(LineReader reader, const char *program, const char *const *arguments)
{
    static const char unsafe[] = "\"%\r\n";
    size_t size = sizeof BATCH_OPENING + 2 * strlen(program) + 3;
    bool is_safe = !strpbrk(program, unsafe);
    for (const char *const *word = arguments; *word; word++) {
        size += 2 * strlen(*word) + 3;
        is_safe &= !strpbrk(*word, unsafe);
    }
    if (reader == FOR_BATCH && !is_safe) {
        errno = ERRNO_UNSAFE_FOR_BATCH;
        return NULL;
    }
    char *line = malloc(size);
    if (!line)
        return NULL;
    strcpy(line, reader == FOR_BATCH ? BATCH_OPENING : "");
    char *at = put_word(line + strlen(line), program);
    for (const char *const *word = arguments; *word; word++) {
        *at++ = ' ';
        at = put_word(at, *word);
    }
    strcpy(at, reader == FOR_BATCH ? "\"" : "");
    return line;
}

/* The reverse of put_word. Moves `*rest` past the word. NULL on failure. */
static const char *take_word(Arena *arena, const char **rest, Error *err)
{
    Out *word = out_to_memory(arena);
    bool is_quoted = false;
    const char *at = *rest;
    while (*at && (is_quoted || !strchr(" \t", *at))) {
        size_t backslashes = strspn(at, "\\");
        if (at[backslashes] == '"') {
            out_repeat(word, '\\', backslashes / 2);
            out_repeat(word, '"', backslashes % 2);
            is_quoted ^= backslashes % 2 == 0;
            at += backslashes + 1;
        } else if (!is_quoted && strchr("|&<>", *at)) {
            error_set(err, ERROR_USAGE,
                      "the command has one of | & < >, which only a shell understands\n"
                      "Put it in double quotes, or put the command in a .cmd file.");
            return NULL;
        } else {
            size_t count = MAX_OF(backslashes, 1);
            out_write(word, at, count);
            at += count;
        }
    }
    *rest = at;
    if (is_quoted)
        error_set(err, ERROR_USAGE, "the command has a quote that is not closed");
    return is_quoted ? NULL : out_cstring(word);
}

const char *const *shell_words(Arena *arena, const char *command, Error *err)
{
    StringList words = {0};
    for (const char *rest = command; *(rest += strspn(rest, " \t"));) {
        const char *word = take_word(arena, &rest, err);
        if (!word)
            return NULL;
        VEC_PUSH(arena, &words, word);
    }
    if (words.len == 0) {
        error_set(err, ERROR_USAGE, "the command \"%s\" names no program", command);
        return NULL;
    }
    VEC_PUSH(arena, &words, NULL);
    return words.items;
}
