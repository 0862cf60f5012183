/* How much memory this process can count on, and room on a disk for what does not fit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Past this, it would be refused memory or be killed: `ulimit -d`, or what is left of the limit of
 * a cgroup or a job. UINT64_MAX if there is no limit. */
uint64_t os_memory_allowed(void);
/* What the machine has that no program is using. UINT64_MAX if that is unknown. */
uint64_t os_memory_free(void);

/* The room that this user has on the disk of `folder`. UINT64_MAX if that is unknown. */
uint64_t os_disk_free(const char *folder);
/* Fills an empty file with `size` zeros whose room on the disk is set aside. */
bool os_reserve_file(int fd, uint64_t size);
