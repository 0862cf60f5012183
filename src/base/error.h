/* A failure's kind and message. The buffer is fixed, so failing never allocates.
 * A message names the cause and, after a newline, the next step. */
#pragma once

#include "base/bytes.h"

typedef enum {
    ERROR_NONE,
    ERROR_USAGE,       /* The request is wrong; the program exits with 2. */
    ERROR_NOT_FOUND,   /* A file, device, process or row is not there. */
    ERROR_PERMISSION,  /* The system or a device refused. */
    ERROR_IO,          /* Reading, writing or another program failed. */
    ERROR_CORRUPT,     /* The input breaks its own format. */
    ERROR_UNSUPPORTED, /* The input or request is valid, but Sonde cannot serve it. */
    ERROR_LIMIT,       /* Memory ran out, or a documented limit was passed. */
    ERROR_CANCELLED,
} ErrorKind;

enum { ERROR_MESSAGE_SIZE = 2048 };

typedef struct {
    ErrorKind kind;
    char message[ERROR_MESSAGE_SIZE];
} Error;

/* All four return false, so a function can end with `return error_set(...)`. */
PRINTF_LIKE(3) bool error_set(Error *err, ErrorKind kind, const char *format, ...);
/* Appends ": " and errno's text, and takes the kind from errno. */
PRINTF_LIKE(2) bool error_errno(Error *err, const char *format, ...);
/* Puts context in front: "context: message". */
PRINTF_LIKE(2) bool error_wrap(Error *err, const char *format, ...);
/* Adds a line that says what to do next. */
PRINTF_LIKE(2) bool error_hint(Error *err, const char *format, ...);

/* Lets the analyser see that these never succeed. */
#ifdef __clang_analyzer__
#define error_set(...) (error_set(__VA_ARGS__), false)
#define error_errno(...) (error_errno(__VA_ARGS__), false)
#define error_wrap(...) (error_wrap(__VA_ARGS__), false)
#define error_hint(...) (error_hint(__VA_ARGS__), false)
#endif
