/* sonde_process: a name for each process, also where the recording gives it none. */
#pragma once

#include "model/derived.h"

/* The kernel keeps this much of a name. An app's main thread gets the end of its package. */
enum { THREAD_NAME_LENGTH = 15 };

extern const Derivation process_names_derived;

/* A NUL follows it. A NULL pointer if nothing names the process. */
Bytes process_names_get(const Model *model, Upid upid);
/* NO_ROW if the recording does not show it. */
Utid process_names_main_thread(const Model *model, Upid upid);

/* The package whose own window has this layer, or empty text. */
Bytes process_names_package_of_layer(Bytes layer);
/* The package in "PACKAGE/ACTIVITY", or empty text. */
Bytes process_names_package_in(Bytes component);
