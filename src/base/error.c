#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* The parentheses around each name keep the analyser's macros out of these definitions. */

/* Formats apart from `err`, whose old message may be among the arguments. */
#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        vsnprintf(text, sizeof(text), format, args);                                               \
        va_end(args);                                                                              \
    } while (0)

bool(error_set)(Error *err, ErrorKind kind, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    err->kind = kind;
    memcpy(err->message, text, strlen(text) + 1);
    return false;
}

static ErrorKind kind_of_errno(int code)
{
    switch (code) {
    case ENOENT:
    case ESRCH:
        return ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return ERROR_PERMISSION;
    case ENOMEM:
        return ERROR_LIMIT;
    default:
        return ERROR_IO;
    }
}

bool(error_errno)(Error *err, const char *format, ...)
{
    int code = errno;
    char text[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    return error_set(err, kind_of_errno(code), "%s: %s", text, strerror(code));
}

bool(error_wrap)(Error *err, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE / 2]; /* A long context must leave room for the cause. */
    FORMAT_INTO(text, format);
    return error_set(err, err->kind, "%s: %s", text, err->message);
}

bool(error_hint)(Error *err, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    return error_set(err, err->kind, "%s\n%s", err->message, text);
}
