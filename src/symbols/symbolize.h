/* Names a loaded model's frames from files outside the recording. It runs after the cache, so
 * symbols can be added at any time. */
#pragma once

#include "model/model.h"

typedef struct {
    StringList symdirs;
} SymbolOptions;

bool symbolize_model(Model *model, const SymbolOptions *options, Monitor *monitor, Error *err);
