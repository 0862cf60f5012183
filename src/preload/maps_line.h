/* One line of /proc/PID/maps. Allocates nothing, since the heap sampler parses them inside malloc.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool executable;
    const char *path; /* The rest of the line; empty for anonymous memory. */
} MapsLine;

/* `line` ends with NUL, not a newline: "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static inline bool maps_line_parse(const char *line, MapsLine *map)
{
    enum { HEX = 16, PERMISSIONS_WIDTH = sizeof " r-xp" - 1, EXECUTE_AT = 3, DECIMAL = 10 };
    char *at;
    map->start = strtoull(line, &at, HEX);
    if (*at != '-')
        return false;
    map->end = strtoull(at + 1, &at, HEX);
    if (strnlen(at, PERMISSIONS_WIDTH) < PERMISSIONS_WIDTH)
        return false;
    map->executable = at[EXECUTE_AT] == 'x';
    map->offset = strtoull(at + PERMISSIONS_WIDTH, &at, HEX);
    at += strspn(at, " ");
    map->inode = strtoull(at + strcspn(at, " "), &at, DECIMAL);
    map->path = at + strspn(at, " ");
    return map->start < map->end;
}
