#include "codec/compress.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/guard.h"
#include "base/os/memory.h"
#include "base/units.h"

enum {
    STEP = 128 * 1024,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    GZIP_LEVEL = 6,
    ZSTD_LARGEST_WINDOW_BITS = 31, /* As `zstd --long=31` writes. */
    MOST_GROWTH = 1000,
    ANY_GROWTH_UNTIL = 1 << 30,
};

struct Inflater {
    Compression compression;
    uint64_t limit, consumed, produced;
    bool is_complete;
    z_stream zlib;
    ZSTD_DStream *zstd;
};

Compression compress_detect(Bytes head)
{
    if (bytes_starts_with(head, "\x1f\x8b\x08"))
        return COMPRESSION_GZIP;
    uint32_t magic = head.len >= sizeof magic ? load_le32(head.ptr) : 0;
    if (magic == ZSTD_MAGICNUMBER || magic == ZSTD_MAGIC_SKIPPABLE_START)
        return COMPRESSION_ZSTD;
    return COMPRESSION_NONE;
}

bool compress_check_growth(uint64_t packed, uint64_t unpacked, Error *err)
{
    if (unpacked <= ANY_GROWTH_UNTIL || unpacked / MOST_GROWTH <= packed)
        return true;
    error_set(err, ERROR_LIMIT, "it unpacks to more than the limit of %d times its size",
              MOST_GROWTH);
    return error_hint(err, "If you trust it, unpack it first.");
}

static void free_inflater(void *context)
{
    Inflater *inflater = context;
    if (inflater->zstd)
        ZSTD_freeDStream(inflater->zstd);
    else
        inflateEnd(&inflater->zlib);
}

Inflater *inflater_new(Arena *arena, Compression compression, uint64_t limit)
{
    Inflater *inflater = ARENA_NEW(arena, Inflater);
    *inflater = (Inflater){.compression = compression, .limit = limit};
    arena_on_free(arena, free_inflater, inflater);

    bool ok;
    if (compression == COMPRESSION_ZSTD) {
        inflater->zstd = ZSTD_createDStream();
        ok = inflater->zstd != NULL;
        if (ok)
            ZSTD_DCtx_setParameter(inflater->zstd, ZSTD_d_windowLogMax, ZSTD_LARGEST_WINDOW_BITS);
    } else {
        int window_bits = compression == COMPRESSION_GZIP ? GZIP_WINDOW_BITS : MAX_WBITS;
        ok = inflateInit2(&inflater->zlib, window_bits) == Z_OK;
    }
    if (!ok)
        guard_escape("out of memory while decompressing");
    return inflater;
}

/* Each step fills at most STEP bytes of `room`, and says how many in `*size`. */

static bool step_zstd(Inflater *inflater, Bytes *input, uint8_t *room, size_t *size, Error *err)
{
    ZSTD_inBuffer in = {input->ptr, input->len, 0};
    ZSTD_outBuffer out = {room, STEP, 0};
    size_t result = ZSTD_decompressStream(inflater->zstd, &out, &in);
    *input = bytes_skip(*input, in.pos);
    *size = out.pos;
    if (in.pos || out.pos)
        inflater->is_complete = result == 0;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return error_set(err, ERROR_LIMIT,
                         "out of memory for the window that it was compressed with\n"
                         "%s, or unpack it first with zstd -d --long=31.",
                         os_memory_advice());
    return !ZSTD_isError(result) || error_set(err, ERROR_CORRUPT, "the zstd data is damaged (%s)",
                                              ZSTD_getErrorName(result));
}

static bool step_zlib(Inflater *inflater, Bytes *input, uint8_t *room, size_t *size, Error *err)
{
    z_stream *stream = &inflater->zlib;
    *size = 0;
    if (inflater->is_complete) {
        /* Tape and block devices pad a file with zeros. */
        while (input->len && input->ptr[0] == 0)
            *input = bytes_skip(*input, 1);
        if (input->len == 0)
            return true;
        inflateReset(stream);
    }

    uInt offered = (uInt)MIN_OF(input->len, (size_t)STEP);
    stream->next_in = input->ptr;
    stream->avail_in = offered;
    stream->next_out = room;
    stream->avail_out = STEP;
    int result = inflate(stream, Z_NO_FLUSH);
    *input = bytes_skip(*input, offered - stream->avail_in);
    *size = STEP - stream->avail_out;
    inflater->is_complete = result == Z_STREAM_END;
    if (result == Z_MEM_ERROR)
        guard_escape("out of memory while decompressing");
    return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR ||
           error_set(err, ERROR_CORRUPT, "the compressed data is damaged (%s)",
                     stream->msg ? stream->msg : zError(result));
}

bool inflater_feed(Inflater *inflater, Bytes input, Out *out, Error *err)
{
    size_t size;
    do {
        uint8_t *room = out_reserve(out, STEP);
        size_t offered = input.len;
        bool ok = (inflater->zstd ? step_zstd : step_zlib)(inflater, &input, room, &size, err);
        out->len += size;
        inflater->consumed += offered - input.len;
        inflater->produced += size;
        if (!ok || !compress_check_growth(inflater->consumed, inflater->produced, err))
            return false;
        if (inflater->produced > inflater->limit)
            return error_set(err, ERROR_LIMIT, "it decompresses to more than the limit of %s",
                             units_format(UNIT_BYTES, (double)inflater->limit).text);
    } while ((input.len || size == STEP) && !out->failure);
    return true;
}

bool inflater_is_complete(const Inflater *inflater)
{
    return inflater->is_complete;
}

bool compress_try_inflate(Bytes input, Out *out)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t used = 0, size = 0;
    bool ok =
        decompressor && input.len &&
        libdeflate_zlib_decompress_ex(decompressor, input.ptr, input.len, out->data + out->len,
                                      out->cap - out->len, &used, &size) == LIBDEFLATE_SUCCESS &&
        used == input.len;
    libdeflate_free_decompressor(decompressor);
    out->len += ok ? size : 0;
    return ok;
}

static void free_compressor(void *compressor)
{
    libdeflate_free_compressor(compressor);
}

void compress_gzip(Arena *arena, Bytes data, Out *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (!compressor)
        guard_escape("out of memory while compressing");
    arena_on_free(arena, free_compressor, compressor);
    size_t bound = libdeflate_gzip_compress_bound(compressor, data.len);
    uint8_t *room = out_reserve(out, bound);
    out->len += libdeflate_gzip_compress(compressor, data.ptr, data.len, room, bound);
}

struct Deflater {
    ZSTD_CCtx *zstd;
};

static void free_deflater(void *zstd)
{
    ZSTD_freeCCtx(zstd);
}

Deflater *deflater_new(Arena *arena)
{
    Deflater *deflater = ARENA_NEW(arena, Deflater);
    deflater->zstd = ZSTD_createCCtx();
    if (!deflater->zstd)
        guard_escape("out of memory while compressing");
    arena_on_free(arena, free_deflater, deflater->zstd);
    ZSTD_CCtx_setParameter(deflater->zstd, ZSTD_c_compressionLevel, DEFLATER_LEVEL);
    return deflater;
}

void deflater_feed(Deflater *deflater, Bytes input, Out *out)
{
    ZSTD_inBuffer from = {.src = input.ptr, .size = input.len};
    for (size_t unwritten = 1; unwritten;) {
        ZSTD_outBuffer to = {.dst = out_reserve(out, STEP), .size = STEP};
        unwritten = ZSTD_compressStream2(deflater->zstd, &to, &from, ZSTD_e_flush);
        if (ZSTD_isError(unwritten))
            guard_escape("out of memory while compressing");
        out->len += to.pos;
    }
}
