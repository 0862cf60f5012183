/* What /proc and /sys say. Processes come and go while being read, so a file that cannot be read is
 * empty rather than an error. Results live in the arena that is passed. */
#pragma once

#include "base/vec.h"

typedef VEC(int32_t) IdList;

/* `path` may be relative to the descriptor `folder`. A NUL follows. `ptr` is NULL on failure, and
 * errno says why. */
Bytes proc_read_at(Arena *arena, int folder, const char *path);
PRINTF_LIKE(2) Bytes proc_read(Arena *arena, const char *path_format, ...);

/* The number that `text` starts with, after any blanks. */
int64_t proc_number(Bytes text, int64_t fallback);
/* What follows "KEY:" at the start of a line, trimmed. */
Bytes proc_field(Bytes text, const char *key);
/* A file of /proc/sys/kernel. */
int64_t proc_kernel_setting(Arena *arena, const char *name, int64_t fallback);

/* The names in a folder, sorted, without those that start with a dot. */
StringList proc_list_at(Arena *arena, int folder, const char *path);
IdList proc_processes(Arena *arena);
IdList proc_threads(Arena *arena, int32_t pid);
Bytes proc_thread_name(Arena *arena, int32_t pid, int32_t tid);
/* The given processes and all their descendants, each once. */
IdList proc_family(Arena *arena, IdList roots);
/* Sorts the list in place, and returns it without repeats. */
IdList proc_distinct(IdList ids);
/* Whether this process's pids are the kernel's own, as they are outside a container. */
bool proc_has_kernel_pids(void);
/* The CPUs that are online. */
IdList proc_cpus(Arena *arena);

/* A path by which this user's other processes can open one of our descriptors. */
const char *proc_descriptor_path(Arena *arena, int fd);
