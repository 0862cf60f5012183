#include "codec/zip.h"

#include <zip.h>

#include "base/dynlib.h"
#include "codec/compress.h"

// clang-format off
#define LIBZIP_FUNCTIONS(X) \
    X(zip_source_buffer_create) X(zip_source_free) X(zip_open_from_source) X(zip_discard) \
    X(zip_error_init) X(zip_error_strerror) X(zip_error_fini) X(zip_strerror) \
    X(zip_get_num_entries) X(zip_stat_index) \
    X(zip_fopen_index) X(zip_fread) X(zip_file_strerror) X(zip_fclose)
// clang-format on
DYNLIB_DECLARE(Libzip, LIBZIP_FUNCTIONS);

struct Zip {
    Libzip lib;
    zip_t *archive;
    zip_file_t *entry; /* The one being extracted. */
};

bool zip_detect(Bytes head)
{
    return bytes_starts_with(head, "PK\3\4") || bytes_starts_with(head, "PK\5\6");
}

bool zip_is_joined(Bytes archive)
{
    enum { END_SIZE = 22, DIRECTORY_SIZE_AT = 12, DIRECTORY_AT = 16, ZIP64_LOCATOR_SIZE = 20 };
    if (archive.len < END_SIZE + ZIP64_LOCATOR_SIZE)
        return false;
    size_t at = archive.len - END_SIZE;
    Bytes end = bytes_skip(archive, at);
    return bytes_starts_with(end, "PK\5\6") &&
           !bytes_starts_with(bytes_skip(archive, at - ZIP64_LOCATOR_SIZE), "PK\6\7") &&
           (uint64_t)load_le32(end.ptr + DIRECTORY_AT) + load_le32(end.ptr + DIRECTORY_SIZE_AT) <
               at;
}

static void close_entry(Zip *zip)
{
    if (zip->entry)
        zip->lib.zip_fclose(zip->entry);
    zip->entry = NULL;
}

static void close_archive(void *context)
{
    Zip *zip = context;
    close_entry(zip);
    if (zip->archive)
        zip->lib.zip_discard(zip->archive);
}

Zip *zip_from_bytes(Arena *arena, Bytes archive, Error *err)
{
    Zip *zip = ARENA_NEW(arena, Zip);
    if (!DYNLIB_LOAD(&zip->lib, LIBZIP_FUNCTIONS, SONDE_LIBZIP, err))
        return NULL;
    arena_on_free(arena, close_archive, zip);

    zip_error_t cause;
    zip->lib.zip_error_init(&cause);
    zip_source_t *source = zip->lib.zip_source_buffer_create(archive.ptr, archive.len, 0, &cause);
    if (source)
        zip->archive = zip->lib.zip_open_from_source(source, ZIP_RDONLY, &cause);
    if (!zip->archive) {
        zip->lib.zip_source_free(source);
        error_set(err, ERROR_CORRUPT, "the zip is damaged or cut short (%s)",
                  zip->lib.zip_error_strerror(&cause));
    }
    zip->lib.zip_error_fini(&cause);
    return zip->archive ? zip : NULL;
}

size_t zip_entry_count(const Zip *zip)
{
    return (size_t)zip->lib.zip_get_num_entries(zip->archive, 0);
}

ZipEntry zip_entry(const Zip *zip, size_t index)
{
    zip_stat_t status;
    if (zip->lib.zip_stat_index(zip->archive, index, 0, &status) != 0)
        return (ZipEntry){"", 0};
    return (ZipEntry){status.name, status.size};
}

bool zip_lone_file(const Zip *zip, size_t *index)
{
    size_t files = 0;
    for (size_t i = 0; i < zip_entry_count(zip) && files < 2; i++) {
        Bytes name = bytes_of(zip_entry(zip, i).name);
        if (!bytes_ends_with(name, "/") && !bytes_starts_with(name, "__MACOSX/")) {
            files++;
            *index = i;
        }
    }
    return files == 1;
}

bool zip_extract(Zip *zip, size_t index, uint64_t most, Out *out, Error *err)
{
    enum { STEP = 128 * 1024 };
    close_entry(zip);
    zip_stat_t status;
    if (zip->lib.zip_stat_index(zip->archive, index, 0, &status) == 0) {
        /* An entry may lie about its size. One byte more lets libzip reach the end and notice. */
        most = status.size < most ? status.size + 1 : most;
        if (!compress_check_growth(status.comp_size, most, err))
            return error_wrap(err, "%s in the zip", status.name);
    }
    zip->entry = zip->lib.zip_fopen_index(zip->archive, index, 0);
    if (!zip->entry)
        return error_set(err, ERROR_UNSUPPORTED, "cannot read %s in the zip (%s)",
                         zip_entry(zip, index).name, zip->lib.zip_strerror(zip->archive));

    while (most > 0 && !out->failure) {
        size_t wanted = MIN_OF(most, (uint64_t)STEP);
        zip_int64_t count = zip->lib.zip_fread(zip->entry, out_reserve(out, wanted), wanted);
        if (count < 0)
            return error_set(err, ERROR_CORRUPT, "%s in the zip is damaged (%s)",
                             zip_entry(zip, index).name, zip->lib.zip_file_strerror(zip->entry));
        if (count == 0)
            break;
        out->len += (size_t)count;
        most -= (uint64_t)count;
    }
    return true;
}
