/* Puts the parts of a recording, each one machine of one file, on one timeline.
 *
 * A part's snapshots relate its machine's clocks to each other. Links relate clocks of different
 * machines or files. Where those give no way to the timeline, the machines' wall clocks are taken
 * to agree; then any clocks of one kind; and last, a file without a clock keeps its own times. */
#pragma once

#include "base/vec.h"
#include "model/model.h"

/* Stands for the times of a file that names no clock. */
enum { PLACEMENT_NO_CLOCK = 0 };

typedef struct {
    uint32_t owner; /* The machine, or with PLACEMENT_NO_CLOCK the file. */
    uint32_t clock; /* A TraceClock. */
} PartClock;

/* At the moment when `from` reads T, `to` reads T + offset. */
typedef struct {
    PartClock from, to;
    int64_t offset;
} ClockLink;

typedef enum {
    PLACED_BY_LINKS,
    PLACED_BY_WALL_CLOCK,
    PLACED_BY_KIND_OF_CLOCK,
    PLACED_AS_IT_IS,
    PLACED_NOWHERE,
} Placed;

typedef struct {
    const Model *model;
    uint32_t machine, file;
    PartClock clock; /* That its times are on. */

    /* From placement_find. */
    Placed placed;
    const struct ClockHop *route;
} WholePart;

typedef VEC(WholePart) WholeParts;
typedef VEC(ClockLink) ClockLinks;

/* A TraceClock, or PLACEMENT_NO_CLOCK. */
uint32_t placement_clock_of(const Model *model);
/* The routes live as long as `arena`. */
void placement_find(Arena *arena, WholeParts parts, ClockLinks links, PartClock timeline);
/* A time of a part that was placed, on the timeline. */
int64_t placement_convert(const WholePart *part, int64_t ts);
