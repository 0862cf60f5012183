#include "symbols/symbol_table.h"

/* Hand-written assembly may put a few small functions inside a larger one. */
enum { MOST_NESTED = 4 };

static bool has_exact_size(const Symbol *symbol)
{
    return symbol->size != 0 && !symbol->size_is_limit;
}

static bool covers(const Symbol *symbol, uint64_t address)
{
    return address - symbol->address < symbol->size;
}

static size_t leading_underscores(Bytes name)
{
    size_t count = 0;
    while (count < name.len && name.ptr[count] == '_')
        count++;
    return count;
}

/* Among aliases, the one a programmer would have called comes first. */
static int compare_symbols(const void *left, const void *right)
{
    const Symbol *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    int order = COMPARE(has_exact_size(b), has_exact_size(a));
    order = order ? order : COMPARE(b->binding, a->binding);
    order = order ? order : COMPARE(leading_underscores(a->name), leading_underscores(b->name));
    order = order ? order : COMPARE(b->name.len, a->name.len);
    order = order ? order : COMPARE(b->size, a->size);
    return order ? order : bytes_compare(a->name, b->name);
}

static bool is_in_order(const SymbolTable *table)
{
    for (size_t i = 1; i < table->len; i++)
        if (table->items[i - 1].address > table->items[i].address)
            return false;
    return true;
}

static void drop_aliases_and_labels(SymbolTable *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->len; i++) {
        const Symbol *symbol = &table->items[i];
        Symbol *last = kept ? &table->items[kept - 1] : NULL;
        if (last && last->address == symbol->address) {
            if (compare_symbols(symbol, last) < 0)
                *last = *symbol;
        } else if (!last || has_exact_size(symbol) || !has_exact_size(last) ||
                   !covers(last, symbol->address)) {
            table->items[kept++] = *symbol;
        }
    }
    table->len = kept;
}

void symbol_table_finish(SymbolTable *table)
{
    if (!is_in_order(table))
        VEC_SORT(table, compare_symbols);
    drop_aliases_and_labels(table);
    for (size_t i = 0; i + 1 < table->len; i++) {
        Symbol *symbol = &table->items[i];
        uint64_t gap = symbol[1].address - symbol->address;
        if (!has_exact_size(symbol))
            symbol->size = symbol->size ? MIN_OF(symbol->size, gap) : gap;
    }
}

const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    size_t low = 0, high = table->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t back = 1; back <= MIN_OF(low, (size_t)MOST_NESTED); back++)
        if (covers(&table->items[low - back], address))
            return &table->items[low - back];
    return NULL;
}

const Symbol *symbol_table_find_name(const SymbolTable *table, const char *name)
{
    Bytes wanted = bytes_of(name);
    for (size_t i = 0; i < table->len; i++)
        if (bytes_equal(table->items[i].name, wanted))
            return &table->items[i];
    return NULL;
}
