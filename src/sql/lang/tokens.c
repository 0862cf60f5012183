#include "sql/lang/tokens.h"

#include "codec/utf8.h"

enum { CONTEXT_BEFORE = 60, CONTEXT_AFTER = 40 };

static size_t comment_length(Bytes rest)
{
    bool is_line = bytes_starts_with(rest, "--");
    if (!is_line && !bytes_starts_with(rest, "/*"))
        return 0;
    for (size_t at = 2; at < rest.len; at++) {
        if (is_line && (rest.ptr[at] == '\n' || rest.ptr[at] == '\r'))
            return at;
        if (!is_line && at > 2 && rest.ptr[at] == '/' && rest.ptr[at - 1] == '*')
            return at + 1;
    }
    return rest.len;
}

static size_t blank_length(Bytes text)
{
    size_t length = 0;
    for (size_t step = 1; step > 0 && length < text.len; length += step) {
        Bytes rest = bytes_skip(text, length);
        step = utf8_space_length(rest);
        step = step ? step : comment_length(rest);
    }
    return length;
}

static size_t word_length(Bytes rest)
{
    size_t at = 0;
    for (; at < rest.len; at++) {
        uint8_t byte = rest.ptr[at];
        bool is_letter = (byte | ' ') >= 'a' && (byte | ' ') <= 'z';
        if (byte > INT8_MAX
                ? utf8_space_length(bytes_skip(rest, at)) > 0
                : !is_letter && byte != '_' && byte != '$' && (byte < '0' || byte > '9'))
            break;
    }
    return at;
}

/* A doubled quote stands for itself. */
static size_t quoted_length(Bytes rest)
{
    uint8_t closer = rest.ptr[0] == '[' ? ']' : rest.ptr[0];
    for (size_t at = 1; at < rest.len; at++) {
        if (rest.ptr[at] != closer)
            continue;
        if (closer == ']' || at + 1 == rest.len || rest.ptr[at + 1] != closer)
            return at + 1;
        at++;
    }
    return rest.len;
}

static Token next_token(Bytes *rest)
{
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "==", "<<", ">>", "||", "->"};
    Token token = {.before = bytes_take(*rest, blank_length(*rest))};
    *rest = bytes_skip(*rest, token.before.len);
    token.origin = rest->ptr;
    if (rest->len == 0)
        return token;

    uint8_t first = rest->ptr[0];
    size_t length = word_length(*rest);
    if (length > 0) {
        token.kind = first == '$' ? TOKEN_VARIABLE : TOKEN_WORD;
    } else if (first == '\'' || first == '"' || first == '`' || first == '[') {
        token.kind = first == '\'' ? TOKEN_STRING : TOKEN_QUOTED;
        length = quoted_length(*rest);
    } else {
        token.kind = TOKEN_SYMBOL;
        length = 1;
        for (size_t i = 0; i < COUNT_OF(pairs); i++)
            length += bytes_starts_with(*rest, pairs[i]);
    }
    token.text = bytes_take(*rest, length);
    *rest = bytes_skip(*rest, length);
    return token;
}

/* A trigger's body has semicolons of its own, and ends with "; END". */
static bool is_inside_trigger(Tokens tokens)
{
    size_t at = token_is_any(tokens_nth(tokens, 1), "TEMP TEMPORARY") ? 2 : 1;
    return token_is(tokens_nth(tokens, 0), "CREATE") &&
           token_is(tokens_nth(tokens, at), "TRIGGER") &&
           !(token_is(tokens_nth(tokens, tokens.len - 1), "END") &&
             token_is(tokens_nth(tokens, tokens.len - 2), ";"));
}

Tokens tokens_next_statement(Arena *arena, Bytes *rest, bool *is_closed)
{
    TokenList list = {0};
    for (;;) {
        Token token = next_token(rest);
        Tokens so_far = {list.items, list.len};
        bool is_semicolon = token_is(&token, ";") && !is_inside_trigger(so_far);
        if (token.kind == TOKEN_END || (is_semicolon && list.len > 0)) {
            *is_closed = is_semicolon || list.len == 0;
            return so_far;
        }
        if (!is_semicolon)
            VEC_PUSH(arena, &list, token);
    }
}

Tokens tokens_of_statement(Arena *arena, const char *sql)
{
    Bytes rest = bytes_of(sql);
    bool is_closed;
    return tokens_next_statement(arena, &rest, &is_closed);
}

const Token *tokens_nth(Tokens tokens, size_t index)
{
    static const Token end = {.kind = TOKEN_END};
    return index < tokens.len ? &tokens.items[index] : &end;
}

Tokens tokens_slice(Tokens tokens, size_t first, size_t end)
{
    end = MIN_OF(end, tokens.len);
    return first < end ? (Tokens){tokens.items + first, end - first} : (Tokens){0};
}

size_t tokens_closing(Tokens tokens, size_t open)
{
    size_t depth = 0;
    for (size_t at = open; at < tokens.len; at++) {
        depth += token_is(&tokens.items[at], "(");
        if (token_is(&tokens.items[at], ")") && --depth == 0)
            return at;
    }
    return tokens.len;
}

Tokens tokens_cut_item(Tokens *rest)
{
    size_t at = 0;
    for (; at < rest->len && !token_is(&rest->items[at], ","); at++)
        if (token_is(&rest->items[at], "("))
            at = tokens_closing(*rest, at);
    Tokens item = tokens_slice(*rest, 0, at);
    *rest = tokens_slice(*rest, at + 1, rest->len);
    return item;
}

static bool spells(const Token *token, const char *text, size_t length)
{
    if ((token->kind != TOKEN_WORD && token->kind != TOKEN_SYMBOL) || token->text.len != length)
        return false;
    return strncasecmp((const char *)token->text.ptr, text, length) == 0;
}

bool token_is(const Token *token, const char *text)
{
    return spells(token, text, strlen(text));
}

bool token_is_any(const Token *token, const char *choices)
{
    for (Bytes rest = bytes_of(choices); rest.len > 0;) {
        Bytes choice = bytes_cut(&rest, ' ');
        if (spells(token, (const char *)choice.ptr, choice.len))
            return true;
    }
    return false;
}

bool token_is_name(const Token *token)
{
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED;
}

const char *token_name(Arena *arena, const Token *token)
{
    if (token->kind != TOKEN_QUOTED && token->kind != TOKEN_STRING)
        return arena_cstring(arena, token->text);
    char *name = arena_alloc(arena, token->text.len, 1);
    uint8_t quote = token->text.ptr[0];
    for (size_t from = 1, to = 0; from + 1 < token->text.len; from++) {
        name[to++] = (char)token->text.ptr[from];
        from += quote != '[' && token->text.ptr[from] == quote;
    }
    return name;
}

bool names_hold(StringList list, const char *name)
{
    for (size_t i = 0; i < list.len; i++)
        if (strcasecmp(list.items[i], name) == 0)
            return true;
    return false;
}

/* Only a recent SQLite reads 1_000_000. */
static void write_token(Out *out, const Token *token)
{
    Bytes rest = token->text;
    if (token->kind != TOKEN_WORD || rest.ptr[0] < '0' || rest.ptr[0] > '9')
        out_bytes(out, rest);
    else
        while (rest.len > 0)
            out_bytes(out, bytes_cut(&rest, '_'));
}

void tokens_write(Out *out, Tokens tokens, size_t *offsets)
{
    for (size_t i = 0; i < tokens.len; i++) {
        Bytes before = tokens.items[i].before;
        if (i > 0 && before.len > 0)
            out_bytes(out, bytes_trim(before).len == 0 ? before : BYTES(" "));
        if (offsets)
            offsets[i] = out->len;
        write_token(out, &tokens.items[i]);
    }
}

static bool is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static bool continues_character(Bytes text, size_t at)
{
    return at < text.len && text.ptr[at] >> 6 == 2;
}

bool tokens_point_at(const Source *source, const Token *token, Error *err)
{
    Bytes text = source->text;
    size_t at = (uintptr_t)token->origin - (uintptr_t)text.ptr;
    if (at >= text.len)
        return false;
    size_t line = 1;
    size_t line_start = 0;
    for (size_t i = 0; i < at; i++) {
        if (!is_line_end(text.ptr[i]))
            continue;
        line += text.ptr[i] == '\n' || text.ptr[i + 1] != '\n';
        line_start = i + 1;
    }
    size_t first = MAX_OF(line_start, at - MIN_OF(at, (size_t)CONTEXT_BEFORE));
    size_t end = at;
    while (end < text.len && end < at + CONTEXT_AFTER && !is_line_end(text.ptr[end]))
        end++;
    while (first < at && continues_character(text, first))
        first++;
    while (end > at && continues_character(text, end))
        end--;

    uint8_t shown[CONTEXT_BEFORE + CONTEXT_AFTER];
    for (size_t i = first; i < end; i++)
        shown[i - first] = text.ptr[i] < ' ' ? ' ' : text.ptr[i];
    error_hint(err, "  at %s%sline %zu, column %zu:", source->name ? source->name : "",
               source->name ? ", " : "", line,
               utf8_width(bytes_slice(text, line_start, at - line_start)) + 1);
    error_hint(err, "    %.*s", (int)(end - first), (const char *)shown);
    return error_hint(err, "    %*s^", (int)utf8_width((Bytes){shown, at - first}), "");
}
