/* An allocation-heavy program: a cache whose entries own a key and a value of 8 to 263 bytes, and
 * are replaced at random. `cache COUNT [SCALE]` makes COUNT million replacements of three blocks
 * each, with values SCALE times as long. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1 << 12, SHORTEST_VALUE = 8 };

typedef struct {
    char *key;
    char *value;
} Entry;

__attribute__((noinline)) static char *make_text(size_t size)
{
    char *text = malloc(size);
    if (!text)
        abort();
    text[size - 1] = '\0';
    return memset(text, 'x', size - 1);
}

__attribute__((noinline)) static Entry *make_entry(size_t value_size)
{
    Entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        abort();
    entry->key = make_text(sizeof "user:0123456789");
    entry->value = make_text(value_size);
    return entry;
}

static size_t evict(Entry *entry)
{
    if (!entry)
        return 0;
    size_t letters = strlen(entry->value);
    free(entry->key);
    free(entry->value);
    free(entry);
    return letters;
}

int main(int argc, char **argv)
{
    static Entry *slots[SLOTS];
    uint32_t random = 1;
    size_t letters = 0;
    size_t scale = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    for (long left = (long)(1e6 * (argc > 1 ? strtod(argv[1], NULL) : 1)); left > 0; left--) {
        random = random * 1664525 + 1013904223;
        Entry **slot = &slots[(random >> 8) % SLOTS];
        letters += evict(*slot);
        *slot = make_entry((SHORTEST_VALUE + (random >> 24)) * scale);
    }
    printf("%zu letters evicted\n", letters);
    return 0;
}
