#include "sql/planner/texts.h"

struct TextImport {
    const StrPool *pool;
    _Atomic uint32_t *ids; /* Zero until first met. */
};

Texts *texts_new(Arena *arena, const StrPool *recorded)
{
    Texts *texts = ARENA_NEW(arena, Texts);
    *texts = (Texts){.recorded = recorded,
                     .recorded_limit = (Cell)strpool_id_limit(recorded),
                     .lock = lock_new(arena),
                     .others = strpool_new(arena_new(arena))};
    return texts;
}

typedef struct {
    Texts *texts;
    Bytes text;
    Cell id;
} Lookup;

static void intern_other(void *context)
{
    Lookup *lookup = context;
    lookup->id =
        lookup->texts->recorded_limit + strpool_intern(lookup->texts->others, lookup->text).index;
}

Cell texts_intern(Run *run, Bytes text)
{
    Lookup lookup = {run->texts, text, cell_from_text(strpool_find(run->texts->recorded, text))};
    if (lookup.id == CELL_NULL)
        run_locked(run, run->texts->lock, intern_other, &lookup);
    return lookup.id;
}

static void get_other(void *context)
{
    Lookup *lookup = context;
    lookup->text = strpool_get(lookup->texts->others,
                               cell_to_text(lookup->id - lookup->texts->recorded_limit));
}

Bytes texts_get(Run *run, Cell id)
{
    if (id < run->texts->recorded_limit)
        return strpool_get(run->texts->recorded, cell_to_text(id));
    Lookup lookup = {run->texts, BYTES(""), id};
    run_locked(run, run->texts->lock, get_other, &lookup);
    return lookup.text;
}

TextImport *texts_import_from(Run *run, const StrPool *pool)
{
    Texts *texts = run->texts;
    if (!pool || pool == texts->recorded)
        return NULL;
    for (size_t i = 0; i < texts->imports.len; i++)
        if (texts->imports.items[i]->pool == pool)
            return texts->imports.items[i];
    TextImport *import = ARENA_NEW(run->arena, TextImport);
    *import = (TextImport){pool, ARENA_ARRAY(run->arena, _Atomic uint32_t, strpool_id_limit(pool))};
    VEC_PUSH(run->arena, &texts->imports, import);
    return import;
}

void texts_import(Run *run, TextImport *import, Cell *cells, size_t count)
{
    for (size_t i = 0; import && i < count; i++) {
        if (cells[i] == CELL_NULL)
            continue;
        _Atomic uint32_t *known = &import->ids[cells[i]];
        StrId id = {atomic_load_explicit(known, memory_order_relaxed)};
        if (!id.index) {
            id = cell_to_text(texts_intern(run, strpool_get(import->pool, cell_to_text(cells[i]))));
            atomic_store_explicit(known, id.index, memory_order_relaxed);
        }
        cells[i] = cell_from_text(id);
    }
}
