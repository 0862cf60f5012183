#include "base/stages.h"

#include "base/clock.h"
#include "base/guard.h"
#include "base/lock.h"
#include "base/parallel.h"

enum { SLOTS_A_WORKER = 2 };

typedef enum { SLOT_FREE, SLOT_WAITING, SLOT_RUNNING } SlotState;

typedef struct {
    SlotState state;
    size_t stage; /* That it waits for or is in. */
    StageWork work;
} Slot;

typedef struct {
    const Stages *stages;
    size_t stage_count, slot_count;

    Lock *lock; /* Guards the rest. */
    Slot slots[SLOTS_A_WORKER * STAGES_MAX_WIDTH];
    size_t passed[STAGES_MAX_COUNT]; /* How many batches have been through each stage. */
    size_t started, idle_workers;
    bool has_failed;
} Schedule;

size_t stages_width(void)
{
    return MIN_OF(parallel_width(), (size_t)STAGES_MAX_WIDTH);
}

size_t stages_count(const Stages *stages)
{
    size_t count = 0;
    while (count < STAGES_MAX_COUNT && stages->stages[count].run)
        count++;
    return count;
}

static bool is_ready(const Schedule *schedule, const Slot *slot)
{
    return slot->state == SLOT_WAITING &&
           (schedule->stages->stages[slot->stage].kind == STAGE_PARALLEL ||
            schedule->passed[slot->stage] == slot->work.number);
}

/* The oldest batch that can go on. */
static Slot *find_ready(Schedule *schedule)
{
    Slot *oldest = NULL;
    for (Slot *slot = schedule->slots; slot < schedule->slots + schedule->slot_count; slot++)
        if (is_ready(schedule, slot) && (!oldest || slot->work.number < oldest->work.number))
            oldest = slot;
    return oldest;
}

/* NULL if no batch can start. `own` is still in this core's cache, so it is reused if it can be. */
static Slot *find_free(Schedule *schedule, Slot *own)
{
    Slot *slot = own && own->state == SLOT_FREE ? own : NULL;
    for (size_t i = 0; !slot && i < schedule->slot_count; i++)
        if (schedule->slots[i].state == SLOT_FREE)
            slot = &schedule->slots[i];
    return schedule->started < schedule->stages->batch_count ? slot : NULL;
}

static Slot *start_batch(Schedule *schedule, Slot *own)
{
    Slot *slot = find_free(schedule, own);
    if (!slot)
        return NULL;
    slot->state = SLOT_WAITING;
    slot->stage = 0;
    slot->work.number = schedule->started++;
    return slot;
}

/* While workers are idle, an ordered stage with a queue is what they all wait for. Staying with
 * it spares it the wait for another to wake. */
static Slot *find_queued_behind(Schedule *schedule, const Slot *own)
{
    size_t stage = own->stage - 1;
    if (schedule->idle_workers == 0 || schedule->stages->stages[stage].kind != STAGE_ORDERED)
        return NULL;
    for (Slot *slot = schedule->slots; slot < schedule->slots + schedule->slot_count; slot++)
        if (slot->stage == stage && is_ready(schedule, slot))
            return slot;
    return NULL;
}

/* `own` is the batch that this worker has just brought through a stage, or NULL. */
static Slot *choose(Schedule *schedule, Slot *own)
{
    Slot *slot = own ? find_queued_behind(schedule, own) : NULL;
    if (!slot)
        slot = own && is_ready(schedule, own) ? own : find_ready(schedule);
    while (!slot && (slot = start_batch(schedule, own)) && !is_ready(schedule, slot))
        slot = NULL;
    return slot;
}

static bool is_over(const Schedule *schedule)
{
    return schedule->has_failed ||
           schedule->passed[schedule->stage_count - 1] == schedule->stages->batch_count;
}

typedef struct {
    const Stage *stage;
    const StageWork *work;
} Turn;

static bool run_turn(void *context, Error *err)
{
    const Turn *turn = context;
    const Stage *stage = turn->stage;
    StageWork work = *turn->work;
    work.context = stage->context ? stage->context : work.context;
    work.batch = (uint8_t *)work.batch + stage->batch_offset;
    return stage->run(&work, err);
}

static bool work_through_stages(void *context, size_t worker, Error *err)
{
    Schedule *schedule = context;
    bool ok = true;
    lock_acquire(schedule->lock);
    for (Slot *slot = NULL; !is_over(schedule);) {
        slot = choose(schedule, slot);
        if (!slot) {
            schedule->idle_workers++;
            lock_wait(schedule->lock, NS_PER_SECOND);
            schedule->idle_workers--;
            continue;
        }
        slot->state = SLOT_RUNNING;
        slot->work.worker = worker;
        Turn turn = {&schedule->stages->stages[slot->stage], &slot->work};
        /* Waking costs a system call, so it is done only for work that is left over. Whoever
         * wakes does the same for the next. */
        bool needs_help =
            schedule->idle_workers && (find_ready(schedule) || find_free(schedule, NULL));
        lock_release(schedule->lock);
        if (needs_help)
            lock_wake_one(schedule->lock);
        ok = guard_run(run_turn, &turn, err);
        lock_acquire(schedule->lock);
        schedule->has_failed |= !ok;
        schedule->passed[slot->stage++]++;
        slot->state = slot->stage == schedule->stage_count ? SLOT_FREE : SLOT_WAITING;
    }
    lock_wake_all(schedule->lock);
    lock_release(schedule->lock);
    return ok;
}

bool stages_run(Arena *arena, const Stages *stages, Error *err)
{
    Arena *scratch = arena_new(arena);
    Schedule schedule = {
        .stages = stages, .stage_count = stages_count(stages), .lock = lock_new(scratch)};
    size_t most_busy = 0; /* An ordered stage keeps only one worker busy. */
    for (size_t i = 0; i < schedule.stage_count; i++)
        most_busy += stages->stages[i].kind == STAGE_ORDERED ? 1 : STAGES_MAX_WIDTH;
    size_t width = stages->width ? stages->width : stages_width();
    width = MIN_OF(width, MIN_OF(most_busy, stages->batch_count));
    schedule.slot_count = SLOTS_A_WORKER * width;
    for (size_t i = 0; i < schedule.slot_count; i++) {
        Arena *own = arena_new(scratch);
        schedule.slots[i].work = (StageWork){.context = stages->context,
                                             .batch = arena_alloc(own, 1, stages->batch_size),
                                             .arena = own};
    }
    bool ok = parallel_for(width, work_through_stages, &schedule, err);
    arena_free(scratch);
    return ok;
}
