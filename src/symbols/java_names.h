/* Restores Java names wherever a model has them: frames, heap classes and fields, and slices. */
#pragma once

#include "symbols/java_mapping.h"
#include "symbols/kept_names.h"

/* Takes names from `mapping`, which may be NULL, or else from `kept`, and lists them in
 * added_name. Returns how many came from the mapping. */
size_t java_names_restore(Model *model, JavaMapping *mapping, const KeptNames *kept);
