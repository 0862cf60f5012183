/* Pages of memory, and files mapped into it. Most code wants file_map in base/file.h instead. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t os_page_size(void);
/* What `ulimit -v` and `ulimit -d` allow, or UINT64_MAX. */
uint64_t os_address_space_limit(void);
uint64_t os_data_limit(void);
/* How the user can let this process have more memory, as the start of a sentence. */
const char *os_memory_advice(void);

enum { OS_HUGE_PAGE_SIZE = 2 * 1024 * 1024 };

/* Fresh memory is far cheaper to touch in huge pages, but only where it is aligned to them. */
bool os_has_huge_pages(void);
/* Zeroed and so aligned. The ordinary page before it may be used too. NULL on failure. */
void *os_allocate_huge(size_t size);
/* Like realloc, but it never copies. */
void *os_resize_huge(void *block, size_t old_size, size_t new_size);
void os_free_huge(void *block, size_t size);

/* A hint that never changes contents. The range need not be aligned. */
bool os_can_populate_pages(void);
bool os_populate_pages(void *start, size_t size);

typedef enum {
    OS_MAP_READ,
    OS_MAP_COPY,  /* Writable, but the file stays as it is. */
    OS_MAP_WRITE, /* Changes go to the file. */
} OsMapMode;

/* `offset` is a multiple of 64 KiB, and the file reaches to the end of the range. The mapping
 * outlives the descriptor. NULL on failure. */
void *os_map(int fd, uint64_t offset, size_t size, OsMapMode mode);
void os_unmap(void *start, size_t size);
/* Whole pages of a mapping stop counting as resident. What was written to an OS_MAP_COPY may be
 * lost; all else reads as before. */
void os_forget_pages(void *start, size_t size);

/* From now on, touching a mapped page that its file has lost calls `mend` on that thread, as a
 * signal handler. If it returns true, the access is tried again; otherwise the fault goes to the
 * handler before. Call it once. */
bool os_catch_lost_pages(bool (*mend)(void *address));
/* Puts read-only zeros in place of the rest of a mapping, from the page that holds `address`. */
bool os_zero_lost_pages(void *address, void *end);
