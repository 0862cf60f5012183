/* A Perfetto trace config, as a tree that is read from and written in both of its forms.
 * A tree lives in its arena, and borrows the text that it was read from or given. */
#pragma once

#include "base/monitor.h"
#include "base/out.h"
#include "record/config/schema.h"

enum { CONFIG_MAX_SIZE = 1024 * 1024, CONFIG_MAX_FIELDS = 10000, CONFIG_MAX_DEPTH = 16 };

typedef enum {
    NODE_MESSAGE,
    NODE_NUMBER, /* Also a bool, an enum, or the bits of a double. */
    NODE_TEXT,
    NODE_UNKNOWN_WORD,  /* `text` is a value that only the device can encode. */
    NODE_UNKNOWN_BYTES, /* `text` is a whole encoded field, which has no name here. */
} NodeKind;

typedef struct ConfigNode {
    const ConfigField *field; /* NULL if Sonde does not know it. */
    Bytes name;
    NodeKind kind;
    uint64_t number;
    Bytes text;
    uint32_t line, column; /* Zero unless it was read from text. */
    struct ConfigNode *first, *last, *next;
} ConfigNode;

typedef struct {
    Arena *arena;
    const char *name; /* For messages. */
    ConfigNode *root;
    size_t fields_read;
    bool is_strict;    /* It goes to no device, so an unknown name in its text is an error. */
    bool needs_text;   /* It has a name whose number only the device knows. */
    bool needs_binary; /* It has a number whose name only the device knows. */
} Config;

Config *config_new(Arena *arena, const char *name);

/* For another message than a TraceConfig. It is strict. */
Config *config_new_of(Arena *arena, const char *name, const ConfigField *root);

/* Reads either form. Unknown fields are kept, with a warning. NULL on failure. */
Config *config_read(Arena *arena, const char *name, Bytes contents, Monitor *monitor, Error *err);
bool config_looks_binary(Bytes contents);
bool config_parse_text(Config *config, Bytes text, Monitor *monitor, Error *err);
bool config_decode(Config *config, Bytes message, Error *err);

/* Fails on what the tracing service would refuse, and warns of what is probably a mistake. */
bool config_check(const Config *config, Monitor *monitor, Error *err);

/* Only for a config without `needs_text`. */
Bytes config_encode(const Config *config);
/* Fields without a name appear as comments. */
Bytes config_print(const Config *config);

/* "FILE:LINE:COLUMN", or as much of it as the node has. */
const char *config_place(const Config *config, const ConfigNode *node);

/* Looking things up. `message` may be NULL, and then has no fields. */

const ConfigField *config_field_named(const ConfigField *fields, Bytes name);
/* The number of an enum's value, in any letter case, or -1. */
int64_t config_enum_number(const ConfigField *field, Bytes name);
/* NULL if the number has no name. */
const char *config_enum_name(const ConfigField *field, uint64_t number);

ConfigNode *config_find(const ConfigNode *message, const char *name);
/* The next field of the same name. */
ConfigNode *config_find_next(const ConfigNode *node);
#define CONFIG_EACH(node, message, name)                                                           \
    for (ConfigNode * (node) = config_find(message, name); (node); (node) = config_find_next(node))

double config_real(const ConfigNode *node);
uint64_t config_bits_of_real(double real);

/* Zero, or empty, if the field is absent. */
uint64_t config_number(const ConfigNode *message, const char *name);
Bytes config_text(const ConfigNode *message, const char *name);
/* The `config` of the first data source with this name, or NULL. */
ConfigNode *config_find_source(const Config *config, const char *name);

/* Changing a tree. Names must be in the schema. A repeated field gains an item; any other is
 * replaced, or for a message, returned if it is there. */

ConfigNode *config_put_message(Config *config, ConfigNode *message, const char *name);
void config_put_number(Config *config, ConfigNode *message, const char *name, uint64_t value);
void config_put_enum(Config *config, ConfigNode *message, const char *name, const char *value);
/* Adds no second copy of an item. */
void config_put_text(Config *config, ConfigNode *message, const char *name, Bytes value);
ConfigNode *config_append(Config *config, ConfigNode *message, ConfigNode node);
/* Removes the fields for which `unwanted` says so. */
void config_remove_if(ConfigNode *message, bool (*unwanted)(const ConfigNode *, void *),
                      void *context);
void config_remove(ConfigNode *message, const char *name);
