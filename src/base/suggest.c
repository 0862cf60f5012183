#include "base/suggest.h"

#include <ctype.h>

enum { LONGEST = 96, SHORTEST_PART = 3 };

static bool same_letter(uint8_t a, uint8_t b)
{
    return tolower(a) == tolower(b);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(Bytes a, Bytes b)
{
    size_t rows[3][LONGEST + 1] = {0};
    for (size_t j = 0; j <= b.len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            size_t best = above[j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]);
            best = MIN_OF(best, MIN_OF(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a.ptr[i - 1], b.ptr[j - 2]) &&
                same_letter(a.ptr[i - 2], b.ptr[j - 1]))
                best = MIN_OF(best, two_above[j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[a.len % 3][b.len];
}

void suggest_consider(Suggestion *suggestion, const char *candidate)
{
    Bytes typed = suggestion->typed, name = bytes_of(candidate);
    if (typed.len == 0 || typed.len > LONGEST || name.len == 0 || name.len > LONGEST)
        return;

    size_t allowed = (typed.len + 1) / 3;
    bool is_part = typed.len >= SHORTEST_PART && bytes_find(name, typed) != BYTES_NOT_FOUND;
    if (!is_part && MAX_OF(typed.len, name.len) - MIN_OF(typed.len, name.len) > allowed)
        return;
    size_t distance = edit_distance(typed, name);
    if ((is_part || distance <= allowed) &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool suggest_hint(const Suggestion *suggestion, Error *err)
{
    return suggestion->best && error_hint(err, "Did you mean %s?", suggestion->best);
}
