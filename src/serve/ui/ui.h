/* The web app's server. docs/ui-api.md describes its routes. */
#pragma once

#include "api/recording.h"

typedef struct {
    uint16_t port;      /* Zero is any free one. */
    StringList files;   /* Recordings to show beside the library. The first is opened at once. */
    OpenOptions open;   /* Its monitor hears only of that first one. */
    StringList sources; /* Folders that source text may be read from. */
} UiOptions;

/* Serves on 127.0.0.1 until `arena` is freed, which also stops and keeps a recording in progress.
 * Returns the address to open, which holds the token, or NULL on failure. */
const char *ui_start(Arena *arena, const UiOptions *options, Error *err);

/* Opens `address` in the user's browser without putting it on a command line, which other users
 * could read. The private file that this takes is removed with `arena`. */
bool ui_open_browser(Arena *arena, const char *address, Error *err);
