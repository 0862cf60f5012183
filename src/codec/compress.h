/* Streaming decompression of gzip, zlib and zstd, and gzip compression. */
#pragma once

#include "base/out.h"

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZLIB, COMPRESSION_ZSTD } Compression;

/* Recognises gzip and zstd. Zlib's header is too weak to tell from other data. */
Compression compress_detect(Bytes head);

typedef struct Inflater Inflater;

/* Concatenated streams are read as one. Output past `limit` bytes in all is an ERROR_LIMIT. */
Inflater *inflater_new(Arena *arena, Compression compression, uint64_t limit);
/* Appends what the next piece of input yields. On failure `out` has all that could be read. */
bool inflater_feed(Inflater *inflater, Bytes input, Out *out, Error *err);
/* Whether the input so far ends where a stream ends. */
bool inflater_is_complete(const Inflater *inflater);

void compress_gzip(Arena *arena, Bytes data, Out *out);
