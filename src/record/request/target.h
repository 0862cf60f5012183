/* What follows from a request's target. */
#pragma once

#include "record/request/request.h"

/* Both may be NULL. */
const char *record_target_app(const RecordTarget *target);
const char *record_target_title(Arena *arena, const RecordTarget *target);

bool record_target_launches(const RecordTarget *target);
bool record_target_names_device(const RecordTarget *target);

/* Applies the rule in request.h. Asks adb only if the target is `system` and nothing else. */
RecordPlatform record_target_platform(Arena *arena, const RecordTarget *target, Monitor *monitor);
