#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(Bytes bytes)
{
    return XXH3_64bits(bytes.len ? (const void *)bytes.ptr : "", bytes.len);
}
