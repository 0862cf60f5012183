/* Decides what a recording is measured for, so that it fits the series that it is added to. */
#pragma once

#include "model/model.h"
#include "trend/scope.h"

typedef struct {
    const char *app; /* As the user gave it, or NULL. */
    bool is_system;
    const char *series;
    const Scope *of_series; /* NULL if the server cannot be asked. */
} TargetRequest;

typedef struct {
    Scope scope;
    const char *selector; /* For app_select. NULL takes every process. */
} Target;

typedef struct {
    /* The likeliest first. There are several only where the series' scope is not known; see
     * trend/choices.h. */
    VEC(Target) all;
    const char *remark; /* How the first was guessed, or NULL. */
} Targets;

/* Fails if the series measures something else, or an app that the recording lacks. The texts last
 * as long as `arena` and the request's. */
bool targets_find(Arena *arena, const Model *model, const TargetRequest *request, Targets *targets,
                  Error *err);
