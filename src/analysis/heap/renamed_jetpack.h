/* Whether R8 has hidden the classes by which leaked Fragments and ViewModels are known. Their
 * shapes are too common to go by, so all that can be done is to say that they were not tested. */
#pragma once

#include "model/schema_heap.h"

/* Goes by the names after a mapping was applied. It is a guess, which errs towards true. */
bool jetpack_seems_renamed(Arena *scratch, const Model *model);
