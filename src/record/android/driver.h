/* Work that is done to an app while a device records it. */
#pragma once

/* `run` is called once the recorder is ready, and the recording ends when it returns. It starts the
 * app itself, if that is to be recorded. A NULL `run` is no driver. */
typedef struct {
    void (*run)(void *context);
    void *context;
} AndroidDriver;
