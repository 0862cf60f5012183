/* A config's binary form. Recursion is bounded by CONFIG_MAX_DEPTH. */
#include <assert.h>

#include "codec/proto_writer.h"
#include "record/config/config.h"

static void encode_fields(Out *out, const ConfigNode *message)
{
    for (const ConfigNode *node = message->first; node; node = node->next) {
        if (node->kind == NODE_UNKNOWN_BYTES) {
            out_bytes(out, node->text);
        } else if (node->kind == NODE_NUMBER && node->field->type == FIELD_DOUBLE) {
            proto_put_fixed64(out, node->field->number, node->number);
        } else if (node->kind == NODE_NUMBER) {
            proto_put_int(out, node->field->number, (int64_t)node->number);
        } else if (node->kind == NODE_TEXT) {
            proto_put_bytes(out, node->field->number, node->text);
        } else {
            size_t start = proto_begin(out, node->field->number);
            encode_fields(out, node);
            proto_end(out, start);
        }
    }
}

Bytes config_encode(const Config *config)
{
    assert(!config->needs_text);
    Out *out = out_to_memory(config->arena);
    encode_fields(out, config->root);
    return out_contents(out);
}

static const ConfigField *field_numbered(const ConfigField *fields, uint32_t number)
{
    for (; fields->name; fields++)
        if (fields->number == number)
            return fields;
    return NULL;
}

static bool decode_fields(Config *config, ConfigNode *message, Bytes encoded, int depth);

static bool decode_known(Config *config, ConfigNode *message, const ConfigField *field,
                         const ProtoField *wire, int depth)
{
    if (field->type == FIELD_MESSAGE)
        return wire->type == PROTO_BYTES && depth < CONFIG_MAX_DEPTH &&
               decode_fields(config, config_put_message(config, message, field->name), wire->bytes,
                             depth + 1);
    if (field->type == FIELD_TEXT) {
        if (field->count == ONE)
            config_put_text(config, message, field->name, wire->bytes);
        else
            config_append(config, message,
                          (ConfigNode){.field = field, .kind = NODE_TEXT, .text = wire->bytes});
        return wire->type == PROTO_BYTES;
    }
    ProtoType type = field->type == FIELD_DOUBLE ? PROTO_FIXED64 : PROTO_VARINT;
    if (wire->type != type && (wire->type != PROTO_BYTES || field->count == ONE))
        return false;
    ProtoList list = proto_list(wire, type);
    for (uint64_t value; proto_list_next(&list, &value);)
        config_put_number(config, message, field->name,
                          field->type == FIELD_UINT32 ? (uint32_t)value : value);
    return !list.packed.failed;
}

static bool decode_fields(Config *config, ConfigNode *message, Bytes encoded, int depth)
{
    ProtoReader reader = proto_reader(encoded);
    const uint8_t *start = reader.at;
    for (ProtoField wire; proto_next(&reader, &wire); start = reader.at) {
        const ConfigField *field = field_numbered(message->field->fields, wire.number);
        if (wire.number == 0 || ++config->fields_read > CONFIG_MAX_FIELDS)
            return false;
        if (field && !decode_known(config, message, field, &wire, depth))
            return false;
        if (field)
            continue;
        config->needs_binary = true;
        config_append(config, message,
                      (ConfigNode){.kind = NODE_UNKNOWN_BYTES,
                                   .number = wire.number,
                                   .text = {start, (size_t)(reader.at - start)}});
    }
    return !reader.failed;
}

bool config_decode(Config *config, Bytes message, Error *err)
{
    if (decode_fields(config, config->root, message, 0))
        return true;
    if (config->fields_read > CONFIG_MAX_FIELDS)
        return error_set(err, ERROR_LIMIT, "%s: a config can have %d fields at most", config->name,
                         CONFIG_MAX_FIELDS);
    return error_set(err, ERROR_CORRUPT,
                     "%s is neither a text config nor a whole binary one\n"
                     "`sonde record --dry-run` prints a config to start from.",
                     config->name);
}
