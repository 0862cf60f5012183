#include "model/slices.h"

#include "model/notes.h"
#include "model/slice_args.h"
#include "model/slices_plain.h"
#include "model/stats.h"

static const Stat stat_too_deep = {"slice_max_depth_exceeded", SEVERITY_DATA_LOSS,
                                   "slices dropped for nesting more than 512 deep"};
static const Stat stat_overlap = {"slice_drop_overlapping_complete_event", SEVERITY_DATA_LOSS,
                                  "slices dropped for straddling the end of another"};
static const Stat stat_negative = {"slice_negative_duration", SEVERITY_ERROR,
                                   "slices dropped for ending before they began"};
static const Stat stat_misplaced_end = {"misplaced_end_event", SEVERITY_DATA_LOSS,
                                        "open slices cut off by the end of their parent"};

Slices *slices_new(Arena *arena, Model *model)
{
    Slices *slices = ARENA_NEW(arena, Slices);
    slices->arena = arena;
    slices->model = model;
    slices->final_args = slice_args_new(arena, model);
    return slices;
}

static SliceStack *stack_of(Slices *slices, RowId track)
{
    VEC_EXTEND_TO(slices->arena, &slices->stacks, (size_t)track + 1);
    return &slices->stacks.items[track];
}

static void hold_args(Slices *slices, SliceLevel *level, const SliceEvent *event)
{
    if (level->args == 0 && slices->free_lists.len) {
        level->args = slices->free_lists.items[--slices->free_lists.len];
    } else if (level->args == 0) {
        VEC_PUSH(slices->arena, &slices->arg_lists, (ArgList){0});
        level->args = (uint32_t)slices->arg_lists.len;
    }
    ArgList *list = &slices->arg_lists.items[level->args - 1];
    VEC_RESERVE(slices->arena, list, event->arg_count);
    memcpy(list->items + list->len, event->args, event->arg_count * sizeof(Arg));
    list->len += event->arg_count;
}

static void store_args(Slices *slices, SliceLevel *level)
{
    ArgList *list = &slices->arg_lists.items[level->args - 1];
    slice_args_set(slices->final_args, level->id, list->items, list->len);
    list->len = 0;
    VEC_PUSH(slices->arena, &slices->free_lists, level->args);
    level->args = 0;
}

static void close_level(Slices *slices, SliceStack *stack, SliceLevel *level, int64_t ts)
{
    level->dur = MAX_OF(wrapping_sub(ts, level->ts), 0);
    slice_set_dur(slices->model, level->id, level->dur);
    stack->finished_count++;
    if (level->args)
        store_args(slices, level);
}

/* Leaves a finished level, and with it all that are still open inside it. */
static void leave(Slices *slices, SliceStack *stack, size_t depth)
{
    const SliceLevel *outer = &stack->levels.items[depth];
    stack->dropped_count = 0;
    for (; stack->levels.len > depth; stack->levels.len--) {
        SliceLevel *level = &VEC_LAST(&stack->levels);
        if (level->dur == DUR_UNFINISHED)
            close_level(slices, stack, level, wrapping_add(outer->ts, outer->dur));
        stack->finished_count--;
    }
}

/* Leaves the finished slices that cannot hold an event. False if it straddles the end of one. */
static bool advance(Slices *slices, SliceStack *stack, int64_t ts, int64_t dur)
{
    bool holds_open = false;
    for (size_t depth = stack->levels.len; stack->finished_count && depth-- > 0;) {
        const SliceLevel *level = &stack->levels.items[depth];
        int64_t end = wrapping_add(level->ts, level->dur);
        if (level->dur == DUR_UNFINISHED) {
            holds_open = true;
        } else if (holds_open) {
            /* The open slices may still end exactly where this one does. */
            if (ts > end) {
                stats_add(slices->model, &stat_misplaced_end, 1);
                leave(slices, stack, depth);
                holds_open = false;
            }
        } else if (end < ts || (end == ts && (level->dur != 0 || dur != 0))) {
            leave(slices, stack, depth);
        } else if (dur != DUR_UNFINISHED && wrapping_add(ts, dur) > end) {
            return false;
        }
    }
    return true;
}

/* A trace may have a million tracks, nearly all with one level. */
static void deepen(Slices *slices, SliceStack *stack)
{
    if (stack->levels.cap) {
        VEC_RESERVE(slices->arena, &stack->levels, 1);
    } else {
        stack->levels.items = ARENA_NEW(slices->arena, SliceLevel);
        stack->levels.cap = 1;
    }
}

static RowId start(Slices *slices, const SliceEvent *event, int64_t dur)
{
    if (UNLIKELY(event->track == NO_ROW))
        return NO_ROW;
    SliceStack *stack = stack_of(slices, event->track);
    if (stack->finished_count && !advance(slices, stack, event->ts, dur)) {
        stats_add(slices->model, &stat_overlap, !event->has_spare_track);
        return NO_ROW;
    }
    if (UNLIKELY(stack->levels.len >= SLICES_MAX_DEPTH)) {
        stats_add(slices->model, &stat_too_deep, 1);
        stack->dropped_count += dur == DUR_UNFINISHED;
        return NO_ROW;
    }
    SliceRow row = slice_blank();
    row.ts = event->ts;
    row.dur = dur;
    row.track_id = event->track;
    row.category = event->category;
    row.name = event->name;
    row.depth = (int64_t)stack->levels.len;
    row.parent_id = stack->levels.len ? VEC_LAST(&stack->levels).id : NO_ROW;
    RowId id = slice_append(slices->model, &row);
    if (event->arg_count && dur != DUR_UNFINISHED)
        slice_args_set(slices->final_args, id, event->args, event->arg_count);
    /* Filled in place: a copy by way of the stack would stall. */
    if (UNLIKELY(stack->levels.len == stack->levels.cap))
        deepen(slices, stack);
    SliceLevel *level = &stack->levels.items[stack->levels.len++];
    level->ts = event->ts;
    level->dur = dur;
    level->id = id;
    level->name = event->name;
    level->category = event->category;
    level->args = 0;
    if (event->arg_count && dur == DUR_UNFINISHED)
        hold_args(slices, level, event);
    stack->finished_count += dur != DUR_UNFINISHED;
    return id;
}

RowId slices_begin(Slices *slices, const SliceEvent *event)
{
    return start(slices, event, DUR_UNFINISHED);
}

RowId slices_complete(Slices *slices, const SliceEvent *event, int64_t dur)
{
    if (dur >= 0)
        return start(slices, event, dur);
    stats_add(slices->model, &stat_negative, 1);
    return NO_ROW;
}

static SliceLevel *find_open(const SliceStack *stack, const SliceEvent *event)
{
    for (size_t depth = stack->levels.len; depth-- > 0;) {
        SliceLevel *level = &stack->levels.items[depth];
        if (level->dur == DUR_UNFINISHED &&
            (!event->category.index || str_same(event->category, level->category)) &&
            (!event->name.index || !level->name.index || str_same(event->name, level->name)))
            return level;
    }
    return NULL;
}

RowId slices_end(Slices *slices, const SliceEvent *event)
{
    if (event->track >= slices->stacks.len)
        return NO_ROW;
    SliceStack *stack = &slices->stacks.items[event->track];
    if (stack->finished_count)
        advance(slices, stack, event->ts, DUR_UNFINISHED);
    if (UNLIKELY(stack->dropped_count)) {
        stack->dropped_count--;
        return NO_ROW;
    }
    SliceLevel *level = find_open(stack, event);
    if (!level)
        return NO_ROW;
    if (event->arg_count)
        hold_args(slices, level, event);
    close_level(slices, stack, level, event->ts);
    if (level == &VEC_LAST(&stack->levels)) {
        stack->levels.len--;
        stack->finished_count--;
    }
    return level->id;
}

RowId slices_add_args(Slices *slices, const SliceEvent *event)
{
    if (event->track >= slices->stacks.len)
        return NO_ROW;
    SliceLevel *level = find_open(&slices->stacks.items[event->track], event);
    if (level && event->arg_count)
        hold_args(slices, level, event);
    return level ? level->id : NO_ROW;
}

RowId slices_innermost(const Slices *slices, RowId track)
{
    if (track >= slices->stacks.len || slices->stacks.items[track].levels.len == 0)
        return NO_ROW;
    return VEC_LAST(&slices->stacks.items[track].levels).id;
}

ArgSetId slices_args_of(Slices *slices, RowId slice)
{
    slice_args_flush(slices->final_args);
    return slice_arg_set_id(slices->model, slice);
}

void slices_finish(Slices *slices)
{
    if (stats_total(slices->model, stat_too_deep.name))
        notes_warn(slices->model, "slices that nest deeper than the limit of %d were left out",
                   SLICES_MAX_DEPTH);
    for (size_t track = 0; track < slices->stacks.len; track++) {
        SliceStack *stack = &slices->stacks.items[track];
        for (size_t depth = 0; depth < stack->levels.len; depth++)
            if (stack->levels.items[depth].args)
                store_args(slices, &stack->levels.items[depth]);
    }
    slice_args_flush(slices->final_args);
}
