/* The functions that the preloaded library interposes. Each passes the call on to the allocator
 * that the program would have used. C++'s new and delete arrive through malloc, aligned_alloc and
 * free. The others let the recorder look at code and memory that are about to go. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/sampler.h"

#define EXPORTED __attribute__((visibility("default")))
#define CALLER __builtin_extract_return_addr(__builtin_return_address(0))

#define HOOKED(X)                                                                                  \
    X(calloc)                                                                                      \
    X(realloc)                                                                                     \
    X(free)                                                                                        \
    X(posix_memalign)                                                                              \
    X(aligned_alloc)                                                                               \
    X(memalign)                                                                                    \
    X(valloc)                                                                                      \
    X(pvalloc)                                                                                     \
    X(_exit)                                                                                       \
    X(execve)                                                                                      \
    X(execvpe)                                                                                     \
    X(fexecve)                                                                                     \
    X(dlclose)                                                                                     \
    X(malloc) /* Last: once it is known, all are. */

#define AS_POINTER(name) __typeof__(&(name)) name; /* NOLINT(bugprone-macro-parentheses) */
static struct {
    HOOKED(AS_POINTER)
} next;

static void find_next(void *pointer, const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    memcpy(pointer, (const void *)&function, sizeof function);
}

/* The first call comes before a second thread can exist, since starting one allocates. Older C
 * libraries allocate inside dlsym; that call fails, which they tolerate. */
__attribute__((noinline)) static bool find_allocator(void)
{
    static volatile bool looking;
    if (looking)
        return false;
    looking = true;
#define AS_LOOKUP(name) find_next((void *)&next.name, #name);
    HOOKED(AS_LOOKUP)
    looking = false;
    return true;
}

static inline bool ready(void)
{
    return __builtin_expect(next.malloc != NULL, true) || find_allocator();
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

EXPORTED void *malloc(size_t size)
{
    return ready() ? sampler_on_alloc(next.malloc(size), size, CALLER) : NULL;
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return ready() ? sampler_on_alloc(next.calloc(count, size), count * size, CALLER) : NULL;
}

EXPORTED void free(void *block)
{
    if (!ready())
        return;
    sampler_on_free(block);
    next.free(block);
}

/* The C library's reallocarray calls this. */
EXPORTED void *realloc(void *block, size_t size)
{
    if (!ready())
        return NULL;
    bool was_sampled = sampler_on_free(block);
    void *moved = next.realloc(block, size);
    if (!moved && size > 0 && was_sampled)
        sampler_restore(block);
    return sampler_on_alloc(moved, size, CALLER);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    int status = ready() ? next.posix_memalign(block, alignment, size) : ENOMEM;
    if (status == 0)
        sampler_on_alloc(*block, size, CALLER);
    return status;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return ready() ? sampler_on_alloc(next.aligned_alloc(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return ready() ? sampler_on_alloc(next.memalign(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *valloc(size_t size)
{
    return ready() ? sampler_on_alloc(next.valloc(size), size, CALLER) : NULL;
}

EXPORTED void *pvalloc(size_t size)
{
    return ready() ? sampler_on_alloc(next.pvalloc(size), size, CALLER) : NULL;
}

EXPORTED int dlclose(void *handle)
{
    sampler_leaving();
    int status = ready() ? next.dlclose(handle) : -1;
    sampler_code_changed();
    return status;
}

EXPORTED void _exit(int status)
{
    sampler_leaving();
    if (ready())
        next._exit(status);
    abort();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

EXPORTED int execve(const char *path, char *const arguments[], char *const variables[])
{
    sampler_leaving();
    return ready() ? next.execve(path, arguments, variables) : -1;
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const variables[])
{
    sampler_leaving();
    return ready() ? next.execvpe(name, arguments, variables) : -1;
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const variables[])
{
    sampler_leaving();
    return ready() ? next.fexecve(fd, arguments, variables) : -1;
}

/* The C library's other forms of exec do not come through those. */

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    return execvpe(name, arguments, environ);
}

/* It may run between fork and exec, so it does not allocate. */
static int exec_list(__typeof__(&execve) exec, const char *program, const char *first,
                     va_list *rest, bool has_variables)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, *rest);
    for (const char *each = first; each; each = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = __builtin_alloca((count + 1) * sizeof(char *));
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*rest, char *);
    return exec(program, arguments, has_variables ? va_arg(*rest, char **) : environ);
}

#define LIST_FORM(name, exec, has_variables)                                                       \
    EXPORTED int name(const char *program, const char *first, ...)                                 \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int status = exec_list(exec, program, first, &rest, has_variables);                        \
        va_end(rest);                                                                              \
        return status;                                                                             \
    }

LIST_FORM(execl, execve, false)
LIST_FORM(execle, execve, true)
LIST_FORM(execlp, execvpe, false)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
