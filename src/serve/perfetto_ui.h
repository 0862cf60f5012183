/* Hands one file to Perfetto UI, which runs in the user's browser: nothing is uploaded.
 * The file is served from 127.0.0.1 under an address that cannot be guessed, and only once. */
#pragma once

#include "codec/input.h"

#define PERFETTO_UI_ORIGIN "https://ui.perfetto.dev"

/* The only port that the UI's content security policy lets it fetch from. On any other, a page
 * of Sonde's fetches the file and passes it on with postMessage. */
enum { PERFETTO_UI_PORT = 9001 };

typedef struct PerfettoHandover PerfettoHandover;

/* Starts to listen, until the arena is freed. `ui` is the UI's address. If PERFETTO_UI_PORT is
 * taken, or `port` is zero, any free port is used. NULL on failure. */
PerfettoHandover *perfetto_handover_start(Arena *arena, const Input *file, const char *ui,
                                          uint16_t port, Error *err);

/* What to open in a browser. */
const char *perfetto_handover_url(const PerfettoHandover *handover);

/* Waits until the file has been fetched. Fails if no fetch has begun by the timeout. */
bool perfetto_handover_wait(PerfettoHandover *handover, int64_t timeout, const Monitor *monitor,
                            Error *err);
