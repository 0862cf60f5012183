/* Streaming decompression of gzip, zlib and zstd, and compression with gzip and zstd. */
#pragma once

#include "base/out.h"

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZLIB, COMPRESSION_ZSTD } Compression;

/* Recognises gzip and zstd. Zlib's header is too weak to tell from other data. */
Compression compress_detect(Bytes head);

/* An ERROR_LIMIT if `packed` bytes giving `unpacked` ones is the mark of a decompression bomb:
 * a thousandfold growth, past the first GiB. */
bool compress_check_growth(uint64_t packed, uint64_t unpacked, Error *err);

typedef struct Inflater Inflater;

/* Concatenated streams are read as one. Output past `limit` bytes in all is an ERROR_LIMIT, as are
 * a bomb's growth and a window that does not fit in memory. */
Inflater *inflater_new(Arena *arena, Compression compression, uint64_t limit);
/* Appends what the next piece of input yields. On failure `out` has all that could be read. */
bool inflater_feed(Inflater *inflater, Bytes input, Out *out, Error *err);
/* Whether the input so far ends where a stream ends. */
bool inflater_is_complete(const Inflater *inflater);

/* Several times faster than an Inflater, but only for one sound zlib stream that fits the room that
 * `out` has already. Otherwise it adds nothing, and gives false. */
bool compress_try_inflate(Bytes input, Out *out);

void compress_gzip(Arena *arena, Bytes data, Out *out);

/* One zstd stream, made at the fastest ordinary level. */
typedef struct Deflater Deflater;
enum { DEFLATER_LEVEL = 1 };

Deflater *deflater_new(Arena *arena);
/* Appends the stream's next piece, after which a reader has all the input so far. */
void deflater_feed(Deflater *deflater, Bytes input, Out *out);
