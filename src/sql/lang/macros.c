#include "sql/lang/macros.h"

#include "codec/escape.h"
#include "sql/lang/catalog.h"
#include "sql/lang/diagnose.h"

typedef VEC(Tokens) ArgumentList;

typedef struct {
    SqlEngine *engine;
    Arena *arena;
    const Source *source;
    size_t tokens_made;
    size_t depth; /* Of the calls that are being expanded. */
} Expander;

/* A piece of text that is being expanded, and how much of it is done. */
typedef struct {
    Tokens tokens;
    size_t at;
} Frame;

static Macro *find_macro(const SqlEngine *engine, const char *name)
{
    for (size_t i = 0; i < engine->macros.len; i++)
        if (strcasecmp(engine->macros.items[i]->name, name) == 0)
            return engine->macros.items[i];
    return NULL;
}

bool macros_define(SqlEngine *engine, const Statement *statement, Error *err)
{
    Arena *arena = engine->arena;
    Macro *macro = find_macro(engine, statement->name);
    if (macro && !statement->replaces)
        return diagnose_taken_name(statement, err);

    Macro fresh = {.name = arena_cstring(arena, bytes_of(statement->name))};
    for (size_t i = 0; i < statement->parameters.len; i++)
        VEC_PUSH(arena, &fresh.parameters,
                 arena_cstring(arena, bytes_of(statement->parameters.items[i].name)));
    Out *text = out_to_memory(arena);
    tokens_write(text, statement->body, NULL);
    Bytes rest = out_contents(text);
    bool is_closed;
    fresh.body = tokens_next_statement(arena, &rest, &is_closed);
    if (!macro) {
        macro = ARENA_NEW(arena, Macro);
        VEC_PUSH(arena, &engine->macros, macro);
    }
    *macro = fresh;
    return true;
}

/* A space goes first, since "-" and "-1" must not fuse into a comment. */
static void append(Expander *expander, TokenList *list, Tokens tokens)
{
    for (size_t i = 0; i < tokens.len; i++) {
        Token token = tokens.items[i];
        token.before = i == 0 ? BYTES(" ") : token.before;
        VEC_PUSH(expander->arena, list, token);
    }
    expander->tokens_made += tokens.len + 1;
}

static void append_text(Expander *expander, TokenList *list, const Token *call, TokenKind kind,
                        Bytes text)
{
    Token token = {.kind = kind, .text = text, .origin = call->origin};
    append(expander, list, (Tokens){&token, 1});
}

static ArgumentList split_arguments(Expander *expander, Tokens inside)
{
    ArgumentList arguments = {0};
    while (inside.len > 0)
        VEC_PUSH(expander->arena, &arguments, tokens_cut_item(&inside));
    return arguments;
}

static void substitute(Expander *expander, const Macro *macro, const Token *call,
                       ArgumentList arguments, TokenList *result)
{
    for (size_t i = 0; i < macro->body.len && expander->tokens_made <= MACROS_MAX_TOKENS; i++) {
        Token token = macro->body.items[i];
        size_t number = token.kind == TOKEN_VARIABLE ? 0 : arguments.len;
        while (number < arguments.len &&
               !bytes_is(bytes_skip(token.text, 1), macro->parameters.items[number]))
            number++;
        if (number < arguments.len) {
            append(expander, result, arguments.items[number]);
            continue;
        }
        token.origin = call->origin;
        token.before = i == 0 ? BYTES(" ") : token.before;
        VEC_PUSH(expander->arena, result, token);
        expander->tokens_made++;
    }
}

static ArgumentList split_list(Expander *expander, Tokens list)
{
    bool is_bracketed =
        token_is(tokens_nth(list, 0), "(") && tokens_closing(list, 0) == list.len - 1;
    return split_arguments(expander, is_bracketed ? tokens_slice(list, 1, list.len - 1) : list);
}

/* __intrinsic_token_apply!(m, (a, b), (c, d)) is m!(a, c), m!(b, d). With _and the calls are
 * joined by AND, and with _prefix the first follows a joiner too. */
static void apply_to_lists(Expander *expander, const Token *call, ArgumentList arguments,
                           TokenList *result)
{
    bool is_and = bytes_contains(call->text, "_and");
    ArgumentList firsts = split_list(expander, arguments.items[1]);
    ArgumentList seconds = split_list(expander, VEC_LAST(&arguments));
    for (size_t i = 0; i < MIN_OF(firsts.len, seconds.len); i++) {
        if (i > 0 || bytes_ends_with(call->text, "_prefix"))
            append_text(expander, result, call, is_and ? TOKEN_WORD : TOKEN_SYMBOL,
                        is_and ? BYTES("AND") : BYTES(","));
        append(expander, result, tokens_slice(arguments.items[0], 0, 1));
        append_text(expander, result, call, TOKEN_SYMBOL, BYTES("!"));
        append_text(expander, result, call, TOKEN_SYMBOL, BYTES("("));
        append(expander, result, firsts.items[i]);
        if (arguments.len > 2) {
            append_text(expander, result, call, TOKEN_SYMBOL, BYTES(","));
            append(expander, result, seconds.items[i]);
        }
        append_text(expander, result, call, TOKEN_SYMBOL, BYTES(")"));
    }
}

static bool expand_tokens(Expander *expander, Tokens *tokens, Error *err);

/* __intrinsic_stringify!(x) is the text of x, once its macros are expanded. */
// NOLINTNEXTLINE(misc-no-recursion): at most MACROS_MAX_DEPTH deep.
static bool stringify(Expander *expander, const Token *call, Tokens tokens, TokenList *result,
                      Error *err)
{
    if (!expand_tokens(expander, &tokens, err))
        return false;
    Out *text = out_to_memory(expander->arena);
    Out *quoted = out_to_memory(expander->arena);
    tokens_write(text, tokens, NULL);
    escape_sql_text(quoted, out_contents(text));
    append_text(expander, result, call, TOKEN_STRING, out_contents(quoted));
    expander->tokens_made += quoted->len;
    return true;
}

static bool expand_intrinsic(Expander *expander, const Token *call, ArgumentList arguments,
                             TokenList *result)
{
    /* _with_table!(query, t) is the query with t for each $table. */
    if (token_is(call, "_with_table") && arguments.len == 2) {
        const char *parameter = "table";
        Macro query = {.parameters = {.items = &parameter, .len = 1}, .body = arguments.items[0]};
        substitute(expander, &query, call, (ArgumentList){.items = &arguments.items[1], .len = 1},
                   result);
        return true;
    }
    if ((arguments.len != 2 && arguments.len != 3) ||
        !token_is_any(call, "__intrinsic_token_apply __intrinsic_token_apply_prefix "
                            "__intrinsic_token_apply_and __intrinsic_token_apply_and_prefix"))
        return false;
    apply_to_lists(expander, call, arguments, result);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MACROS_MAX_DEPTH deep.
static bool expand_call(Expander *expander, const Token *call, Tokens inside, TokenList *result,
                        Error *err)
{
    SqlEngine *engine = expander->engine;
    ArgumentList arguments = split_arguments(expander, inside);
    if (token_is(call, "__intrinsic_stringify") && arguments.len == 1)
        return stringify(expander, call, arguments.items[0], result, err);
    if (expand_intrinsic(expander, call, arguments, result))
        return true;
    const char *name = token_name(expander->arena, call);
    bool is_known = false;
    if (!find_macro(engine, name) && !catalog_provide(engine, NAMES_MACRO, name, &is_known, err))
        return false;
    const Macro *macro = find_macro(engine, name);
    if (!macro)
        return diagnose_unknown(engine, expander->source, call, NAMES_MACRO, name, err);
    if (arguments.len != macro->parameters.len) {
        error_set(err, ERROR_CORRUPT, "the macro %s takes %zu argument%s, not %zu", name,
                  macro->parameters.len, macro->parameters.len == 1 ? "" : "s", arguments.len);
        return tokens_point_at(expander->source, call, err);
    }
    substitute(expander, macro, call, arguments, result);
    return true;
}

static bool is_call(Tokens tokens, size_t at)
{
    return tokens_nth(tokens, at)->kind == TOKEN_WORD &&
           token_is(tokens_nth(tokens, at + 1), "!") && token_is(tokens_nth(tokens, at + 2), "(");
}

static bool check_call(const Expander *expander, const Token *call, size_t depth, bool is_closed,
                       Error *err)
{
    if (!is_closed)
        error_set(err, ERROR_CORRUPT, "this macro call lacks its closing bracket");
    else if (depth == MACROS_MAX_DEPTH)
        error_set(err, ERROR_LIMIT, "macros nest more than %d deep; does %.*s call itself?",
                  MACROS_MAX_DEPTH, BYTES_ARG(call->text));
    else if (expander->tokens_made > MACROS_MAX_TOKENS)
        error_set(err, ERROR_LIMIT, "macros expand to more than %d tokens", MACROS_MAX_TOKENS);
    else
        return true;
    return tokens_point_at(expander->source, call, err);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MACROS_MAX_DEPTH deep.
static bool expand_tokens(Expander *expander, Tokens *tokens, Error *err)
{
    TokenList result = {0};
    size_t outer = expander->depth;
    Frame frames[MACROS_MAX_DEPTH + 1] = {{.tokens = *tokens}};
    for (size_t depth = 0; depth != SIZE_MAX;) {
        Frame *frame = &frames[depth];
        if (frame->at == frame->tokens.len) {
            depth--;
            continue;
        }
        const Token *token = &frame->tokens.items[frame->at];
        if (!is_call(frame->tokens, frame->at)) {
            VEC_PUSH(expander->arena, &result, *token);
            frame->at++;
            continue;
        }
        size_t end = tokens_closing(frame->tokens, frame->at + 2);
        bool is_closed = end < frame->tokens.len;
        TokenList body = {0};
        expander->depth = outer + depth + 1;
        if (!check_call(expander, token, outer + depth, is_closed, err) ||
            !expand_call(expander, token, tokens_slice(frame->tokens, frame->at + 3, end), &body,
                         err) ||
            !check_call(expander, token, outer + depth, is_closed, err))
            return false;
        frame->at = end + 1;
        frames[++depth] = (Frame){.tokens = {body.items, body.len}};
    }
    *tokens = (Tokens){result.items, result.len};
    return true;
}

bool macros_expand(SqlEngine *engine, Arena *arena, const Source *source, Tokens *tokens,
                   Error *err)
{
    Expander expander = {.engine = engine, .arena = arena, .source = source};
    return expand_tokens(&expander, tokens, err);
}
