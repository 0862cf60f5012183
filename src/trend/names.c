#include "trend/names.h"

#include <ctype.h>
#include <time.h>

#include "codec/utf8.h"
#include "codec/wildcard.h"

enum { FIRST_YEAR = 1900, MINUTE = 60, HOUR = 3600, MOST_ZONE_HOURS = 14, SHORTEST_SECONDS = 9 };

#define END_OF_YEAR_9999 INT64_C(253402300799)

const char *names_clean(Arena *arena, Bytes text)
{
    Out *out = out_to_memory(arena);
    for (bool gap = false; text.len > 0;) {
        size_t space = iscntrl(text.ptr[0]) ? 1 : utf8_space_length(text);
        if (!space && gap && out->len > 0)
            out_byte(out, ' ');
        if (!space)
            utf8_write(out, utf8_next(&text));
        text = bytes_skip(text, space);
        gap = space > 0;
    }
    return out_cstring(out);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *clean_label(Arena *arena, const char *pair, Error *err)
{
    Bytes rest = bytes_of(pair);
    const char *key = names_clean(arena, bytes_cut(&rest, '='));
    const char *value = names_clean(arena, rest);
    if (!*key || !*value) {
        error_set(err, ERROR_USAGE, "the label \"%s\" is not KEY=VALUE, as device=pixel8 is", pair);
        return NULL;
    }
    /* Device models such as iPhone15,2 hold commas, which separate labels. */
    char *label = arena_printf(arena, "%s=%s", key, value);
    for (char *comma = strchr(label, ','); comma; comma = strchr(comma, ','))
        *comma = '_';
    return label;
}

const char *names_join_labels(Arena *arena, StringList pairs, Error *err)
{
    StringList labels = {0};
    for (size_t i = 0; i < pairs.len; i++) {
        const char *label = clean_label(arena, pairs.items[i], err);
        if (!label)
            return NULL;
        VEC_PUSH(arena, &labels, label);
    }
    VEC_SORT(&labels, compare_strings);
    Out *out = out_to_memory(arena);
    for (size_t i = 0; i < labels.len; i++) {
        int key_length = (int)strcspn(labels.items[i], "=");
        if (i > 0 && strncmp(labels.items[i], labels.items[i - 1], (size_t)key_length + 1) == 0) {
            error_set(err, ERROR_USAGE, "the label %.*s is given twice", key_length,
                      labels.items[i]);
            return NULL;
        }
        out_printf(out, "%s%s", i > 0 ? "," : "", labels.items[i]);
    }
    if (out->len <= NAMES_MOST_LABEL_BYTES)
        return out_cstring(out);
    error_set(err, ERROR_USAGE, "labels may have %d bytes in all", NAMES_MOST_LABEL_BYTES);
    return NULL;
}

bool names_have_labels(const char *labels, const char *wanted)
{
    for (Bytes patterns = bytes_of(wanted); patterns.len > 0;) {
        Bytes pattern = bytes_cut(&patterns, ',');
        bool found = false;
        for (Bytes rest = bytes_of(labels); rest.len > 0 && !found;)
            found = wildcard_match(pattern, bytes_cut(&rest, ','));
        if (!found)
            return false;
    }
    return true;
}

static bool eat_digits(Bytes *rest, size_t count, int *value)
{
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= rest->len || !isdigit(rest->ptr[i]))
            return false;
        *value = *value * 10 + (rest->ptr[i] - '0');
    }
    *rest = bytes_skip(*rest, count);
    return true;
}

static bool parse_zone(Bytes text, int64_t *offset)
{
    text = bytes_trim(text);
    *offset = 0;
    if (text.len == 0 || bytes_is_ignoring_case(text, "Z") || bytes_is_ignoring_case(text, "UTC"))
        return true;
    bool is_west = bytes_eat(&text, "-");
    int hours, minutes = 0;
    if (!(is_west || bytes_eat(&text, "+")) || !eat_digits(&text, 2, &hours))
        return false;
    bytes_eat(&text, ":");
    if (text.len > 0 && !eat_digits(&text, 2, &minutes))
        return false;
    *offset = (int64_t)(is_west ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return text.len == 0 && hours <= MOST_ZONE_HOURS && minutes < MINUTE;
}

static bool parse_clock(Bytes *text, struct tm *when)
{
    if (!eat_digits(text, 2, &when->tm_hour) || !bytes_eat(text, ":") ||
        !eat_digits(text, 2, &when->tm_min) ||
        (bytes_eat(text, ":") && !eat_digits(text, 2, &when->tm_sec)))
        return false;
    for (int digit = bytes_eat(text, ".") ? 0 : -1; digit >= 0 && eat_digits(text, 1, &digit);)
        continue;
    return true;
}

static bool parse_date(Bytes text, int64_t *seconds)
{
    struct tm when = {0};
    int64_t offset;
    if (!eat_digits(&text, 4, &when.tm_year) || !bytes_eat(&text, "-") ||
        !eat_digits(&text, 2, &when.tm_mon) || !bytes_eat(&text, "-") ||
        !eat_digits(&text, 2, &when.tm_mday))
        return false;
    bool has_clock = bytes_eat(&text, "T") || bytes_eat(&text, "t") || bytes_eat(&text, " ");
    if ((has_clock && !parse_clock(&text, &when)) || !parse_zone(text, &offset))
        return false;
    when.tm_year -= FIRST_YEAR;
    when.tm_mon -= 1;
    struct tm typed = when;
    *seconds = (int64_t)timegm(&when) - offset;
    /* timegm turns 30 February into a day in March. */
    return when.tm_mon == typed.tm_mon && when.tm_mday == typed.tm_mday &&
           when.tm_min == typed.tm_min;
}

bool names_parse_time(Bytes text, int64_t *seconds, Error *err)
{
    Bytes rest = bytes_trim(text);
    /* 20260131 is more likely a date than a day in 1970. */
    bool may_be_seconds = bytes_eat(&rest, "@") || rest.len >= SHORTEST_SECONDS;
    if (((may_be_seconds && bytes_to_int(rest, seconds)) || parse_date(rest, seconds)) &&
        *seconds >= 0 && *seconds <= END_OF_YEAR_9999)
        return true;
    error_set(err, ERROR_USAGE, "\"%.*s\" is not a time", BYTES_ARG(text));
    return error_hint(err, "Use 2026-01-31, 2026-01-31T02:00:00+01:00, or seconds since 1970.");
}

const char *names_format_time(Arena *arena, int64_t seconds)
{
    time_t time = (time_t)seconds;
    struct tm when;
    char text[sizeof "2026-01-31T02:00:00Z"];
    bool ok = gmtime_r(&time, &when) && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &when);
    return ok ? arena_cstring(arena, bytes_of(text)) : "";
}
