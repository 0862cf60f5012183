#include "import/perfetto/kernel/known_texts.h"

/* A sparse table, since a second probe is a branch that cannot be predicted. */
enum { FIRST_SLOT_COUNT = 256, LEAST_SLOTS_A_TEXT = 3 };

static KnownTexts empty_table(Arena *arena, size_t slot_count)
{
    return (KnownTexts){.arena = arena,
                        .slots = ARENA_ARRAY(arena, ItemText *, slot_count),
                        .mask = slot_count - 1};
}

KnownTexts known_texts_new(Arena *arena)
{
    return empty_table(arena, FIRST_SLOT_COUNT);
}

static void insert(KnownTexts *texts, ItemText *text)
{
    TextSearch search;
    known_texts_begin(texts, (Bytes){text->text, text->len}, &search);
    size_t at = search.hash & texts->mask;
    while (texts->slots[at])
        at = (at + 1) & texts->mask;
    texts->slots[at] = text;
    texts->count++;
}

static void grow(KnownTexts *texts)
{
    size_t slot_count = texts->mask + 1;
    KnownTexts larger = empty_table(texts->arena, 2 * slot_count);
    for (size_t i = 0; i < slot_count; i++)
        if (texts->slots[i])
            insert(&larger, texts->slots[i]);
    arena_release(texts->arena, (void *)texts->slots, slot_count * sizeof(ItemText *));
    *texts = larger;
}

ItemText *known_texts_add(KnownTexts *texts, Bytes text)
{
    if (texts->count * LEAST_SLOTS_A_TEXT > texts->mask)
        grow(texts);
    ItemText *known =
        arena_alloc(texts->arena, 1, sizeof(ItemText) + MAX_OF(text.len, (size_t)KNOWN_TEXT_WORD));
    known->len = (uint32_t)text.len;
    memcpy(known->text, text.ptr, text.len);
    insert(texts, known);
    return known;
}
