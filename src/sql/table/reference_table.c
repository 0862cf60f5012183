/* `sonde_reference`: what there is to query, from the declarations and the modules' comments. */
#include "sql/functions/functions.h"
#include "sql/lang/catalog.h"
#include "sql/table/builder.h"
#include "sql/table/native.h"

static const struct {
    const char *name, *doc;
} reference_fields[] = {
    {"module", "Its module; null for what needs none"},
    {"name", "A table, view, function or macro; null in a module's own row"},
    {"kind", "module, table, view, function, table function or macro"},
    {"role", "column, parameter or result; null in the row for the thing itself"},
    {"member", "The column or parameter"},
    {"type", "Its type"},
    {"description", "What it is"},
};

typedef struct {
    Builder *builder;
    Arena *arena;
    const char *module, *name, *kind;
} Describer;

static void add(const Describer *describer, const char *role, const char *member, const char *type,
                const char *description)
{
    Value values[] = {value_string(describer->module),
                      value_string(describer->name),
                      value_string(describer->kind),
                      value_string(role),
                      value_string(member),
                      value_string(type),
                      value_string(description && *description ? description : NULL)};
    builder_add(describer->builder, values);
}

typedef struct {
    const char *detached; /* The first comment, if an empty line follows it. */
    const char *attached; /* The comment that the token follows directly. */
} Comments;

static Comments comments_before(Arena *arena, const Token *token)
{
    Comments comments = {0};
    Out *text = out_to_memory(arena);
    for (Bytes rest = token->before; rest.len > 0;) {
        bool has_ending = bytes_find_byte(rest, '\n') != BYTES_NOT_FOUND;
        Bytes line = bytes_trim(bytes_cut(&rest, '\n'));
        if (bytes_eat(&line, "--")) {
            line = bytes_trim(line);
            out_printf(text, "%s%.*s", text->len && line.len ? " " : "", BYTES_ARG(line));
        } else if (has_ending && text->len > 0) {
            comments.detached = comments.detached ? comments.detached : out_cstring(text);
            text = out_to_memory(arena);
        }
    }
    comments.attached = out_cstring(text);
    return comments;
}

static void describe_parameters(const Describer *describer, const char *role, ParameterList list)
{
    for (size_t i = 0; i < list.len; i++)
        add(describer, role, list.items[i].name, list.items[i].type,
            comments_before(describer->arena, list.items[i].token).attached);
}

static void describe_statement(Describer *describer, const Statement *statement)
{
    static const char *const kinds[] = {
        [STATEMENT_SQLITE] = "table",    [STATEMENT_TABLE] = "table",
        [STATEMENT_VIEW] = "view",       [STATEMENT_FUNCTION] = "function",
        [STATEMENT_MACRO] = "macro",     [STATEMENT_TABLE_FUNCTION] = "table function",
        [STATEMENT_SPAN_JOIN] = "table",
    };
    if (statement_name_kind(statement) == NAMES_NOTHING || statement->name[0] == '_')
        return;
    describer->name = statement->name;
    describer->kind = kinds[statement->kind];
    add(describer, NULL, NULL, NULL,
        comments_before(describer->arena, statement->tokens.items).attached);
    describe_parameters(describer, "parameter", statement->parameters);
    describe_parameters(describer, "column", statement->columns);
    if (statement->kind != STATEMENT_FUNCTION && statement->kind != STATEMENT_MACRO)
        return;
    const Token *returns = statement->name_token;
    while (!token_is(returns, "RETURNS"))
        returns++;
    add(describer, "result", NULL, statement->returns,
        comments_before(describer->arena, returns).attached);
}

static void describe_module(Describer *describer, const Module *module)
{
    describer->module = module->kind == MODULE_PRELUDE ? NULL : module->name;
    describer->name = NULL;
    describer->kind = "module";
    Token whole = {.before = module->source.text};
    const Token *first = module->statements.len ? module->statements.items[0].tokens.items : &whole;
    Comments comments = comments_before(describer->arena, first);
    if (describer->module)
        add(describer, NULL, NULL, NULL, first == &whole ? comments.attached : comments.detached);
    for (size_t i = 0; i < module->statements.len; i++)
        describe_statement(describer, &module->statements.items[i]);
}

static void describe_native(Describer *describer, SqlEngine *engine, size_t number)
{
    static const char *const types[] = {[FIELD_INT] = "LONG",
                                        [FIELD_REAL] = "DOUBLE",
                                        [FIELD_TEXT] = "STRING",
                                        [FIELD_ANY] = "STRING"};
    NativeTable table = native_describe(number);
    if (table.name[0] == '_')
        return;
    Relation *relation = native_new(engine, number, NULL);
    describer->module = table.module;
    describer->name = table.name;
    describer->kind = relation->walk ? "table function" : "table";
    add(describer, NULL, NULL, NULL, relation->doc);
    for (size_t i = 0; i < relation->fields.len; i++) {
        const Field *field = &relation->fields.items[i];
        if (field->source == SOURCE_ARGUMENT)
            add(describer, "parameter", field->name, "LONG", field->doc);
        else if (!field->hidden)
            add(describer, "column", field->name, types[field->type], field->doc);
    }
    arena_free(relation->arena);
}

static void describe_function(Describer *describer, const SqlFunction *function)
{
    describer->module = NULL;
    describer->name = function->name;
    describer->kind = "function";
    add(describer, NULL, NULL, NULL, function->doc);
    for (Bytes rest = bytes_of(function->parameters); rest.len > 0;)
        add(describer, "parameter",
            arena_cstring(describer->arena, bytes_trim(bytes_cut(&rest, ','))), NULL, NULL);
}

static bool load_reference(Relation *relation, Error *err)
{
    SqlEngine *engine = relation->engine;
    Describer describer = {.builder = builder_begin(relation),
                           .arena = arena_new(relation->contents)};
    for (size_t i = 0; i < native_count(); i++)
        describe_native(&describer, engine, i);
    for (const SqlFunction *const *list = all_function_lists; *list; list++)
        for (const SqlFunction *function = *list; function->name; function++)
            if (function->name[0] != '_')
                describe_function(&describer, function);
    for (size_t i = 0; i < engine->catalog->modules.len; i++) {
        Module *module = engine->catalog->modules.items[i];
        if (!catalog_parse(engine, module, err))
            return false;
        describe_module(&describer, module);
    }
    builder_end(describer.builder);
    arena_free(describer.arena);
    return true;
}

void native_set_up_reference(Relation *relation)
{
    relation->doc = "Every table, function, macro and module, with its columns and parameters";
    for (size_t i = 0; i < COUNT_OF(reference_fields); i++) {
        builder_add_field(relation, reference_fields[i].name, FIELD_TEXT, NULL);
        VEC_LAST(&relation->fields).doc = reference_fields[i].doc;
    }
    relation->load = load_reference;
}
