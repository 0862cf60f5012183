/* Prints what `sonde report --annotate` found, for people. */
#pragma once

#include "analysis/profile/annotate.h"
#include "codec/rows.h"

void annotations_print(Arena *arena, Out *out, OutputStyle style, const Annotations *annotations);
