/* Fast hashes that are the same on every run. Not for secrets. */
#pragma once

#include "base/bytes.h"

uint64_t hash_bytes(Bytes bytes);

static inline uint64_t hash_u64(uint64_t value)
{
    __uint128_t product = (__uint128_t)(value ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
    return hash_u64(hash_u64(hash) + value);
}
