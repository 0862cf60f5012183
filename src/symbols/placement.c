#include "symbols/placement.h"

static const uint64_t page_sizes[] = {4096, 16384, 65536};

static uint64_t round_down(uint64_t value, uint64_t unit)
{
    return unit > 1 && (unit & (unit - 1)) == 0 ? value & ~(unit - 1) : value;
}

/* The page size at which the segment fills exactly `size` bytes of memory, or zero. */
static uint64_t page_size_that_fits(const CodeSegment *segment, uint64_t size)
{
    for (size_t i = 0; i < COUNT_OF(page_sizes); i++) {
        uint64_t page = page_sizes[i];
        uint64_t end = round_down(segment->address + segment->size + page - 1, page);
        if (end - round_down(segment->address, page) == size)
            return page;
    }
    return 0;
}

/* A segment's address and offset differ by a multiple of its alignment, and its mapping starts
 * less than a page before it. */
static uint64_t bias_if_mapped_from(const CodeSegment *segment, uint64_t offset)
{
    return round_down(segment->address - offset, MAX_OF(segment->alignment, page_sizes[0]));
}

uint64_t placement_bias(const FoundLibrary *library, MappedRange range, uint64_t offset)
{
    const Binary *binary = found_layout(library);
    const CodeSegment *segments = binary->segments.items;
    /* Only the APK was named, so offsets count from its start. */
    uint64_t base = library->offset_in_apk;
    range.offset -= base;
    offset -= base;

    const CodeSegment *holding = NULL, *whole = NULL;
    for (size_t i = binary->segments.len; i-- > 0;) {
        if (segments[i].has_contents && offset - segments[i].offset < segments[i].size)
            holding = &segments[i];
        if (page_size_that_fits(&segments[i], range.size) && (!whole || whole != holding))
            whole = &segments[i];
    }
    /* A mapping of the whole segment is better evidence than the file's offsets, which
     * stripping may have changed. */
    if (whole && (whole == holding || !holding || binary->segments.len == 1))
        return round_down(whole->address, page_size_that_fits(whole, range.size)) - range.offset -
               base;
    if (holding)
        return holding->address - holding->offset - base;
    return (binary->segments.len ? bias_if_mapped_from(&segments[0], range.offset) : 0) - base;
}
