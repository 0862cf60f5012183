/* What the recordings of a series are measured for: one app, or the whole system. The first
 * recording decides, since figures of the one cannot be compared with those of the other. */
#pragma once

#include "codec/json_writer.h"
#include "trend/message.h"

typedef enum {
    SCOPE_NONE,    /* There is no recording, only figures of the user's own. */
    SCOPE_UNKNOWN, /* Its recordings were added by a program that does not say. */
    SCOPE_SYSTEM,
    SCOPE_RECORDING, /* As SCOPE_SYSTEM, where the recordings hold only one program. */
    SCOPE_APP,
} ScopeKind;

typedef struct {
    ScopeKind kind;
    const char *app;    /* Only with SCOPE_APP. */
    const char *reason; /* Why Sonde chose the app. Empty or NULL if the user named it. */
} Scope;

const char *scope_kind_name(ScopeKind kind);
/* SCOPE_NONE for any other text. */
ScopeKind scope_kind_from_name(const char *name);

/* Writes "scope", "app" and "app_reason" into the open object. */
void scope_write(Scope scope, JsonWriter *json);
/* The texts are borrowed from `object`. */
Scope scope_read(const json_t *object);

bool scope_equal(Scope a, Scope b);
/* Such as "com.example.app" or "the whole system". NULL for SCOPE_NONE and SCOPE_UNKNOWN. */
const char *scope_describe(Scope scope);

/* Whether a series may take a run. Failures are ERROR_USAGE. */
bool scope_check(const char *series, Scope of_series, Scope of_run, Error *err);
