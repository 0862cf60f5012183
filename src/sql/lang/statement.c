#include "sql/lang/statement.h"

#include "base/suggest.h"

typedef struct {
    Arena *arena;
    Statement *statement;
    Tokens tokens;
    size_t at;
} Parser;

static const struct {
    const char *name;
    TypeClass holds;
} types[] = {
    {"LONG", HOLDS_INTEGER},      {"INT", HOLDS_INTEGER},      {"UINT", HOLDS_INTEGER},
    {"BOOL", HOLDS_INTEGER},      {"BOOLEAN", HOLDS_INTEGER},  {"ID", HOLDS_INTEGER},
    {"TIMESTAMP", HOLDS_INTEGER}, {"DURATION", HOLDS_INTEGER}, {"ARGSETID", HOLDS_INTEGER},
    {"JOINID", HOLDS_INTEGER},    {"DOUBLE", HOLDS_REAL},      {"FLOAT", HOLDS_REAL},
    {"STRING", HOLDS_TEXT},       {"BYTES", HOLDS_BYTES},      {"PROTO", HOLDS_BYTES},
    {"ANY", HOLDS_ANYTHING},
};

TypeClass statement_type_class(const char *type)
{
    Bytes rest = bytes_of(type);
    Bytes name = bytes_trim(bytes_cut(&rest, '('));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (bytes_is_ignoring_case(name, types[i].name))
            return types[i].holds;
    return HOLDS_ANYTHING;
}

static const Token *peek(const Parser *parser)
{
    return tokens_nth(parser->tokens, parser->at);
}

/* Takes all of these words, or none. */
static bool accept(Parser *parser, const char *words)
{
    size_t at = parser->at;
    for (Bytes rest = bytes_of(words); rest.len > 0; at++) {
        Bytes word = bytes_cut(&rest, ' ');
        const Token *token = tokens_nth(parser->tokens, at);
        if (token->kind == TOKEN_END || token->text.len != word.len ||
            strncasecmp((const char *)token->text.ptr, (const char *)word.ptr, word.len) != 0)
            return false;
    }
    parser->at = at;
    return true;
}

static bool expected(const Parser *parser, const char *what, Error *err)
{
    const Token *token = peek(parser);
    if (token->kind == TOKEN_END) {
        error_set(err, ERROR_CORRUPT, "expected %s, but the statement ends", what);
        token = tokens_nth(parser->tokens, parser->tokens.len - 1);
    } else {
        error_set(err, ERROR_CORRUPT, "expected %s, not %.*s", what, BYTES_ARG(token->text));
    }
    return tokens_point_at(parser->statement->source, token, err);
}

static bool expect(Parser *parser, const char *words, Error *err)
{
    return accept(parser, words) || expected(parser, words, err);
}

static bool parse_name(Parser *parser, const char **name, Error *err)
{
    if (!token_is_name(peek(parser)))
        return expected(parser, "a name", err);
    *name = token_name(parser->arena, &parser->tokens.items[parser->at++]);
    return true;
}

static bool parse_own_name(Parser *parser, Error *err)
{
    parser->statement->name_token = peek(parser);
    return parse_name(parser, &parser->statement->name, err);
}

static bool check_type(const Parser *parser, const Token *token, Error *err)
{
    Suggestion suggestion = {.typed = token->text};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (token_is(token, types[i].name))
            return true;
        suggest_consider(&suggestion, types[i].name);
    }
    error_set(err, ERROR_CORRUPT, "%.*s is not a type", BYTES_ARG(token->text));
    tokens_point_at(parser->statement->source, token, err);
    return suggestion.best ? suggest_hint(&suggestion, err)
                           : error_hint(err, "Use LONG, DOUBLE, STRING, BOOL or BYTES.");
}

static bool parse_type(Parser *parser, const char **type, Error *err)
{
    size_t first = parser->at;
    if (peek(parser)->kind != TOKEN_WORD)
        return expected(parser, "a type", err);
    if (parser->statement->kind != STATEMENT_MACRO && !check_type(parser, peek(parser), err))
        return false;
    parser->at++;
    if (token_is(peek(parser), "("))
        parser->at = tokens_closing(parser->tokens, parser->at) + 1;
    Out *text = out_to_memory(parser->arena);
    tokens_write(text, tokens_slice(parser->tokens, first, parser->at), NULL);
    *type = out_cstring(text);
    return true;
}

static bool parse_parameters(Parser *parser, ParameterList *list, Error *err)
{
    if (!expect(parser, "(", err))
        return false;
    while (!accept(parser, ")")) {
        if (list->len > 0 && !accept(parser, ","))
            return expected(parser, "a comma or )", err);
        Parameter parameter = {.token = peek(parser)};
        if (!parse_name(parser, &parameter.name, err) || !parse_type(parser, &parameter.type, err))
            return false;
        VEC_PUSH(parser->arena, list, parameter);
        if (parser->statement->kind == STATEMENT_FUNCTION && accept(parser, ". . .")) {
            parser->statement->is_variadic = true;
            return expect(parser, ")", err);
        }
    }
    return true;
}

static bool parse_body(Parser *parser, Error *err)
{
    if (!expect(parser, "AS", err))
        return false;
    parser->statement->body = tokens_slice(parser->tokens, parser->at, parser->tokens.len);
    return parser->statement->body.len > 0 || expected(parser, "a definition", err);
}

static bool parse_bracketed_body(Parser *parser, Error *err)
{
    if (!expect(parser, "(", err))
        return false;
    size_t end = tokens_closing(parser->tokens, parser->at - 1);
    parser->statement->body = tokens_slice(parser->tokens, parser->at, end);
    parser->at = end;
    return expect(parser, ")", err) &&
           (parser->at == parser->tokens.len || expected(parser, "a semicolon", err));
}

static bool parse_table(Parser *parser, Error *err)
{
    if (!parse_own_name(parser, err))
        return false;
    accept(parser, "USING DATAFRAME");
    if (token_is(peek(parser), "(") && !parse_parameters(parser, &parser->statement->columns, err))
        return false;
    return parse_body(parser, err);
}

static bool parse_delegate(Parser *parser, Error *err)
{
    parser->statement->kind = STATEMENT_DELEGATE;
    parser->statement->body = tokens_slice(parser->tokens, parser->at, parser->tokens.len);
    return parse_name(parser, &parser->statement->returns, err) &&
           (parser->at == parser->tokens.len || expected(parser, "a semicolon", err));
}

static bool parse_routine(Parser *parser, Error *err)
{
    Statement *statement = parser->statement;
    if (!parse_own_name(parser, err) || !parse_parameters(parser, &statement->parameters, err) ||
        !expect(parser, "RETURNS", err))
        return false;
    if (statement->kind == STATEMENT_FUNCTION && !statement->is_variadic &&
        accept(parser, "TABLE")) {
        statement->kind = STATEMENT_TABLE_FUNCTION;
        return parse_parameters(parser, &statement->columns, err) && parse_body(parser, err);
    }
    if (!parse_type(parser, &statement->returns, err))
        return false;
    if (statement->kind == STATEMENT_FUNCTION && accept(parser, "DELEGATES TO"))
        return parse_delegate(parser, err);
    return statement->is_variadic ? expected(parser, "DELEGATES TO after a parameter with ...", err)
                                  : parse_body(parser, err);
}

static bool parse_index(Parser *parser, Error *err)
{
    return parse_own_name(parser, err) && expect(parser, "ON", err) &&
           parse_name(parser, &parser->statement->returns, err) &&
           (parser->statement->kind == STATEMENT_DROP_INDEX || parse_bracketed_body(parser, err));
}

static bool parse_include(Parser *parser, Error *err)
{
    if (!expect(parser, "PERFETTO MODULE", err))
        return false;
    parser->statement->name_token = peek(parser);
    Out *name = out_to_memory(parser->arena);
    do {
        if (peek(parser)->kind != TOKEN_WORD && !token_is(peek(parser), "*"))
            return expected(parser, "a module's name, such as android.binder", err);
        out_printf(name, "%s%.*s", name->len ? "." : "", BYTES_ARG(peek(parser)->text));
        parser->at++;
    } while (accept(parser, "."));
    parser->statement->name = out_cstring(name);
    return parser->at == parser->tokens.len || expected(parser, "a semicolon", err);
}

static bool parse_perfetto_create(Parser *parser, Error *err)
{
    static const struct {
        const char *word;
        StatementKind kind;
        bool (*parse)(Parser *parser, Error *err);
    } forms[] = {
        {"TABLE", STATEMENT_TABLE, parse_table},         {"VIEW", STATEMENT_VIEW, parse_table},
        {"FUNCTION", STATEMENT_FUNCTION, parse_routine}, {"MACRO", STATEMENT_MACRO, parse_routine},
        {"INDEX", STATEMENT_INDEX, parse_index},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (accept(parser, forms[i].word)) {
            parser->statement->kind = forms[i].kind;
            return forms[i].parse(parser, err);
        }
    }
    return expected(parser, "TABLE, VIEW, FUNCTION, MACRO or INDEX", err);
}

/* Its faults are for SQLite to report. */
static bool parse_sqlite_create(Parser *parser, Error *err)
{
    Statement *statement = parser->statement;
    parser->at += token_is_any(peek(parser), "TEMP TEMPORARY");
    if (!accept(parser, "TABLE") && !accept(parser, "VIEW") && !accept(parser, "VIRTUAL TABLE"))
        return true;
    statement->is_optional = accept(parser, "IF NOT EXISTS");
    if (!accept(parser, "main ."))
        accept(parser, "temp .");
    if (!token_is_name(peek(parser)) || !parse_own_name(parser, err) || !accept(parser, "USING") ||
        !token_is_any(peek(parser), "span_join span_left_join span_outer_join"))
        return true;
    statement->kind = STATEMENT_SPAN_JOIN;
    return parse_name(parser, &statement->returns, err) && parse_bracketed_body(parser, err);
}

bool statement_is_legacy_call(Tokens tokens)
{
    size_t strings = token_is(tokens_nth(tokens, 1), "IMPORT") ? 1 : 3;
    if (!token_is(tokens_nth(tokens, 0), "SELECT") || tokens.len != 3 + 2 * strings ||
        !token_is_any(&tokens.items[1], "IMPORT CREATE_FUNCTION CREATE_VIEW_FUNCTION"))
        return false;
    for (size_t i = 0; i < strings; i++)
        if (tokens.items[3 + 2 * i].kind != TOKEN_STRING)
            return false;
    return true;
}

/* The statement that took the call's place. */
static const Source *modernize(Arena *arena, Tokens call)
{
    const char *first = token_name(arena, &call.items[3]);
    bool is_table = token_is(&call.items[1], "CREATE_VIEW_FUNCTION");
    Source *source = ARENA_NEW(arena, Source);
    source->name = token_name(arena, &call.items[1]);
    source->text = bytes_of(
        token_is(&call.items[1], "IMPORT")
            ? arena_printf(arena, "INCLUDE PERFETTO MODULE %s", first)
            : arena_printf(arena, "CREATE OR REPLACE PERFETTO FUNCTION %s RETURNS %s%s%s AS %s",
                           first, is_table ? "TABLE(" : "", token_name(arena, &call.items[5]),
                           is_table ? "\n)" : "", token_name(arena, &call.items[7])));
    return source;
}

bool statement_parse(Arena *arena, const Source *source, Tokens tokens, Statement *statement,
                     Error *err)
{
    if (statement_is_legacy_call(tokens)) {
        source = modernize(arena, tokens);
        Bytes text = source->text;
        bool is_closed;
        tokens = tokens_next_statement(arena, &text, &is_closed);
    }
    *statement = (Statement){.source = source, .tokens = tokens};
    Parser parser = {.arena = arena, .statement = statement, .tokens = tokens};
    if (accept(&parser, "INCLUDE")) {
        statement->kind = STATEMENT_INCLUDE;
        return parse_include(&parser, err);
    }
    if (accept(&parser, "DROP PERFETTO")) {
        statement->kind = STATEMENT_DROP_INDEX;
        return expect(&parser, "INDEX", err) && parse_index(&parser, err);
    }
    if (!accept(&parser, "CREATE"))
        return true;
    statement->replaces = accept(&parser, "OR REPLACE");
    if (accept(&parser, "PERFETTO"))
        return parse_perfetto_create(&parser, err);
    return statement->replaces ? expected(&parser, "PERFETTO", err)
                               : parse_sqlite_create(&parser, err);
}

NameKind statement_name_kind(const Statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_FUNCTION:
    case STATEMENT_DELEGATE:
        return NAMES_FUNCTION;
    case STATEMENT_MACRO:
        return NAMES_MACRO;
    case STATEMENT_INDEX:
    case STATEMENT_DROP_INDEX:
    case STATEMENT_INCLUDE:
        return NAMES_NOTHING;
    default:
        return statement->name ? NAMES_TABLE : NAMES_NOTHING;
    }
}
