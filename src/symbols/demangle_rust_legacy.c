#include <ctype.h>

#include "codec/utf8.h"
#include "symbols/demangle_rust.h"

enum { HASH_LENGTH = 17, LAST_CODE_POINT = 0x10ffff };

static bool is_hash(Bytes part)
{
    if (part.len != HASH_LENGTH || part.ptr[0] != 'h')
        return false;
    for (size_t i = 1; i < part.len; i++)
        if (!isxdigit(part.ptr[i]))
            return false;
    return true;
}

/* `escape` is what stands between two dollar signs. */
static bool write_escape(Bytes escape, Out *out)
{
    static const struct {
        const char *name;
        char character;
    } named[] = {{"SP", '@'}, {"BP", '*'}, {"RF", '&'}, {"LT", '<'},
                 {"GT", '>'}, {"LP", '('}, {"RP", ')'}, {"C", ','}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (bytes_is(escape, named[i].name)) {
            out_byte(out, named[i].character);
            return true;
        }
    }
    uint64_t code;
    if (!bytes_eat(&escape, "u") || !bytes_to_hex(escape, &code) || code < ' ' ||
        code > LAST_CODE_POINT)
        return false;
    utf8_write(out, (uint32_t)code);
    return true;
}

static bool write_part(Bytes part, Out *out)
{
    if (bytes_starts_with(part, "_$"))
        part = bytes_skip(part, 1);
    while (part.len > 0) {
        if (bytes_eat(&part, "..")) {
            out_text(out, "::");
        } else if (bytes_eat(&part, "$")) {
            if (!write_escape(bytes_cut(&part, '$'), out))
                return false;
        } else {
            out_byte(out, part.ptr[0]);
            part = bytes_skip(part, 1);
        }
    }
    return true;
}

/* Empty at the end of the path. */
static Bytes take_part(Bytes *rest, bool is_counted)
{
    size_t length = 0;
    if (is_counted)
        for (; rest->len > length && isdigit(rest->ptr[0]); *rest = bytes_skip(*rest, 1))
            length = length * 10 + (size_t)(rest->ptr[0] - '0');
    else
        length = bytes_find(*rest, BYTES("::"));
    Bytes part = bytes_take(*rest, length);
    *rest = bytes_skip(*rest, part.len + (is_counted ? 0 : 2));
    return part;
}

static bool write_path(Bytes rest, bool is_counted, Out *out)
{
    for (size_t count = 0;; count++) {
        Bytes part = take_part(&rest, is_counted);
        bool is_last =
            is_counted ? bytes_is(rest, "E") || bytes_starts_with(rest, "E.") : !rest.len;
        if (is_last || part.len == 0)
            return count > 0 && is_hash(part);
        if (count > 0)
            out_text(out, "::");
        if (!write_part(part, out))
            return false;
    }
}

bool demangle_rust_legacy(Bytes name, Out *out)
{
    bool is_counted = bytes_eat(&name, "_ZN");
    if (is_counted ? !bytes_contains(name, "17h")
                   : !is_hash(bytes_skip(name, name.len - HASH_LENGTH)))
        return false;
    size_t start = out->len;
    if (write_path(name, is_counted, out))
        return true;
    out->len = start;
    return false;
}
