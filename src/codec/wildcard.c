#include "codec/wildcard.h"

#include "codec/utf8.h"

static bool same_byte(const uint8_t *a, const uint8_t *b, bool any_case)
{
    return *a == *b || (any_case && strncasecmp((const char *)a, (const char *)b, 1) == 0);
}

/* After a mismatch, the last star takes one more character. An earlier one never needs to. */
static bool match(Bytes pattern, Bytes name, bool any_case)
{
    Bytes after_star = {0}, not_taken = {0};
    while (name.len) {
        if (bytes_eat(&pattern, "*")) {
            if (pattern.len == 0)
                return true;
            after_star = pattern;
            not_taken = name;
        } else if (bytes_eat(&pattern, "?")) {
            utf8_next(&name);
        } else if (pattern.len && same_byte(pattern.ptr, name.ptr, any_case)) {
            pattern = bytes_skip(pattern, 1);
            name = bytes_skip(name, 1);
        } else if (not_taken.len) {
            utf8_next(&not_taken);
            if (!any_case && after_star.ptr[0] < 0x80 && !strchr("*?", after_star.ptr[0]))
                not_taken = bytes_skip(not_taken, bytes_find_byte(not_taken, after_star.ptr[0]));
            pattern = after_star;
            name = not_taken;
        } else {
            return false;
        }
    }
    while (bytes_eat(&pattern, "*"))
        continue;
    return pattern.len == 0;
}

bool wildcard_match(Bytes pattern, Bytes name)
{
    return match(pattern, name, false);
}

bool wildcard_match_any_case(Bytes pattern, Bytes name)
{
    return match(pattern, name, true);
}
