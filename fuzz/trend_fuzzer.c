/* The trend server's requests, runs, stacks, budgets and tokens, and the reports that commands
 * make of a server's answers. */
#include "cli/print/trend_report.h"
#include "fuzz.h"
#include "serve/trend/access.h"
#include "trend/api.h"
#include "trend/budgets.h"
#include "trend/measure.h"
#include "trend/schema.h"

static bool report(Arena *arena, Bytes text, Error *err)
{
    const json_t *answer = message_parse(arena, text, err);
    if (!answer)
        return false;
    TrendReport report = {arena, out_to_memory(arena), {.width = 80}, .all = text.len % 2};
    trend_report_text(&report, answer);
    trend_report_markdown(&report, answer);
    trend_report_rows(&report, answer);
    return true;
}

/* Each line is an operation's name, a space and its arguments. All go to one new database. */
static bool requests(Arena *arena, Bytes data, Error *err)
{
    Database *db = NULL;
    bool all_answered = true;
    while (data.len) {
        Bytes line = bytes_cut(&data, '\n');
        const ApiOperation *operation = api_find(arena_cstring(arena, bytes_cut(&line, ' ')));
        const json_t *arguments = operation ? message_parse(arena, line, err) : NULL;
        if (!arguments)
            return false;
        const char *folder = db ? NULL : fuzz_folder(arena, err);
        if (folder)
            db = schema_open(arena, arena_printf(arena, "%s/db", folder), true, err);
        Out *answer = out_to_memory(arena);
        if (!db || !api_run(arena, db, operation, arguments, answer, err))
            all_answered = false;
        else if (operation == api_find("check"))
            report(arena, out_contents(answer), err);
    }
    return all_answered;
}

static bool run_message(Arena *arena, Bytes data, Error *err)
{
    Run run;
    const json_t *message = message_parse(arena, data, err);
    if (!message || !run_read(arena, message, &run, err))
        return false;
    run_write(arena, &run, &(JsonWriter){out_to_memory(arena)});
    return true;
}

static bool budgets(Arena *arena, Bytes data, Error *err)
{
    Rules rules = {0};
    if (!budgets_parse(arena, data, &rules, err))
        return false;
    budgets_for_series(arena, &rules, &(Series){.name = "nightly", .labels = "device=pixel8"});
    return true;
}

static bool typed_text(Arena *arena, Bytes data, Error *err)
{
    int64_t seconds;
    if (names_parse_time(data, &seconds, err))
        return names_format_time(arena, seconds) != NULL;
    Tokens tokens = {0};
    if (measure_add_value(arena, arena_cstring(arena, data), &(Run){0}, err) ||
        (access_parse_tokens(arena, data, &tokens, err) && access_check_tokens(&tokens, "::", err)))
        return true;

    Bytes pattern = fuzz_cut(arena, &data, '\n');
    StringList pairs = {0};
    while (data.len)
        VEC_PUSH(arena, &pairs, arena_cstring(arena, bytes_cut(&data, '\n')));
    const char *labels = names_join_labels(arena, pairs, err);
    return labels && names_have_labels(labels, arena_cstring(arena, pattern));
}

bool fuzz_one(Arena *arena, Bytes data, Error *err)
{
    static const FuzzPart PARTS[] = {requests, run_message, budgets, typed_text, report};
    return fuzz_choose(PARTS, COUNT_OF(PARTS), arena, data, err);
}
