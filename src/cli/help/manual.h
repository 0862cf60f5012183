/* The page sonde(1), written in roff from the commands' descriptions. */
#pragma once

#include "base/out.h"

void manual_write(Out *out);
