/* What users type: trace configs as text or binary, command lines, quantities, and any text that
 * is escaped for output. */
#include "base/suggest.h"
#include "base/units.h"
#include "cli/arguments.h"
#include "codec/escape.h"
#include "codec/utf8.h"
#include "fuzz.h"
#include "record/config/request.h"

enum { OLDEST_API = 26, API_LEVELS = 10, WIDTH = 7, LONGEST_TEXT = 100 };

static bool read_config(Arena *arena, Bytes data, Error *err)
{
    const Config *config = config_read(arena, "input", data, NULL, err);
    if (!config)
        return false;
    config_print(config);
    if (!config->needs_text)
        config_encode(config);
    TraceRequest request = {"input", data, .has_duration = data.len % 2};
    TraceDevice device = {OLDEST_API + (int)(data.len % API_LEVELS)};
    return trace_request_config(arena, &request, &device, NULL, err);
}

static bool read_command_line(Arena *arena, Bytes data, Error *err)
{
    static const Option OPTIONS[] = {
        {"flag", 'f', OPTION_FLAG},
        {"text", 't', OPTION_TEXT, "TEXT"},
        {"int", 'i', OPTION_INT, "N"},
        {"percent", 'p', OPTION_PERCENT, "N", .most = 100},
        {"duration", 'd', OPTION_DURATION, "TIME"},
        {"size", 's', OPTION_SIZE, "SIZE"},
        {"choice", 'c', OPTION_CHOICE, "one|two"},
        {"maybe", 'm', OPTION_OPTIONAL_CHOICE, "one|two"},
        {"words", 'w', OPTION_WORDS, "WORD"},
        {0},
    };
    Command command = {"fuzz", .usage = "", .options = {OPTIONS, format_options},
                       .max_arguments = 1, .takes_program = data.len % 2};
    VEC(char *) words = {0};
    while (data.len)
        VEC_PUSH(arena, &words, arena_cstring(arena, bytes_cut(&data, '\n')));
    VEC_PUSH(arena, &words, NULL);
    Invocation call = {&command, arena};
    return arguments_parse(&call, words.items, &(bool){false}, err) && call.given.len;
}

static bool read_text(Arena *arena, Bytes data, Error *err)
{
    static void (*const ESCAPES[])(Out *, Bytes) = {
        escape_json,  escape_markup,   escape_csv,      escape_terminal, escape_terminal_lines,
        escape_shell, escape_sql_text, escape_sql_name, escape_url};
    for (size_t i = 0; i < COUNT_OF(ESCAPES); i++)
        ESCAPES[i](out_to_memory(arena), data);
    utf8_take_width(utf8_from_saved_text(arena, data), WIDTH);
    suggest_consider(&(Suggestion){.typed = data}, "duration");
    double real;
    for (Unit unit = UNIT_NONE; unit <= UNIT_SHARE && bytes_to_real(data, &real); unit++)
        units_format(unit, real);
    return bytes_to_hex(data, &(uint64_t){0}) || units_parse_size(data, &(int64_t){0}, err) ||
           units_parse_duration(data, &(int64_t){0}, err);
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    Bytes end = bytes_skip(data, data.len - MIN_OF(data.len, (size_t)LONGEST_TEXT));
    bool is_quantity = read_text(arena, end, err);
    bool is_command_line = read_command_line(arena, end, err);
    return read_config(arena, data, err) || is_quantity || is_command_line;
}
