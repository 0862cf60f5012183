#include "import/perfetto/kernel/recent_texts.h"

RecentTexts recent_texts_new(Arena *arena)
{
    return (RecentTexts){.arena = arena,
                         .pool = strpool_new(arena),
                         .entries = ARENA_ARRAY(arena, RecentText, 1 << RECENT_TEXT_BITS)};
}

static ItemText *remember(const TextSearch *search, ItemText *known)
{
    *search->entry = (RecentText){
        .head = search->head, .tail = search->tail, .known = known, .len = search->text.len};
    return known;
}

ItemText *recent_texts_recall(RecentTexts *texts, const TextSearch *search)
{
    StrId id = strpool_find(texts->pool, search->text);
    return id.index ? remember(search, texts->by_id.items[id.index]) : NULL;
}

ItemText *recent_texts_add(RecentTexts *texts, const TextSearch *search)
{
    StrId id = strpool_intern(texts->pool, search->text);
    VEC_EXTEND_TO(texts->arena, &texts->by_id, (size_t)id.index + 1);
    ItemText **known = &texts->by_id.items[id.index];
    if (!*known) {
        *known = arena_alloc(texts->arena, 1, sizeof(ItemText) + search->text.len);
        (*known)->len = (uint32_t)search->text.len;
        memcpy((*known)->text, search->text.ptr, search->text.len);
    }
    return remember(search, *known);
}
