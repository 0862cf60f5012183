#include "symbols/bundle.h"

#include "codec/zip.h"
#include "symbols/kept_names.h"

enum { NAMES_MAX_SIZE = 2047 << 20, MAGIC_SIZE = 4 };

/* Reading the recording itself reports any damage, so failures here only mean "no bundle". */

static bool find_names(const Zip *zip, size_t *entry)
{
    for (*entry = 0; zip && *entry < zip_entry_count(zip); ++*entry)
        if (strcmp(zip_entry(zip, *entry).name, KEPT_NAMES_FILE) == 0)
            return true;
    return false;
}

static bool inflate_if_zip(Arena *arena, Input *input, Bytes contents)
{
    Error ignored;
    Out *start = out_to_memory(arena);
    inflater_feed(inflater_new(arena, compress_detect(contents), MAGIC_SIZE), contents, start,
                  &ignored);
    return zip_detect(out_contents(start)) && input_unpack(arena, input, NULL, &ignored);
}

/* With several entries, the recording that is read might not be the bundle's. */
static bool extract_if_lone_zip(Arena *arena, Input *input, Zip *zip)
{
    size_t entry;
    Error ignored;
    Out *start = out_to_memory(arena);
    if (!zip || !zip_lone_file(zip, &entry) ||
        !zip_extract(zip, entry, MAGIC_SIZE, start, &ignored) || !zip_detect(out_contents(start)))
        return false;
    Out *spill = input_spill_begin(arena, &ignored);
    return spill && zip_extract(zip, entry, INPUT_MAX_SIZE, spill, &ignored) &&
           input_spill_finish(arena, spill, input, &ignored);
}

Bytes bundle_find(Arena *arena, Input input)
{
    for (int depth = 0; depth < INPUT_MAX_NESTING; depth++) {
        bool is_zip = zip_detect(input.head);
        Bytes contents;
        Error ignored;
        if ((!is_zip && !compress_detect(input.head)) ||
            !input_map(arena, &input, &contents, &ignored))
            break;
        Zip *zip = is_zip ? zip_from_bytes(arena, contents, &ignored) : NULL;
        size_t entry;
        if (find_names(zip, &entry))
            return contents;
        if (!(is_zip ? extract_if_lone_zip(arena, &input, zip)
                     : inflate_if_zip(arena, &input, contents)))
            break;
    }
    return (Bytes){0};
}

Bytes bundle_names(Arena *arena, Bytes bundle)
{
    Error ignored;
    Zip *zip = bundle.len ? zip_from_bytes(arena, bundle, &ignored) : NULL;
    size_t entry;
    if (!find_names(zip, &entry))
        return (Bytes){0};
    Out *out = out_to_memory(arena);
    if (!zip_extract(zip, entry, NAMES_MAX_SIZE, out, &ignored))
        out_byte(out, 0xff); /* So that it reads as damaged, wherever it was cut. */
    return out_contents(out);
}
