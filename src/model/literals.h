/* Interns constant strings, and knows them again by their address. It is for handlers that choose
 * among many; model/words.h is for those that always use the same. */
#pragma once

#include "model/model.h"

typedef struct {
    Arena *arena;
    Model *model;
    IntMap id_by_address;
} Literals;

/* `text` must not change while `literals` lasts. NULL gives NO_STR. */
static inline StrId literals_intern(Literals *literals, const char *text)
{
    const uint64_t *known = intmap_find(&literals->id_by_address, (uintptr_t)text);
    if (LIKELY(known))
        return (StrId){(uint32_t)*known};
    StrId id = model_intern_cstring(literals->model, text);
    intmap_put(literals->arena, &literals->id_by_address, (uintptr_t)text, id.index);
    return id;
}
