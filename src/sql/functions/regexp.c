/* Regular expressions, in PCRE2's syntax. They match characters of UTF-8, and no byte of
 * anything else. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "codec/utf8.h"
#include "sql/functions/functions.h"

enum { MESSAGE_SIZE = 256 };

typedef struct {
    pcre2_code *code;
    pcre2_match_data *match;
    uint32_t options;
    bool is_new; /* Not yet handed to SQLite to keep. */
} Pattern;

static void free_pattern(void *context)
{
    Pattern *pattern = context;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

static void fail(sqlite3_context *context, const char *what, int code)
{
    PCRE2_UCHAR message[MESSAGE_SIZE];
    pcre2_get_error_message(code, message, sizeof message);
    functions_fail(context, "%s: %s", what, (const char *)message);
}

/* The pattern in argument `number`. NULL if that is null, and on failure. */
static Pattern *take_pattern(sqlite3_context *context, sqlite3_value **arguments, int number,
                             uint32_t options)
{
    Pattern *pattern = sqlite3_get_auxdata(context, number);
    if (pattern && pattern->options == options)
        return pattern;
    Bytes text = functions_text(arguments[number]);
    if (!text.ptr)
        return NULL;
    int code;
    PCRE2_SIZE offset;
    pcre2_code *compiled = pcre2_compile(
        text.ptr, text.len, options | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);
    if (!compiled) {
        fail(context, "the regular expression is wrong", code);
        return NULL;
    }
    pattern = malloc(sizeof *pattern);
    pcre2_match_data *match = pattern ? pcre2_match_data_create_from_pattern(compiled, NULL) : NULL;
    if (!match) {
        free(pattern);
        pcre2_code_free(compiled);
        sqlite3_result_error_nomem(context);
        return NULL;
    }
    *pattern = (Pattern){.code = compiled, .match = match, .options = options, .is_new = true};
    return pattern;
}

/* SQLite may free it at once, so this comes last. */
static void keep_pattern(sqlite3_context *context, int number, Pattern *pattern)
{
    if (!pattern->is_new)
        return;
    pattern->is_new = false;
    sqlite3_set_auxdata(context, number, pattern, free_pattern);
}

/* The number of groups up to the last that matched, with the whole; 0 if none; -1 on failure. */
static int search(sqlite3_context *context, const Pattern *pattern, Bytes text, size_t from)
{
    int count = pcre2_match(pattern->code, text.ptr, text.len, from, 0, pattern->match, NULL);
    if (count >= 0 || count == PCRE2_ERROR_NOMATCH)
        return MAX_OF(count, 0);
    fail(context, "the regular expression gave up", count);
    return -1;
}

static void regexp(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Bytes flags = count > 2 ? functions_text(arguments[2]) : BYTES("");
    Bytes text = functions_text(arguments[1]);
    if (!flags.ptr || !text.ptr)
        return;
    if (strspn((const char *)flags.ptr, "ic") < flags.len) {
        functions_fail(context, "regexp takes the flag i, to ignore case, or c");
        return;
    }
    Pattern *pattern =
        take_pattern(context, arguments, 0, bytes_ends_with(flags, "i") ? PCRE2_CASELESS : 0);
    if (!pattern)
        return;
    int groups = search(context, pattern, text, 0);
    if (groups >= 0)
        sqlite3_result_int(context, groups > 0);
    keep_pattern(context, 0, pattern);
}

static void regexp_extract(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes text = functions_text(arguments[0]);
    Pattern *pattern = text.ptr ? take_pattern(context, arguments, 1, 0) : NULL;
    if (!pattern)
        return;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    int groups = search(context, pattern, text, 0);
    if (groups > 0 && pcre2_get_ovector_count(pattern->match) > 2) {
        functions_fail(context, "regexp_extract takes a pattern with at most one group");
    } else if (groups > 0) {
        bounds += groups == 2 && bounds[3] > bounds[2] ? 2 : 0;
        connection_result(context, value_text(bytes_slice(text, bounds[0], bounds[1] - bounds[0])));
    }
    keep_pattern(context, 1, pattern);
}

static size_t after_character(Bytes text, size_t at)
{
    Bytes rest = bytes_skip(text, at);
    if (rest.len == 0)
        return at + 1;
    utf8_next(&rest);
    return text.len - rest.len;
}

static void regexp_replace(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Bytes text = functions_text(arguments[0]);
    Bytes replacement = functions_text(arguments[2]);
    Pattern *pattern = text.ptr && replacement.ptr ? take_pattern(context, arguments, 1, 0) : NULL;
    if (!pattern)
        return;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    sqlite3_str *result = sqlite3_str_new(sqlite3_context_db_handle(context));
    size_t copied = 0;
    int groups = 0;
    for (size_t from = 0;
         from <= text.len && (groups = search(context, pattern, text, from)) > 0;) {
        size_t start = MAX_OF(bounds[0], copied);
        sqlite3_str_append(result, (const char *)text.ptr + copied, (int)(start - copied));
        /* An empty match straight after another is no match. */
        if (bounds[1] > start || start > copied || from == 0)
            sqlite3_str_append(result, (const char *)replacement.ptr, (int)replacement.len);
        copied = MAX_OF(bounds[1], start);
        from = copied == start ? after_character(text, copied) : copied;
    }
    sqlite3_str_append(result, (const char *)text.ptr + copied, (int)(text.len - copied));
    if (groups >= 0)
        functions_give_text(context, result);
    else
        sqlite3_free(sqlite3_str_finish(result));
    keep_pattern(context, 1, pattern);
}

const SqlFunction regexp_functions[] = {
    {"regexp", 2, 3, "pattern, text, [flags]",
     "1 if the pattern matches somewhere; also `text REGEXP pattern`. The flag i ignores case",
     regexp},
    {"regexp_extract", 2, 2, "text, pattern", "The first match, or its group if it has one",
     regexp_extract},
    {"regexp_replace_simple", 3, 3, "text, pattern, replacement",
     "The text with every match replaced", regexp_replace},
    {0},
};
