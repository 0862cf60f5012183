#include "cli/print/trend_text.h"

#include <math.h>

#include "trend/scope.h"

enum { FULL_HASH = 40, SHORT_HASH = 12, WHOLE_FROM = 1000 };

const char *trend_text_series(Arena *arena, const json_t *series)
{
    const char *name = message_text(series, "name"), *labels = message_text(series, "labels");
    return *labels ? arena_printf(arena, "%s [%s]", name, labels) : name;
}

const char *trend_text_scope(Arena *arena, const json_t *series)
{
    Scope scope = scope_read(series);
    if (scope.kind == SCOPE_UNKNOWN)
        return ", not stating its app";
    return scope_describe(scope) ? arena_printf(arena, ", measuring %s", scope_describe(scope))
                                 : "";
}

const char *trend_text_figure(Arena *arena, const json_t *figure)
{
    static const char *const KINDS[][2] = {
        {"function_self", "self"},     {"function_total", "total"},
        {"thread", "thread"},          {"rail", "rail"},
        {"wakelock", "wakelock"},      {"slice_self", "slice, self"},
        {"slice_total", "slice"},      {"java_class", "class"},
        {"startup_slice", "start-up"}, {"heap_stack", "unreleased"},
        {"java_path", "path"},
    };
    const char *kind = "", *measure = message_text(figure, "measure");
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        kind = message_is(figure, "kind", KINDS[i][0]) ? KINDS[i][1] : kind;
    if (!*kind && !*measure)
        return message_text(figure, "name");
    return arena_printf(arena, "%s (%s%s%s)", message_text(figure, "name"), kind,
                        *kind && *measure ? " " : "", measure);
}

const char *trend_text_amount(Arena *arena, const json_t *figure, double amount)
{
    Unit unit = units_from_name(bytes_of(message_text(figure, "unit")));
    const char *per = message_is(figure, "per", "second")  ? "/s"
                      : message_is(figure, "per", "frame") ? "/frame"
                                                           : "";
    bool is_plain = unit == UNIT_NONE || unit == UNIT_COUNT;
    if (is_plain && fabs(amount) < WHOLE_FROM)
        return arena_printf(arena, "%.4g%s", amount, per);
    return arena_printf(arena, "%s%s", units_format(is_plain ? UNIT_COUNT : unit, amount).text,
                        per);
}

const char *trend_text_run(Arena *arena, const json_t *run)
{
    const char *commit = message_text(run, "commit");
    if (strspn(commit, "0123456789abcdef") >= FULL_HASH)
        return arena_printf(arena, "%.*s", SHORT_HASH, commit);
    return *commit ? commit : message_text(run, "time");
}

Value trend_text_cell(const json_t *object, const char *key)
{
    const json_t *field = json_object_get(object, key);
    return json_is_number(field) ? value_real(json_number_value(field))
                                 : value_string(json_string_value(field));
}
