/* Reads a config's text form. Recursion is bounded by CONFIG_MAX_DEPTH. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "record/config/config.h"
#include "record/config/tokens.h"

enum { MAX_WARNINGS = 20, MAX_TOKEN_SHOWN = 60, MAX_VALUES_LISTED = 10 };

typedef struct {
    Config *config;
    Tokenizer tokens;
    Monitor *monitor;
    size_t warnings;
} Parser;

static bool parse_fields(Parser *parser, ConfigNode *message, int depth, Error *err);

static bool advance(Parser *parser, Error *err)
{
    return tokens_advance(&parser->tokens, err);
}

static bool fail_expecting(Parser *parser, const char *wanted, Error *err)
{
    const Token *token = &parser->tokens.token;
    if (token->kind == TOKEN_END)
        return tokens_fail(&parser->tokens, token, err, "expected %s, but the file ends", wanted);
    const char *quote = token->kind == TOKEN_STRING ? "\"" : "`";
    return tokens_fail(&parser->tokens, token, err, "expected %s, not %s%.*s%s", wanted, quote,
                       BYTES_ARG(bytes_take(token->text, MAX_TOKEN_SHOWN)), quote);
}

static bool allow_unknown(Parser *parser, const ConfigNode *node, const char *what,
                          const Suggestion *suggestion, Error *err)
{
    Config *config = parser->config;
    if (config->is_strict) {
        error_set(err, ERROR_CORRUPT, "%s: Sonde does not know the %s %.*s",
                  config_place(config, node), what,
                  BYTES_ARG(bytes_take(suggestion->typed, MAX_TOKEN_SHOWN)));
        return suggest_hint(suggestion, err);
    }
    config->needs_text = true;
    if (parser->warnings++ >= MAX_WARNINGS)
        return true;
    const char *hint =
        suggestion->best ? arena_printf(config->arena, "\nDid you mean %s?", suggestion->best) : "";
    monitor_warn(parser->monitor, "%s: Sonde does not know the %s %.*s; it goes to the device%s",
                 config_place(config, node), what,
                 BYTES_ARG(bytes_take(suggestion->typed, MAX_TOKEN_SHOWN)), hint);
    return true;
}

/* Decimal, or hexadecimal after 0x. */
static bool read_magnitude(Arena *arena, Bytes text, uint64_t *value)
{
    if (bytes_starts_with(text, "0x") || bytes_starts_with(text, "0X"))
        return bytes_to_hex(bytes_skip(text, 2), value);
    char *end;
    errno = 0;
    *value = strtoull(arena_cstring(arena, text), &end, 10);
    return text.len && isdigit(text.ptr[0]) && !*end && errno == 0;
}

static bool parse_integer(Parser *parser, ConfigNode *node, Error *err)
{
    FieldType type = node->field->type;
    uint64_t most = type == FIELD_UINT64   ? UINT64_MAX
                    : type == FIELD_INT64  ? INT64_MAX
                    : type == FIELD_UINT32 ? UINT32_MAX
                                           : INT32_MAX;
    Bytes text = parser->tokens.token.text;
    bool negative = (type == FIELD_INT32 || type == FIELD_INT64) && bytes_eat(&text, "-");
    if (parser->tokens.token.kind != TOKEN_WORD ||
        !read_magnitude(parser->config->arena, text, &node->number) ||
        node->number > most + negative) {
        fail_expecting(parser, "a whole number", err);
        return error_hint(err, "%s takes one up to %" PRIu64 ", without units, commas or quotes.",
                          node->field->name, most);
    }
    node->number = negative ? -node->number : node->number;
    return true;
}

static bool parse_real(Parser *parser, ConfigNode *node, Error *err)
{
    double real;
    if (parser->tokens.token.kind != TOKEN_WORD || !bytes_to_real(parser->tokens.token.text, &real))
        return fail_expecting(parser, "a number", err);
    node->number = config_bits_of_real(real);
    return true;
}

static bool parse_bool(Parser *parser, ConfigNode *node, Error *err)
{
    static const char *const spellings[] = {"false", "true", "f", "t", "0", "1"};
    const Token *token = &parser->tokens.token;
    for (size_t i = 0; token->kind == TOKEN_WORD && i < COUNT_OF(spellings); i++) {
        node->number = i % 2;
        if (bytes_is_ignoring_case(token->text, spellings[i]))
            return true;
    }
    return fail_expecting(parser, "true or false", err);
}

static bool parse_enum(Parser *parser, ConfigNode *node, Error *err)
{
    const Token *token = &parser->tokens.token;
    if (token->kind == TOKEN_WORD && isdigit(token->text.ptr[0]))
        return parse_integer(parser, node, err);
    int64_t number = config_enum_number(node->field, token->text);
    node->number = (uint64_t)number;
    if (number >= 0)
        return true;

    Suggestion suggestion = {.typed = token->text};
    Out *names = out_to_memory(parser->config->arena);
    size_t count = 0;
    for (const char *const *name = node->field->values; *name; name++) {
        suggest_consider(&suggestion, *name);
        if (**name && count++ < MAX_VALUES_LISTED)
            out_printf(names, "%s%s", names->len ? ", " : "", *name);
    }
    /* The long lists are of counters, and grow with each release. */
    if (count > MAX_VALUES_LISTED && token->kind == TOKEN_WORD) {
        node->kind = NODE_UNKNOWN_WORD;
        node->text = token->text;
        return allow_unknown(parser, node, "value", &suggestion, err);
    }
    fail_expecting(parser, arena_printf(names->arena, "one of %s", out_cstring(names)), err);
    return suggest_hint(&suggestion, err);
}

static bool parse_scalar(Parser *parser, ConfigNode *node, Error *err)
{
    const Token *token = &parser->tokens.token;
    if (token->kind != TOKEN_WORD && token->kind != TOKEN_STRING)
        return fail_expecting(parser, "a value", err);
    if (!node->field || node->field->type == FIELD_TEXT) {
        node->kind = token->kind == TOKEN_STRING ? NODE_TEXT : NODE_UNKNOWN_WORD;
        node->text = token->text;
        return !node->field || node->kind == NODE_TEXT ||
               fail_expecting(parser, "text in quotes", err);
    }
    node->kind = NODE_NUMBER;
    switch (node->field->type) {
    case FIELD_BOOL:
        return parse_bool(parser, node, err);
    case FIELD_DOUBLE:
        return parse_real(parser, node, err);
    case FIELD_ENUM:
        return parse_enum(parser, node, err);
    case FIELD_MESSAGE:
        return fail_expecting(parser, "`{`", err);
    default:
        return parse_integer(parser, node, err);
    }
}

static bool parse_value(Parser *parser, ConfigNode *node, int depth, Error *err)
{
    Tokenizer *tokens = &parser->tokens;
    if (++parser->config->fields_read > CONFIG_MAX_FIELDS)
        return tokens_fail(tokens, &tokens->token, err, "a config can have %d fields at most",
                           CONFIG_MAX_FIELDS);
    if (!tokens_at(tokens, "{<") || (node->field && node->field->type != FIELD_MESSAGE))
        return parse_scalar(parser, node, err) && advance(parser, err);

    Token opening = tokens->token;
    const char *closing = tokens_at(tokens, "{") ? "}" : ">";
    if (depth == CONFIG_MAX_DEPTH)
        return tokens_fail(tokens, &opening, err, "blocks nest more than %d deep", depth);
    node->kind = NODE_MESSAGE;
    if (!advance(parser, err) || !parse_fields(parser, node, depth + 1, err))
        return false;
    if (!tokens_at(tokens, closing))
        return tokens_fail(tokens, &opening, err, "this block is never closed\nAdd its `%s`.",
                           closing);
    return advance(parser, err);
}

static bool parse_list(Parser *parser, ConfigNode *message, ConfigNode item, int depth, Error *err)
{
    Tokenizer *tokens = &parser->tokens;
    if (item.field && item.field->count == ONE)
        return fail_expecting(parser, "a single value", err);
    if (!advance(parser, err))
        return false;
    while (!tokens_at(tokens, "]")) {
        if (!parse_value(parser, config_append(parser->config, message, item), depth, err))
            return false;
        if (!tokens_at(tokens, ",]"))
            return fail_expecting(parser, "`,` or `]`", err);
        if (tokens_at(tokens, ",") && !advance(parser, err))
            return false;
    }
    return advance(parser, err);
}

/* Inside an unknown block nothing is known, and one warning has been given. */
static bool look_up_field(Parser *parser, const ConfigNode *message, ConfigNode *node, Error *err)
{
    if (!message->field)
        return true;
    node->field = config_field_named(message->field->fields, node->name);
    if (node->field)
        return true;
    Suggestion suggestion = {.typed = node->name};
    for (const ConfigField *field = message->field->fields; field->name; field++)
        suggest_consider(&suggestion, field->name);
    return allow_unknown(parser, node, "field", &suggestion, err);
}

static bool parse_field(Parser *parser, ConfigNode *message, int depth, Error *err)
{
    Tokenizer *tokens = &parser->tokens;
    Token name = tokens->token;
    if (name.kind != TOKEN_WORD || !(isalpha(name.text.ptr[0]) || name.text.ptr[0] == '_'))
        return fail_expecting(parser, "a field's name", err);
    if (!advance(parser, err))
        return false;
    if (!tokens_at(tokens, ":{<"))
        return fail_expecting(parser, "`:` or `{` after a field's name", err);
    if (tokens_at(tokens, ":") && !advance(parser, err))
        return false;

    ConfigNode node = {.name = name.text, .line = name.line, .column = name.column};
    if (!look_up_field(parser, message, &node, err))
        return false;
    const ConfigNode *earlier =
        node.field && node.field->count == ONE ? config_find(message, node.field->name) : NULL;
    if (earlier)
        return tokens_fail(tokens, &name, err, "%s was already given on line %u\nKeep one of them.",
                           node.field->name, earlier->line);
    if (tokens_at(tokens, "["))
        return parse_list(parser, message, node, depth, err);
    return parse_value(parser, config_append(parser->config, message, node), depth, err);
}

static bool parse_fields(Parser *parser, ConfigNode *message, int depth, Error *err)
{
    Tokenizer *tokens = &parser->tokens;
    while (tokens->token.kind != TOKEN_END && !tokens_at(tokens, "}>")) {
        if (!parse_field(parser, message, depth, err))
            return false;
        if (tokens_at(tokens, ",;") && !advance(parser, err))
            return false;
    }
    return true;
}

bool config_parse_text(Config *config, Bytes text, Monitor *monitor, Error *err)
{
    Parser parser = {config, tokens_open(config->arena, config->name, text), monitor};
    if (!advance(&parser, err) || !parse_fields(&parser, config->root, 0, err))
        return false;
    if (parser.warnings > MAX_WARNINGS)
        monitor_warn(monitor, "%s has %zu more unknown names", config->name,
                     parser.warnings - MAX_WARNINGS);
    return parser.tokens.token.kind == TOKEN_END ||
           tokens_fail(&parser.tokens, &parser.tokens.token, err,
                       "there is no block to close here\nRemove this bracket.");
}
