#include "record/config/config.h"

#include <assert.h>

/* A binary config has a field's tag or a small number among its first bytes. */
enum { SNIFFED_BYTES = 32 };

static const ConfigField root_field = {"TraceConfig", 0, ONE, FIELD_MESSAGE, config_root_fields};

Config *config_new(Arena *arena, const char *name)
{
    Config *config = ARENA_NEW(arena, Config);
    *config = (Config){.arena = arena, .name = name, .root = ARENA_NEW(arena, ConfigNode)};
    *config->root = (ConfigNode){.field = &root_field, .kind = NODE_MESSAGE};
    return config;
}

Config *config_new_of(Arena *arena, const char *name, const ConfigField *root)
{
    Config *config = config_new(arena, name);
    config->root->field = root;
    config->is_strict = true;
    return config;
}

bool config_looks_binary(Bytes contents)
{
    Bytes head = bytes_take(contents, SNIFFED_BYTES);
    for (size_t i = 0; i < head.len; i++)
        if (head.ptr[i] < '\t' || (head.ptr[i] > '\r' && head.ptr[i] < ' '))
            return true;
    return false;
}

Config *config_read(Arena *arena, const char *name, Bytes contents, Monitor *monitor, Error *err)
{
    Config *config = config_new(arena, name);
    if (!config_looks_binary(contents))
        return config_parse_text(config, contents, monitor, err) ? config : NULL;
    if (!config_decode(config, contents, err))
        return NULL;
    if (config->needs_binary)
        monitor_warn(monitor,
                     "%s has fields that Sonde does not know; they go to the device "
                     "unchanged",
                     name);
    return config;
}

const char *config_place(const Config *config, const ConfigNode *node)
{
    if (!node->line)
        return config->name;
    return arena_printf(config->arena, "%s:%u:%u", config->name, node->line, node->column);
}

const ConfigField *config_field_named(const ConfigField *fields, Bytes name)
{
    for (; fields->name; fields++)
        if (bytes_is_ignoring_case(name, fields->name))
            return fields;
    return NULL;
}

int64_t config_enum_number(const ConfigField *field, Bytes name)
{
    for (int64_t i = 0; name.len && field->values[i]; i++)
        if (bytes_is_ignoring_case(name, field->values[i]))
            return i;
    return -1;
}

const char *config_enum_name(const ConfigField *field, uint64_t number)
{
    for (uint64_t i = 0; field->values[i]; i++)
        if (i == number && *field->values[i])
            return field->values[i];
    return NULL;
}

static ConfigNode *first_named(ConfigNode *node, Bytes name)
{
    while (node && !bytes_equal(node->name, name))
        node = node->next;
    return node;
}

ConfigNode *config_find(const ConfigNode *message, const char *name)
{
    return message ? first_named(message->first, bytes_of(name)) : NULL;
}

ConfigNode *config_find_next(const ConfigNode *node)
{
    return first_named(node->next, node->name);
}

double config_real(const ConfigNode *node)
{
    double real;
    memcpy(&real, &node->number, sizeof real);
    return real;
}

uint64_t config_bits_of_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

uint64_t config_number(const ConfigNode *message, const char *name)
{
    const ConfigNode *node = config_find(message, name);
    return node ? node->number : 0;
}

Bytes config_text(const ConfigNode *message, const char *name)
{
    const ConfigNode *node = config_find(message, name);
    return node ? node->text : (Bytes){0};
}

ConfigNode *config_find_source(const Config *config, const char *name)
{
    CONFIG_EACH(source, config->root, "data_sources")
    {
        ConfigNode *settings = config_find(source, "config");
        if (bytes_is(config_text(settings, "name"), name))
            return settings;
    }
    return NULL;
}

ConfigNode *config_append(Config *config, ConfigNode *message, ConfigNode node)
{
    ConfigNode *added = ARENA_NEW(config->arena, ConfigNode);
    *added = node;
    if (added->field)
        added->name = bytes_of(added->field->name);
    *(message->last ? &message->last->next : &message->first) = added;
    message->last = added;
    return added;
}

static ConfigNode *put(Config *config, ConfigNode *message, const char *name, NodeKind kind)
{
    const ConfigField *field = config_field_named(message->field->fields, bytes_of(name));
    assert(field);
    ConfigNode *node = field->count == ONE ? config_find(message, name) : NULL;
    return node ? node : config_append(config, message, (ConfigNode){.field = field, .kind = kind});
}

ConfigNode *config_put_message(Config *config, ConfigNode *message, const char *name)
{
    return put(config, message, name, NODE_MESSAGE);
}

void config_put_number(Config *config, ConfigNode *message, const char *name, uint64_t value)
{
    put(config, message, name, NODE_NUMBER)->number = value;
}

void config_put_enum(Config *config, ConfigNode *message, const char *name, const char *value)
{
    ConfigNode *node = put(config, message, name, NODE_NUMBER);
    int64_t number = config_enum_number(node->field, bytes_of(value));
    assert(number >= 0);
    node->number = (uint64_t)number;
}

void config_put_text(Config *config, ConfigNode *message, const char *name, Bytes value)
{
    CONFIG_EACH(node, message, name)
    {
        if (bytes_equal(node->text, value))
            return;
    }
    put(config, message, name, NODE_TEXT)->text = value;
}

void config_remove_if(ConfigNode *message, bool (*unwanted)(const ConfigNode *, void *),
                      void *context)
{
    message->last = NULL;
    for (ConfigNode **link = &message->first; *link;) {
        if (unwanted(*link, context)) {
            *link = (*link)->next;
        } else {
            message->last = *link;
            link = &(*link)->next;
        }
    }
}

static bool has_name(const ConfigNode *node, void *name)
{
    return bytes_is(node->name, name);
}

void config_remove(ConfigNode *message, const char *name)
{
    config_remove_if(message, has_name, (void *)name);
}
