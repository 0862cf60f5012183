/* Splits protobuf's text format into tokens. It also takes what pasting from a web page does to
 * it: unusual spaces, curly quotes and any line ending. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_MARK } TokenKind;

typedef struct {
    TokenKind kind;
    Bytes text;            /* A string's is unescaped. A number is a word. */
    uint32_t line, column; /* From 1, in characters. */
} Token;

typedef struct {
    Arena *arena;
    const char *name;
    Bytes rest;
    uint32_t line, column;
    Token token; /* The current one. */
} Tokenizer;

/* Call tokens_advance for the first token. */
Tokenizer tokens_open(Arena *arena, const char *name, Bytes text);
bool tokens_advance(Tokenizer *tokens, Error *err);
/* Whether the current token is one of these marks. */
bool tokens_at(const Tokenizer *tokens, const char *marks);
/* Sets an error that starts with the token's place. Returns false. */
PRINTF_LIKE(4)
bool tokens_fail(const Tokenizer *tokens, const Token *at, Error *err, const char *format, ...);
