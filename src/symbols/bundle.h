/* A bundle: a zip of a recording, the names found for it and the files that unwinding needs. */
#pragma once

#include "codec/input.h"

/* The zip that `input` is or holds, also when it was compressed or zipped again on its way, as CI
 * systems do. Empty for any other input, of which only the start is unpacked. */
Bytes bundle_find(Arena *arena, Input input);

/* Its file of kept names. Empty if `bundle` is. */
Bytes bundle_names(Arena *arena, Bytes bundle);
