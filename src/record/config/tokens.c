#include "record/config/tokens.h"

#include <ctype.h>
#include <stdio.h>

#include "codec/utf8.h"

enum { LEFT_SINGLE = 0x2018, RIGHT_SINGLE = 0x2019, LEFT_DOUBLE = 0x201c, RIGHT_DOUBLE = 0x201d };

Tokenizer tokens_open(Arena *arena, const char *name, Bytes text)
{
    return (Tokenizer){.arena = arena, .name = name, .rest = text, .line = 1, .column = 1};
}

bool tokens_fail(const Tokenizer *tokens, const Token *at, Error *err, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    return error_set(err, ERROR_CORRUPT, "%s:%u:%u: %s", tokens->name, at->line, at->column,
                     message);
}

bool tokens_at(const Tokenizer *tokens, const char *marks)
{
    return tokens->token.kind == TOKEN_MARK && strchr(marks, tokens->token.text.ptr[0]);
}

static uint32_t peek(const Tokenizer *tokens)
{
    Bytes rest = tokens->rest;
    return rest.len ? utf8_next(&rest) : 0;
}

/* Consumes one character, and returns its bytes. */
static Bytes take(Tokenizer *tokens)
{
    Bytes before = tokens->rest;
    uint32_t code = utf8_next(&tokens->rest);
    tokens->column++;
    if (code == '\n' || (code == '\r' && peek(tokens) != '\n')) {
        tokens->line++;
        tokens->column = 1;
    }
    return bytes_take(before, before.len - tokens->rest.len);
}

static bool at_line_end(const Tokenizer *tokens)
{
    return tokens->rest.len == 0 || peek(tokens) == '\n' || peek(tokens) == '\r';
}

static void skip_blanks(Tokenizer *tokens)
{
    while (tokens->rest.len) {
        if (peek(tokens) == '#' || bytes_starts_with(tokens->rest, "//")) {
            while (!at_line_end(tokens))
                take(tokens);
        } else if (at_line_end(tokens) || utf8_space_length(tokens->rest)) {
            take(tokens);
        } else {
            return;
        }
    }
}

/* The plain quote that this character stands for, or zero. */
static uint32_t as_quote(uint32_t code)
{
    if (code == '"' || code == LEFT_DOUBLE || code == RIGHT_DOUBLE)
        return '"';
    return code == '\'' || code == LEFT_SINGLE || code == RIGHT_SINGLE ? '\'' : 0;
}

static bool read_digits(Tokenizer *tokens, unsigned base, int most, Out *out)
{
    unsigned value = 0;
    int count = 0;
    for (uint64_t digit; count < most; count++, take(tokens)) {
        if (!bytes_to_hex(bytes_take(tokens->rest, 1), &digit) || digit >= base)
            break;
        value = value * base + (unsigned)digit;
    }
    out_byte(out, (uint8_t)value);
    return count > 0 && value <= UINT8_MAX;
}

static bool read_escape(Tokenizer *tokens, Out *out)
{
    static const char written[] = "abfnrtv\\'\"?", meant[] = "\a\b\f\n\r\t\v\\'\"?";
    size_t simple = tokens->rest.len ? bytes_find_byte(bytes_of(written), tokens->rest.ptr[0])
                                     : BYTES_NOT_FOUND;
    if (simple != BYTES_NOT_FOUND) {
        take(tokens);
        out_byte(out, (uint8_t)meant[simple]);
        return true;
    }
    if (peek(tokens) != 'x')
        return read_digits(tokens, 8, 3, out);
    take(tokens);
    return read_digits(tokens, 16, 2, out);
}

static bool read_quoted(Tokenizer *tokens, Out *out, Error *err)
{
    Token start = {.line = tokens->line, .column = tokens->column};
    uint32_t opening = peek(tokens);
    /* Inside plain quotes a curly one is text. */
    bool is_plain = opening == as_quote(opening);
    take(tokens);
    while (!at_line_end(tokens)) {
        Token here = {.line = tokens->line, .column = tokens->column};
        uint32_t code = peek(tokens);
        Bytes character = take(tokens);
        if (is_plain ? code == opening : as_quote(code) == as_quote(opening))
            return true;
        if (code != '\\')
            out_bytes(out, character);
        else if (!read_escape(tokens, out))
            return tokens_fail(tokens, &here, err, "unknown escape\nWrite \\\\ for a backslash.");
    }
    return tokens_fail(tokens, &start, err, "this string has no closing quote");
}

/* Strings that follow each other are one. */
static bool read_string(Tokenizer *tokens, Error *err)
{
    Arena *scratch = arena_new(tokens->arena);
    Out *out = out_to_memory(scratch);
    for (; as_quote(peek(tokens)); skip_blanks(tokens))
        if (!read_quoted(tokens, out, err))
            return false;
    tokens->token.kind = TOKEN_STRING;
    tokens->token.text = arena_copy(tokens->arena, out_contents(out));
    arena_free(scratch);
    return true;
}

static bool is_in_word(uint32_t code)
{
    return code > 0 && code < 0x80 && (isalnum((int)code) || strchr("_.+-", (int)code));
}

bool tokens_advance(Tokenizer *tokens, Error *err)
{
    skip_blanks(tokens);
    Token *token = &tokens->token;
    *token = (Token){TOKEN_END, bytes_take(tokens->rest, 0), tokens->line, tokens->column};
    uint32_t code = peek(tokens);
    if (tokens->rest.len == 0)
        return true;
    if (as_quote(code))
        return read_string(tokens, err);
    if (is_in_word(code)) {
        token->kind = TOKEN_WORD;
        while (is_in_word(peek(tokens)))
            token->text.len += take(tokens).len;
        return true;
    }
    if (code == UTF8_REPLACEMENT)
        return tokens_fail(tokens, token, err, "this byte is not UTF-8\nSave the file as UTF-8.");
    if (code == '\033')
        return tokens_fail(tokens, token, err, "this is a terminal's colour code\nRemove it.");
    if (code <= ' ' || code >= 0x7f)
        return tokens_fail(tokens, token, err, "unexpected character U+%04X", code);
    token->kind = TOKEN_MARK;
    token->text = take(tokens);
    return true;
}
