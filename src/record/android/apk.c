#include "record/android/apk.h"

#include "base/cursor.h"
#include "base/file.h"
#include "codec/zip.h"

/* From Android's ResourceTypes.h. A chunk starts with its type, its header's size and its own. */
enum { CHUNK_STRINGS = 0x1, CHUNK_XML = 0x3, CHUNK_ELEMENT = 0x102, CHUNK_RESOURCE_IDS = 0x180 };
enum { CHUNK_START_SIZE = 8, STRINGS_ARE_UTF8 = 0x100 };
enum { VERSION_CODE_ID = 0x0101021b, DEBUGGABLE_ID = 0x0101000f, TYPE_BOOLEAN = 0x12 };
enum { MAX_MANIFEST_SIZE = 16 * 1024 * 1024 };

typedef struct {
    uint16_t type;
    Bytes whole, body;
} Chunk;

static Cursor cursor_at(Bytes bytes, uint64_t offset)
{
    Cursor cursor = cursor_of(bytes);
    cursor_bytes(&cursor, offset);
    return cursor;
}

static uint32_t u32_at(Bytes bytes, uint64_t offset)
{
    Cursor cursor = cursor_at(bytes, offset);
    return cursor_u32(&cursor);
}

static bool next_chunk(Bytes *rest, Chunk *chunk)
{
    Cursor cursor = cursor_of(*rest);
    chunk->type = cursor_u16(&cursor);
    uint16_t header_size = cursor_u16(&cursor);
    uint32_t size = cursor_u32(&cursor);
    if (size < CHUNK_START_SIZE || size > rest->len)
        return false;
    chunk->whole = bytes_take(*rest, size);
    chunk->body = bytes_skip(chunk->whole, header_size);
    *rest = bytes_skip(*rest, size);
    return true;
}

/* A length takes a second unit if the top bit of its first is set. */
static uint64_t read_length(Cursor *cursor, size_t width)
{
    uint64_t top = UINT64_C(1) << (8 * width - 1), first = cursor_le(cursor, width);
    return first & top ? (first - top) << 8 * width | cursor_le(cursor, width) : first;
}

/* Package and attribute names are ASCII, so one byte of each character is enough. */
static const char *string_at(Arena *arena, Chunk strings, uint32_t index)
{
    enum { FLAGS_OFFSET = 16, START_OFFSET = 20 };
    size_t width = u32_at(strings.whole, FLAGS_OFFSET) & STRINGS_ARE_UTF8 ? 1 : 2;
    Cursor cursor = cursor_at(strings.whole, (uint64_t)u32_at(strings.whole, START_OFFSET) +
                                                 u32_at(strings.body, (uint64_t)index * 4));
    uint64_t length = read_length(&cursor, width);
    length = width == 1 ? read_length(&cursor, width) : length; /* In characters, then in bytes. */
    enum { LONGEST_NAME = 255 };
    Bytes units = cursor_bytes(&cursor, MIN_OF(length, (uint64_t)LONGEST_NAME) * width);
    Out *text = out_to_memory(arena);
    for (size_t at = 0; at < units.len; at += width)
        out_byte(text, units.ptr[at]);
    return out_cstring(text);
}

static void read_element(Arena *arena, Bytes element, Chunk strings, Bytes ids, Apk *apk)
{
    enum {
        LAYOUT_OFFSET = 8,
        NAME_OFFSET = 4,
        TEXT_OFFSET = 8,
        TYPE_OFFSET = 15,
        NUMBER_OFFSET = 16
    };
    const char *tag = string_at(arena, strings, u32_at(element, NAME_OFFSET));
    bool is_root = strcmp(tag, "manifest") == 0;
    if (!is_root && strcmp(tag, "application") != 0)
        return;
    Cursor layout = cursor_at(element, LAYOUT_OFFSET);
    uint64_t start = cursor_u16(&layout), size = cursor_u16(&layout), count = cursor_u16(&layout);
    for (uint64_t i = 0, at = start; i < count && size && at < element.len; i++, at += size) {
        uint32_t name = u32_at(element, at + NAME_OFFSET);
        uint32_t id = u32_at(ids, (uint64_t)name * 4), number = u32_at(element, at + NUMBER_OFFSET);
        if (is_root && id == VERSION_CODE_ID)
            apk->version_code = number;
        else if (!is_root && id == DEBUGGABLE_ID)
            apk->is_debuggable =
                (uint8_t)u32_at(element, at + TYPE_OFFSET) == TYPE_BOOLEAN && number;
        else if (is_root && strcmp(string_at(arena, strings, name), "package") == 0)
            apk->package = string_at(arena, strings, u32_at(element, at + TEXT_OFFSET));
    }
}

static void read_manifest(Arena *arena, Bytes manifest, Apk *apk)
{
    Chunk file, chunk, strings = {0};
    Bytes ids = {0};
    if (!next_chunk(&manifest, &file) || file.type != CHUNK_XML)
        return;
    while (next_chunk(&file.body, &chunk)) {
        if (chunk.type == CHUNK_STRINGS)
            strings = chunk;
        if (chunk.type == CHUNK_RESOURCE_IDS)
            ids = chunk.body;
        if (chunk.type == CHUNK_ELEMENT)
            read_element(arena, chunk.body, strings, ids, apk);
    }
}

static bool extract_manifest(Arena *arena, const char *path, Out *manifest, Error *err)
{
    Bytes archive;
    if (!file_map(arena, path, &archive, err))
        return false;
    if (!zip_detect(archive))
        return true;
    Zip *zip = zip_from_bytes(arena, archive, err);
    bool ok = zip != NULL;
    for (size_t i = 0; ok && !manifest->len && i < zip_entry_count(zip); i++)
        if (bytes_is(bytes_of(zip_entry(zip, i).name), "AndroidManifest.xml"))
            ok = zip_extract(zip, i, MAX_MANIFEST_SIZE, manifest, err);
    return ok || error_wrap(err, "reading %s", path);
}

bool apk_read(Arena *arena, const char *path, Apk *apk, Error *err)
{
    *apk = (Apk){.path = path};
    Arena *scratch = arena_new(arena);
    Out *manifest = out_to_memory(scratch);
    bool ok = extract_manifest(scratch, path, manifest, err);
    if (ok)
        read_manifest(scratch, out_contents(manifest), apk);
    apk->package = arena_cstring(arena, bytes_of(apk->package));
    arena_free(scratch);
    return ok &&
           (*apk->package || error_set(err, ERROR_CORRUPT,
                                       "%s is not an APK: it has no manifest that names a package\n"
                                       "For an app bundle, build a universal APK with bundletool.",
                                       path));
}
