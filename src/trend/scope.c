#include "trend/scope.h"

static const char *const NAMES[] = {[SCOPE_NONE] = "none",
                                    [SCOPE_UNKNOWN] = "unknown",
                                    [SCOPE_SYSTEM] = "system",
                                    [SCOPE_RECORDING] = "recording",
                                    [SCOPE_APP] = "app"};

const char *scope_kind_name(ScopeKind kind)
{
    return NAMES[kind];
}

ScopeKind scope_kind_from_name(const char *name)
{
    for (ScopeKind kind = 0; kind < COUNT_OF(NAMES); kind++)
        if (strcmp(name, NAMES[kind]) == 0)
            return kind;
    return SCOPE_NONE;
}

void scope_write(Scope scope, JsonWriter *json)
{
    bool is_app = scope.kind == SCOPE_APP;
    json_put_string(json, "scope", NAMES[scope.kind]);
    json_put_string(json, "app", is_app ? scope.app : "");
    json_put_string(json, "app_reason", is_app && scope.reason ? scope.reason : "");
}

Scope scope_read(const json_t *object)
{
    return (Scope){.kind = scope_kind_from_name(message_text(object, "scope")),
                   .app = message_text(object, "app"),
                   .reason = message_text(object, "app_reason")};
}

static bool is_whole(Scope scope)
{
    return scope.kind == SCOPE_SYSTEM || scope.kind == SCOPE_RECORDING;
}

bool scope_equal(Scope a, Scope b)
{
    if (a.kind != b.kind)
        return is_whole(a) && is_whole(b);
    return a.kind != SCOPE_APP || strcmp(a.app, b.app) == 0;
}

const char *scope_describe(Scope scope)
{
    if (is_whole(scope))
        return scope.kind == SCOPE_SYSTEM ? "the whole system" : "whole recordings";
    return scope.kind == SCOPE_APP ? scope.app : NULL;
}

bool scope_check(const char *series, Scope of_series, Scope of_run, Error *err)
{
    if (!scope_describe(of_series) || of_run.kind == SCOPE_NONE || scope_equal(of_series, of_run))
        return true;
    if (of_run.kind != SCOPE_UNKNOWN) {
        error_set(err, ERROR_USAGE, "%s measures %s, and this run measures %s", series,
                  scope_describe(of_series), scope_describe(of_run));
        return error_hint(err, "Give the run a series or a --label of its own.");
    }
    /* Sonde 1.0 measures the whole system unless it is told an app, and nobody named this one. */
    if (is_whole(of_series) || !*of_series.reason)
        return true;
    error_set(err, ERROR_USAGE, "%s measures %s, and this run does not say what it measures",
              series, of_series.app);
    return error_hint(err, "Add it with this version of Sonde, or give its \"scope\" and \"app\".");
}
