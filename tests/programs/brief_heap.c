/* Heaps that a recorder can easily miss.
 *
 *     brief_heap peak      touches 64 MiB, frees it and exits at once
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

int main(int count, char **words)
{
    char byte;
    if (count == 2 && strcmp(words[1], "peak") == 0) {
        allocate(64 * MIB);
        free(block);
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
