#include "import/devtools_export.h"

#include <ctype.h>

#define TRACE_KEY "\"traceBinary\""

bool devtools_export_detect(Bytes head)
{
    bytes_eat(&head, "\xef\xbb\xbf");
    return bytes_starts_with(bytes_trim(head), "{") &&
           bytes_contains(head, "\"devToolsSnapshot\"") && bytes_contains(head, TRACE_KEY);
}

/* False if the list does not end, or holds anything but bytes. Those before are still written. */
static bool write_bytes(Bytes list, Out *out)
{
    int value = -1;
    for (size_t i = 0; i < list.len; i++) {
        uint8_t next = list.ptr[i];
        if (isdigit(next)) {
            value = MAX_OF(value, 0) * 10 + next - '0';
            if (value > UINT8_MAX)
                return false;
            continue;
        }
        if (next != ',' && next != ']' && !isspace(next))
            return false;
        if (value >= 0)
            out_byte(out, (uint8_t)value);
        value = -1;
        if (next == ']')
            return true;
    }
    return false;
}

bool devtools_export_unpack(Arena *arena, Input *input, Error *err)
{
    Bytes text;
    Out *spill = input_map(arena, input, &text, err) ? input_spill_begin(arena, err) : NULL;
    if (!spill)
        return false;
    while (text.len && !bytes_eat(&text, TRACE_KEY))
        text = bytes_skip(text, 1);
    bytes_cut(&text, ':');
    text = bytes_trim(text);
    bool is_whole = bytes_eat(&text, "[") && write_bytes(text, spill);
    if (!input_spill_finish(arena, spill, input, err))
        return false;
    if (input->size == 0)
        return error_set(err, ERROR_CORRUPT,
                         "this export of DevTools holds no timeline\n"
                         "Open its Timeline Events tab, refresh it, and export again.");
    input->is_cut_short |= !is_whole;
    if (!is_whole)
        input->damage = "the timeline in this export of DevTools is cut short or damaged";
    return true;
}
