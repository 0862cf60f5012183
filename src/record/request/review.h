/* A recorder writes a valid file even when a source gave nothing. This compares what arrived with
 * what was asked for, and says which source is empty and why. Each recorder of CPU and heap
 * profiles does that itself, since only it knows the reason. */
#pragma once

#include "model/model.h"
#include "record/request/request.h"

/* Whether there is anything to compare, and so a reason to open the recording. */
bool record_needs_review(const RecordRequest *request, const RecordResult *result);

/* `model` is the recording. Returns whether all arrived. */
bool record_review(Arena *arena, const RecordRequest *request, const RecordResult *result,
                   const Model *model, Monitor *monitor);
