#include "trend/message.h"

#include "codec/utf8.h"

static void release(void *value)
{
    json_decref(value);
}

json_t *message_parse(Arena *arena, Bytes text, Error *err)
{
    json_error_t fault;
    json_t *root = json_loadb(text.len ? (const char *)text.ptr : "", text.len,
                              JSON_DECODE_INT_AS_REAL, &fault);
    arena_on_free(arena, release, root);
    if (json_is_object(root))
        return root;
    error_set(err, ERROR_USAGE, "expected a JSON object%s%s", root ? "" : ": ",
              root ? "" : fault.text);
    return NULL;
}

json_t *message_new(Arena *arena)
{
    json_t *root = json_object();
    arena_on_free(arena, release, root);
    return root;
}

void message_set(Arena *arena, json_t *object, const char *key, const char *text)
{
    Out *valid = out_to_memory(arena);
    for (Bytes rest = bytes_of(text); rest.len > 0;)
        utf8_write(valid, utf8_next(&rest));
    if (valid->len > 0)
        json_object_set_new(object, key, json_string(out_cstring(valid)));
}
