#include "import/perfetto/track_event/event_pairs.h"

#include "import/perfetto/track_event/event_fields.h"
#include "import/perfetto/track_event/event_record.h"

enum { RECENT_TRACKS = 128 };

/* The latest beginnings on a track that are still open, as places among the items that are kept.
 * To forget them is always safe: they then stay as they are. */
typedef struct {
    uint32_t track, count;
    uint32_t latest; /* The latest beginning, open or not. */
    uint32_t places[EVENT_PAIRS_MAX_DEPTH];
} OpenSlices;

typedef struct {
    const bool *has_own_row;
    Item *kept;
    uint32_t kept_count;
    uint32_t first_safe; /* Before it is an item that may have touched any track. */
} Folding;

/* What an item does to stacks of slices. */
typedef enum { ROLE_BEGINS, ROLE_ENDS, ROLE_TOUCHES_ITS_TRACK, ROLE_TOUCHES_ANY } Role;

static Role role_of_packed(const PackedEvent *event)
{
    const PackedMore *more = packed_event_more(event);
    if (more->rest_size)
        return ROLE_TOUCHES_ANY;
    return packed_type(event) == TYPE_BEGIN && !more->counter_count ? ROLE_BEGINS
                                                                    : ROLE_TOUCHES_ITS_TRACK;
}

static inline Role role_of(const Item *item)
{
    if (UNLIKELY(item->form != ITEM_TRACK_EVENT || item->track == 0))
        return ROLE_TOUCHES_ANY;
    if (item->id == TYPE_BEGIN)
        return ROLE_BEGINS;
    if (LIKELY(item->id == TYPE_END &&
               !(item->event.name.index | item->event.category.index | ~item->event.args)))
        return ROLE_ENDS;
    return item->id == ITEM_EVENT_HAS_MORE ? role_of_packed((const PackedEvent *)item->message.ptr)
                                           : ROLE_TOUCHES_ITS_TRACK;
}

static inline bool fold_end(const Folding *folding, OpenSlices *open, const Item *end)
{
    if (UNLIKELY(open->count == 0 || open->places[open->count - 1] < folding->first_safe))
        return false;
    Item *begin = &folding->kept[open->places[open->count - 1]];
    uint64_t dur = (uint64_t)(end->ts - begin->ts);
    if (UNLIKELY(dur > UINT32_MAX))
        return false;
    open->count--;
    begin->event.sequence = (uint32_t)dur;
    begin->cpu++;
    folding->kept[open->latest].cpu++;
    return true;
}

/* False if the item is to be kept. */
static inline bool fold(Folding *folding, OpenSlices *recent, const Item *item)
{
    Role role = role_of(item);
    OpenSlices *open = &recent[item->track % RECENT_TRACKS];
    if (UNLIKELY(role == ROLE_TOUCHES_ANY)) {
        folding->first_safe = folding->kept_count;
    } else if (UNLIKELY(open->track != item->track)) {
        if (role != ROLE_TOUCHES_ITS_TRACK && folding->has_own_row[item->track]) {
            open->track = item->track;
            open->count = 0;
        }
    } else if (role == ROLE_BEGINS && LIKELY(open->count < EVENT_PAIRS_MAX_DEPTH)) {
        open->latest = open->places[open->count++] = folding->kept_count;
    } else if (LIKELY(role == ROLE_ENDS && fold_end(folding, open, item))) {
        return true;
    } else {
        open->count = 0;
    }
    return false;
}

void event_pairs_fold(const bool *has_own_row, ItemList *items)
{
    OpenSlices recent[RECENT_TRACKS];
    for (size_t i = 0; i < RECENT_TRACKS; i++)
        recent[i].track = 0;
    Folding folding = {.has_own_row = has_own_row, .kept = items->items};
    for (size_t i = 0, count = items->len; i < count; i++)
        if (!fold(&folding, recent, &folding.kept[i]))
            folding.kept[folding.kept_count++] = folding.kept[i];
    items->len = folding.kept_count;
}
