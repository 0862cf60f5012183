/* The parameters of POST /api/recorder. */
#pragma once

#include "record/request/request.h"
#include "serve/http.h"

/* The `device` that means this machine, and the start of one that means a simulator. */
#define DEVICE_HOST "host"
#define DEVICE_SIMULATOR "simulator:"

/* Takes the call's body as a trace config. The request lives in `arena`, and borrows nothing. */
bool record_params_read(Arena *arena, const HttpCall *call, RecordRequest *request, Error *err);
