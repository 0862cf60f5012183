/* What the files of this folder share. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <windows.h>
/* These are among Sonde's own kinds. */
#undef ERROR_CANCELLED
#undef ERROR_NOT_FOUND

#include "base/arena.h"
#include "base/error.h"

enum { ERRNO_UNSAFE_FOR_BATCH = EBADMSG };

/* Sets errno from GetLastError, unless `succeeded`, which it returns. */
bool win32_check(BOOL succeeded);
/* Appends ": " and Windows's own words for `code`. Returns false. */
bool win32_explain(Error *err, ErrorKind kind, const char *context, DWORD code);

/* These return memory from malloc, or NULL with errno set. */
wchar_t *win32_wide(const char *text);
/* Absolute, with backslashes. */
wchar_t *win32_full_path(const char *path);
/* The same behind \\?\, where it may be longer than 260 characters. */
wchar_t *win32_long_path(const char *path);

/* Frees such a result at the end of its block, and keeps errno. No arena may be used meanwhile. */
#define FREED __attribute__((cleanup(win32_free_text)))
void win32_free_text(wchar_t **text);

const char *win32_narrow(Arena *arena, const wchar_t *text);
/* Puts random letters and digits in the last `count` places of a name. */
bool win32_randomise(char *name, size_t count);

/* Opens without keeping anybody from anything. NULL on failure. */
HANDLE win32_open(const char *path, DWORD access, DWORD disposition, DWORD flags,
                  PSECURITY_DESCRIPTOR security);
/* Keeps errno. */
void win32_close(HANDLE handle);
HANDLE win32_handle(int fd);
/* Makes a descriptor that owns `handle`. -1 if that is NULL, or on failure. */
int win32_adopt(HANDLE handle);
bool win32_is_nameless(int fd);

/* Lets only this user, and the system, use a file or all in a folder. NULL on failure. */
PSECURITY_DESCRIPTOR win32_private_security(void);
bool win32_is_own_process(HANDLE process);

/* UTF-8 to and from a console, which speaks UTF-16. They answer as os_read and os_write do. */
int64_t win32_read_console(HANDLE console, void *buffer, size_t size);
int64_t win32_write_console(HANDLE console, Bytes data);

static inline DWORD win32_milliseconds(int64_t ns)
{
    return ns <= 0 ? 0 : (DWORD)MIN_OF((ns - 1) / 1000000 + 1, (int64_t)INFINITE - 1);
}

/* Windows counts in units of 100 ns, from 1601. */
enum { NS_PER_TICK = 100 };
static inline int64_t win32_ns_since_1970(int64_t ticks)
{
    return (int64_t)((uint64_t)wrapping_sub(ticks, INT64_C(116444736000000000)) * NS_PER_TICK);
}

static inline int64_t win32_ticks(FILETIME time)
{
    return (int64_t)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime);
}
