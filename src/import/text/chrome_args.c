#include "import/text/chrome.h"

/* What lies deeper is kept as JSON text. */
enum { MOST_LEVELS = 16 };

typedef struct {
    JsonScan scan;
    bool is_array;
    size_t index, key_length, flat_key_length;
} Level;

static bool is_null(JsonToken token)
{
    return token.type == TOKEN_BARE && bytes_is(token.text, "null");
}

static Arg arg_of(Chrome *chrome, JsonToken token)
{
    Model *model = chrome->trackers->model;
    StrId key = model_intern(model, out_contents(chrome->key));
    int64_t integer;
    double real;
    if (token.type == TOKEN_STRING)
        return arg_text(key, model_intern(model, json_unescape(chrome->scratch, token.text)));
    if (bytes_to_int(token.text, &integer))
        return arg_int(key, integer);
    if (bytes_to_real(token.text, &real))
        return arg_real(key, real);
    if (bytes_is(token.text, "true") || bytes_is(token.text, "false"))
        return arg_bool(key, bytes_is(token.text, "true"));
    return arg_text(key, model_intern(model, token.text));
}

/* Makes the keys those of the level's next value. False if it has no more. */
static bool step(Chrome *chrome, Level *level)
{
    enum { LONGEST_NAME = 256 };
    chrome->key->len = level->key_length;
    chrome->flat_key->len = level->flat_key_length;
    if (level->is_array) {
        out_printf(chrome->key, "[%zu]", level->index++);
        return json_scan_item(&level->scan);
    }
    Bytes name;
    if (!json_scan_member(&level->scan, &name))
        return false;
    name = bytes_take(json_unescape(chrome->scratch, name), LONGEST_NAME);
    out_byte(chrome->key, '.');
    out_bytes(chrome->key, name);
    out_byte(chrome->flat_key, '.');
    out_bytes(chrome->flat_key, name);
    return true;
}

static Level level_of(const Chrome *chrome, JsonToken container)
{
    return (Level){json_scan_inside(container), container.type == TOKEN_ARRAY, 0, chrome->key->len,
                   chrome->flat_key->len};
}

void chrome_read_args(Chrome *chrome, Bytes object)
{
    chrome->args.len = chrome->key->len = chrome->flat_key->len = 0;
    out_text(chrome->key, "args");
    out_text(chrome->flat_key, "args");
    Level levels[MOST_LEVELS];
    levels[0] = level_of(chrome, (JsonToken){TOKEN_OBJECT, object});
    for (size_t depth = object.len > 0; depth > 0;) {
        if (!step(chrome, &levels[depth - 1])) {
            depth--;
            continue;
        }
        JsonToken token = json_scan_value(&levels[depth - 1].scan);
        if ((token.type == TOKEN_OBJECT || token.type == TOKEN_ARRAY) && depth < MOST_LEVELS) {
            levels[depth++] = level_of(chrome, token);
        } else if (token.type != TOKEN_NONE && !is_null(token)) {
            Arg arg = arg_of(chrome, token);
            if (chrome->flat_key->len != chrome->key->len)
                arg.flat_key =
                    model_intern(chrome->trackers->model, out_contents(chrome->flat_key));
            VEC_PUSH(chrome->import->scratch, &chrome->args, arg);
        }
    }
}
