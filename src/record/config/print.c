/* Writes a config's text form, in the plain subset that every device's parser takes. */
#include "record/config/config.h"

enum { INDENT = 2 };

static void print_string(Out *out, Bytes text)
{
    out_byte(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = text.ptr[i];
        if (byte == '"' || byte == '\\')
            out_printf(out, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            out_printf(out, "\\%03o", byte);
        else
            out_byte(out, byte);
    }
    out_byte(out, '"');
}

static void print_number(Out *out, const ConfigNode *node)
{
    FieldType type = node->field->type;
    const char *name = type == FIELD_ENUM ? config_enum_name(node->field, node->number) : NULL;
    if (name)
        out_text(out, name);
    else if (type == FIELD_BOOL)
        out_text(out, node->number ? "true" : "false");
    else if (type == FIELD_DOUBLE)
        out_real(out, config_real(node));
    else if (type == FIELD_INT64)
        out_int(out, (int64_t)node->number);
    else if (type == FIELD_INT32)
        out_int(out, (int32_t)node->number);
    else
        out_uint(out, node->number);
}

static void print_fields(Out *out, const ConfigNode *message, size_t indent)
{
    for (const ConfigNode *node = message->first; node; node = node->next) {
        out_repeat(out, ' ', indent);
        out_bytes(out, node->name);
        if (node->kind == NODE_MESSAGE) {
            out_text(out, " {\n");
            print_fields(out, node, indent + INDENT);
            out_repeat(out, ' ', indent);
            out_byte(out, '}');
        } else if (node->kind == NODE_UNKNOWN_BYTES) {
            out_printf(out, "# Field %u is sent as it was given (%zu bytes).",
                       (unsigned)node->number, node->text.len);
        } else {
            out_text(out, ": ");
            if (node->kind == NODE_NUMBER)
                print_number(out, node);
            else
                (node->kind == NODE_TEXT ? print_string : out_bytes)(out, node->text);
        }
        out_byte(out, '\n');
    }
}

Bytes config_print(const Config *config)
{
    Out *out = out_to_memory(config->arena);
    print_fields(out, config->root, 0);
    return out_contents(out);
}
