/* Heaps that a recorder can easily miss.
 *
 *     brief_heap peak END  touches 64 MiB, frees it and ends at once by the function END
 *     brief_heap hold      keeps 1 MiB until standard input closes
 *     brief_heap deep      allocates 1 MiB below 300 calls
 *     brief_heap load A B  twice: moves the library A or B to ./plugin.so, loads it, calls it and
 *                          unloads it. Build each with -shared -DPLUGIN=NAME.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void *volatile block;

#ifdef PLUGIN

__attribute__((noinline)) void PLUGIN(void)
{
    block = malloc(MIB);
}

__attribute__((constructor)) static void start(void)
{
    PLUGIN();
    block = NULL;
}

#else

__attribute__((noinline)) static void allocate(size_t size)
{
    block = malloc(size);
    memset(block, 1, size);
}

__attribute__((noinline)) static void descend(int depth)
{
    depth > 0 ? descend(depth - 1) : allocate(MIB);
    block = NULL;
}

/* The status is 7 if the function did as it was asked. */
static int end_by(const char *name)
{
    char *shell[] = {"sh", "-c", "exit $CODE", NULL}, *variables[] = {"CODE=7", NULL};
    if (strcmp(name, "_exit") == 0)
        _exit(7);
    if (strcmp(name, "quick_exit") == 0)
        quick_exit(7);
    if (strcmp(name, "execle") == 0)
        return execle("/bin/sh", shell[0], shell[1], shell[2], NULL, variables);
    putenv(variables[0]);
    if (strcmp(name, "execlp") == 0)
        return execlp("sh", shell[0], shell[1], shell[2], NULL);
    return strcmp(name, "execv") == 0 ? execv("/bin/sh", shell) : 7;
}

int main(int count, char **words)
{
    char byte;
    if (count == 3 && strcmp(words[1], "peak") == 0) {
        allocate(64 * MIB);
        free(block);
        return end_by(words[2]);
    } else if (count == 2 && strcmp(words[1], "deep") == 0) {
        descend(300);
    } else if (count == 2) {
        allocate(MIB);
        return (int)read(STDIN_FILENO, &byte, 1);
    }
    for (int i = 2; i < count; i++) {
        void *library = rename(words[i], "plugin.so") == 0 ? dlopen("./plugin.so", RTLD_NOW) : NULL;
        if (!library)
            return 1;
        dlclose(library);
    }
    return 0;
}

#endif
