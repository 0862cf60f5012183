#include "record/host/linux/ftrace/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "record/host/linux/proc.h"
#include "record/host/linux/tracefs.h"

#define NAME_PREFIX "sonde-"

static void remove_abandoned(Arena *arena, int root)
{
    StringList names = proc_list_at(arena, root, "instances");
    for (size_t i = 0; i < names.len; i++) {
        Bytes name = bytes_of(names.items[i]);
        int64_t pid;
        if (!bytes_eat(&name, NAME_PREFIX) || !bytes_to_int(name, &pid) || pid <= 0)
            continue;
        /* One whose owner is hidden in another pid namespace has open files, and so stays. */
        if (pid == getpid() || (kill((pid_t)pid, 0) != 0 && errno == ESRCH))
            unlinkat(root, arena_printf(arena, "instances/%s", names.items[i]), AT_REMOVEDIR);
    }
}

static void remove_instance(void *context)
{
    const Instance *instance = context;
    unlinkat(instance->root, instance->path, AT_REMOVEDIR);
}

Instance *instance_new(Arena *arena, Error *err)
{
    int root = tracefs_open(arena, err);
    if (root < 0)
        return NULL;
    remove_abandoned(arena, root);
    Instance *instance = ARENA_NEW(arena, Instance);
    *instance =
        (Instance){arena, root, -1, arena_printf(arena, "instances/" NAME_PREFIX "%d", getpid())};
    if (mkdirat(root, instance->path, S_IRWXU) != 0) {
        tracefs_refused(errno, err);
        return NULL;
    }
    arena_on_free(arena, remove_instance, instance);
    instance->folder = openat(root, instance->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (instance->folder < 0) {
        tracefs_refused(errno, err);
        return NULL;
    }
    file_close_with(arena, instance->folder);
    /* The kernel acts when free_buffer is closed, however that comes about. */
    bool ok = instance_open(instance, "free_buffer", O_WRONLY, err) >= 0 &&
              instance_set(instance, "options/disable_on_free", "1", err) &&
              instance_set(instance, "tracing_on", "0", err);
    return ok ? instance : NULL;
}

bool instance_set(const Instance *instance, const char *file, const char *value, Error *err)
{
    int fd = openat(instance->folder, file, O_WRONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && file_write_all(fd, bytes_of(value))) ||
              error_errno(err, "setting tracefs's %s to %s", file, value);
    if (fd >= 0)
        close(fd);
    return ok;
}

int instance_open(const Instance *instance, const char *file, int flags, Error *err)
{
    int fd = openat(instance->folder, file, flags | O_CLOEXEC);
    if (fd < 0)
        error_errno(err, "opening tracefs's %s", file);
    else
        file_close_with(instance->arena, fd);
    return fd;
}
