/* Splits SQL into statements and tokens, just finely enough to expand macros and to read the
 * PERFETTO statements. SQLite parses the rest. Tokens borrow the text. */
#pragma once

#include "base/out.h"
#include "base/vec.h"

typedef struct {
    const char *name; /* A file or module, or NULL. */
    Bytes text;
} Source;

typedef enum {
    TOKEN_END,
    TOKEN_WORD,   /* A keyword, a name or digits. */
    TOKEN_QUOTED, /* A name in "", `` or []. */
    TOKEN_STRING,
    TOKEN_VARIABLE, /* $name */
    TOKEN_SYMBOL,
} TokenKind;

typedef struct {
    TokenKind kind;
    Bytes text;
    Bytes before; /* Spaces and comments. */
    /* Where an error should point. For a token from a macro's body, that is the call. */
    const uint8_t *origin;
} Token;

typedef VEC(Token) TokenList;

typedef struct {
    const Token *items;
    size_t len;
} Tokens;

/* Takes the next statement that is not empty, without its semicolon. It has no tokens at the end
 * of the text. `is_closed` says whether nothing more need be typed. */
Tokens tokens_next_statement(Arena *arena, Bytes *rest, bool *is_closed);

/* The same for SQL that is known to be one statement. */
Tokens tokens_of_statement(Arena *arena, const char *sql);

/* Out of range, which includes "before the first", this is a TOKEN_END. */
const Token *tokens_nth(Tokens tokens, size_t index);
Tokens tokens_slice(Tokens tokens, size_t first, size_t end);
/* The position of the ")" that closes the "(" at `open`, or `tokens.len`. */
size_t tokens_closing(Tokens tokens, size_t open);
/* Takes what precedes the next comma outside brackets, and that comma. */
Tokens tokens_cut_item(Tokens *rest);

/* Whether it is this word, in any case, or this symbol. */
bool token_is(const Token *token, const char *text);
/* `choices` has a space between words. */
bool token_is_any(const Token *token, const char *choices);
bool token_is_name(const Token *token);
/* The text, without quotes. */
const char *token_name(Arena *arena, const Token *token);
/* Ignores case, as SQL does. */
bool names_hold(StringList list, const char *name);

/* Writes text for SQLite: comments and pasted spaces become plain spaces. `offsets`, unless NULL,
 * gets the position of each token. */
void tokens_write(Out *out, Tokens tokens, size_t *offsets);

/* Adds the line that `token` comes from to the message, and marks the place. Returns false. */
bool tokens_point_at(const Source *source, const Token *token, Error *err);
