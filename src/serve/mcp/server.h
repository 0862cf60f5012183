/* Serves the Model Context Protocol on two descriptors. Tools run in the order of their calls, on a
 * second thread, so that a ping or a cancellation is heard meanwhile. */
#pragma once

#include "api/recording.h"

typedef struct {
    int input, output;
    OpenOptions open;    /* Its monitor is not used: warnings go into results. */
    StringList packages; /* As in SqlOptions. */
} McpOptions;

/* Returns when the input has ended and every call has been answered. */
bool mcp_serve(Arena *arena, const McpOptions *options, Error *err);
