#include "record/host/linux/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/intmap.h"

enum { READ_SIZE = 4096 };

Bytes proc_read_at(Arena *arena, int folder, const char *path)
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (Bytes){0};
    VEC(uint8_t) text = {0};
    ssize_t got;
    do {
        VEC_RESERVE(arena, &text, READ_SIZE);
        got = read(fd, text.items + text.len, text.cap - text.len - 1);
        text.len += (size_t)MAX_OF(got, 0);
    } while (got > 0 || (got < 0 && errno == EINTR));
    close(fd);
    text.items[text.len] = '\0';
    return got < 0 ? (Bytes){0} : (Bytes){text.items, text.len};
}

Bytes proc_read(Arena *arena, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list args;
    va_start(args, path_format);
    vsnprintf(path, sizeof path, path_format, args);
    va_end(args);
    return proc_read_at(arena, AT_FDCWD, path);
}

int64_t proc_number(Bytes text, int64_t fallback)
{
    int64_t value;
    return bytes_to_int(bytes_cut_word(&text), &value) ? value : fallback;
}

Bytes proc_field(Bytes text, const char *key)
{
    while (text.len) {
        Bytes line = bytes_cut(&text, '\n');
        if (bytes_eat(&line, key) && bytes_eat(&line, ":"))
            return bytes_trim(line);
    }
    return (Bytes){0};
}

int64_t proc_kernel_setting(Arena *arena, const char *name, int64_t fallback)
{
    return proc_number(proc_read(arena, "/proc/sys/kernel/%s", name), fallback);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

StringList proc_list_at(Arena *arena, int folder, const char *path)
{
    StringList names = {0};
    int fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return names;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            VEC_PUSH(arena, &names, arena_cstring(arena, bytes_of(entry->d_name)));
    closedir(listing);
    VEC_SORT(&names, compare_names);
    return names;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

IdList proc_distinct(IdList ids)
{
    VEC_SORT(&ids, compare_ids);
    size_t kept = 0;
    for (size_t i = 0; i < ids.len; i++)
        if (kept == 0 || ids.items[i] != ids.items[kept - 1])
            ids.items[kept++] = ids.items[i];
    ids.len = kept;
    return ids;
}

static IdList list_ids(Arena *arena, const char *path)
{
    IdList ids = {0};
    StringList names = proc_list_at(arena, AT_FDCWD, path);
    for (size_t i = 0; i < names.len; i++) {
        int64_t id;
        if (bytes_to_int(bytes_of(names.items[i]), &id))
            VEC_PUSH(arena, &ids, (int32_t)id);
    }
    return proc_distinct(ids);
}

IdList proc_processes(Arena *arena)
{
    return list_ids(arena, "/proc");
}

IdList proc_threads(Arena *arena, int32_t pid)
{
    return list_ids(arena, arena_printf(arena, "/proc/%d/task", pid));
}

Bytes proc_thread_name(Arena *arena, int32_t pid, int32_t tid)
{
    Bytes line = proc_read(arena, "/proc/%d/task/%d/comm", pid, tid);
    return line.len ? bytes_take(line, line.len - 1) : line;
}

IdList proc_family(Arena *arena, IdList roots)
{
    Arena *scratch = arena_new(arena);
    IntMap parents = {0};
    IdList all = proc_processes(scratch);
    for (size_t i = 0; i < all.len; i++) {
        Bytes status = proc_read(scratch, "/proc/%d/status", all.items[i]);
        int64_t parent = proc_number(proc_field(status, "PPid"), 0);
        intmap_put(scratch, &parents, (uint64_t)all.items[i], (uint64_t)parent);
    }
    IntMap is_root = {0};
    for (size_t i = 0; i < roots.len; i++)
        intmap_put(scratch, &is_root, (uint64_t)roots.items[i], true);

    IdList family = {0};
    for (size_t i = 0; i < all.len; i++) {
        uint64_t ancestor = (uint64_t)all.items[i];
        /* Counted, since pids reused during the scan could make a loop. */
        for (size_t step = 0; step < all.len && ancestor && !intmap_find(&is_root, ancestor);
             step++)
            ancestor = intmap_get(&parents, ancestor, 0);
        if (intmap_find(&is_root, ancestor))
            VEC_PUSH(arena, &family, all.items[i]);
    }
    arena_free(scratch);
    return family;
}

bool proc_has_kernel_pids(void)
{
    const ino_t first_namespace = 0xeffffffc; /* The kernel's PROC_PID_INIT_INO. */
    struct stat own;
    return stat("/proc/self/ns/pid", &own) != 0 || own.st_ino == first_namespace;
}

IdList proc_cpus(Arena *arena)
{
    IdList cpus = {0};
    Bytes ranges = proc_read(arena, "/sys/devices/system/cpu/online");
    while (ranges.len) {
        Bytes range = bytes_cut(&ranges, ',');
        int64_t first = proc_number(bytes_cut(&range, '-'), 0);
        for (int64_t cpu = first, last = proc_number(range, first); cpu <= last; cpu++)
            VEC_PUSH(arena, &cpus, (int32_t)cpu);
    }
    /* Some containers have no /sys. */
    if (cpus.len == 0)
        for (int32_t cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
            VEC_PUSH(arena, &cpus, cpu);
    return cpus;
}

const char *proc_descriptor_path(Arena *arena, int fd)
{
    return arena_printf(arena, "/proc/%d/fd/%d", getpid(), fd);
}
