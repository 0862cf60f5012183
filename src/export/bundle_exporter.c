/* A zip of the recording as it is, less a Java heap's contents, with the names that were found for
 * it. */
#include <zip.h>

#include "base/dynlib.h"
#include "base/file.h"
#include "base/os/file.h"
#include "base/path.h"
#include "codec/zip.h"
#include "export/exporter.h"
#include "library/library.h"
#include "model/heap_contents.h"
#include "symbols/bundle.h"
#include "symbols/kept_names.h"
#include "symbols/unwind.h"

// clang-format off
#define ZIP_WRITER_FUNCTIONS(X) \
    X(zip_open) X(zip_close) X(zip_discard) X(zip_strerror) X(zip_source_buffer) \
    X(zip_source_free) X(zip_file_add) X(zip_set_file_compression)
// clang-format on
DYNLIB_DECLARE(ZipWriter, ZIP_WRITER_FUNCTIONS);

enum { DEFLATE_LEVEL = 3 };

typedef struct {
    const char *name;
    Bytes contents;
} Member;

typedef VEC(Member) Members;

static bool has_member(const Members *members, const char *name)
{
    for (size_t i = 0; i < members->len; i++)
        if (strcmp(members->items[i].name, name) == 0)
            return true;
    return false;
}

/* Bundling a bundle gives its members again, with the names brought up to date. */
static bool add_old_members(Arena *arena, Bytes bundle, Members *members, Error *err)
{
    Zip *zip = zip_from_bytes(arena, bundle, err);
    for (size_t i = 0; zip && i < zip_entry_count(zip); i++) {
        Member member = {zip_entry(zip, i).name};
        if (strcmp(member.name, KEPT_NAMES_FILE) == 0)
            continue;
        Input input;
        Out *spill = input_spill_begin(arena, err);
        if (!spill || !zip_extract(zip, i, INPUT_MAX_SIZE, spill, err) ||
            !input_spill_finish(arena, spill, &input, err) ||
            !input_map(arena, &input, &member.contents, err))
            return false;
        VEC_PUSH(arena, members, member);
    }
    return zip != NULL;
}

static bool add_recording(const Export *export, const char *path, Members *members, Error *err)
{
    Arena *arena = export->arena;
    Input input;
    if (!input_open(arena, path, &input, err))
        return false;
    Bytes contents, bundle = bundle_find(arena, input);
    if (bundle.len > 0)
        return add_old_members(arena, bundle, members, err);
    if (!export->open_file(arena, export->recordings.items[0], &input, err) ||
        !input_map(arena, &input, &contents, err))
        return false;
    Bytes name = path_last_name(input.name);
    VEC_PUSH(arena, members,
             (Member){arena_printf(arena, "recording/%.*s", BYTES_ARG(name)), contents});
    return true;
}

/* A heap dump holds whatever the app's user typed or was shown, and a bundle is made to be shared.
 */
static bool add_blank_heap(const Export *export, const Model *model, const HeapContents *contents,
                           Members *members, Error *err)
{
    Arena *arena = export->arena;
    Member member = {.name = "recording/heap.hprof", .contents = contents->file};
    Input input;
    if (!contents->is_blank) {
        Out *spill = input_spill_begin(arena, err);
        if (!spill || !contents->write_blank(arena, model, contents, spill, err) ||
            !input_spill_finish(arena, spill, &input, err) ||
            !input_map(arena, &input, &member.contents, err))
            return false;
        monitor_info(
            export->monitor,
            "The heap's strings, arrays and other values are left out; --contents keeps them.");
    }
    VEC_PUSH(arena, members, member);
    return true;
}

/* Names are not enough for stacks that are unwound when the recording is read. */
static void add_unwinding_files(const Export *export, const Model *model, const char *recording,
                                Members *members)
{
    StringList paths = unwind_files_used(export->arena, model);
    for (size_t i = 0; i < paths.len; i++) {
        Bytes path = bytes_of(paths.items[i]), rest = path;
        if (bytes_eat(&rest, recording) && bytes_starts_with(rest, "!/"))
            continue;
        Bytes name = path_last_name(paths.items[i]);
        Member member = {0};
        for (size_t copy = 1; !member.name || has_member(members, member.name); copy++)
            member.name = arena_printf(export->arena, "libraries/%zu/%.*s", copy, BYTES_ARG(name));
        Error err;
        if (file_map(export->arena, paths.items[i], &member.contents, &err))
            VEC_PUSH(export->arena, members, member);
        else
            monitor_warn(export->monitor,
                         "%.*s is needed to unwind stacks and is not in the bundle; give --symdir "
                         "an unpacked copy",
                         BYTES_ARG(path));
    }
}

static bool add_member(const ZipWriter *writer, zip_t *zip, const Member *member)
{
    zip_source_t *source =
        writer->zip_source_buffer(zip, member->contents.ptr, member->contents.len, 0);
    zip_int64_t index = source ? writer->zip_file_add(zip, member->name, source, 0) : -1;
    if (index < 0)
        writer->zip_source_free(source);
    return index >= 0 && writer->zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_DEFLATE,
                                                          DEFLATE_LEVEL) == 0;
}

static bool write_zip(Replacement *file, const Members *members, Error *err)
{
    ZipWriter writer;
    if (!DYNLIB_LOAD(&writer, ZIP_WRITER_FUNCTIONS, SONDE_LIBZIP, err))
        return false;
    const char *path = file->path;
    if (!file->temporary_path)
        return error_set(err, ERROR_USAGE, "a bundle cannot go to a pipe\nName a file with -o.");
    /* libzip puts a file of its own in this one's place, which Windows refuses while it is open. */
    os_close(file->fd);
    file->fd = -1;
    zip_t *zip = writer.zip_open(os_path_for_others(file->scratch, file->temporary_path),
                                 ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (!zip)
        return error_errno(err, "writing %s", path);
    bool ok = true;
    for (size_t i = 0; ok && i < members->len; i++)
        ok = add_member(&writer, zip, &members->items[i]);
    if (ok && writer.zip_close(zip) == 0)
        return true;
    (void)error_set(err, ERROR_IO, "writing %s: %s", path, writer.zip_strerror(zip));
    writer.zip_discard(zip);
    return false;
}

static bool run(const Export *export, Error *err)
{
    Arena *arena = export->arena;
    if (export->recordings.len != 1 || strcmp(export->recordings.items[0], "-") == 0 ||
        strcmp(export->destination, "-") == 0)
        return error_set(err, ERROR_USAGE,
                         "a bundle is made from one recording in a file, and written to a file\n"
                         "For example: sonde export perf.data --symdir symbols.zip -o run.sonde");
    const char *name = export->recordings.items[0];
    const char *path = library_resolve_part(arena, name, err).path;
    const Model *model = path ? export->open(export->open_context, arena, name, err) : NULL;
    Members members = {0};
    const HeapContents *contents = model ? heap_contents_of(model, export->monitor, err) : NULL;
    if (!contents || !(contents->objects && !export->with_contents
                           ? add_blank_heap(export, model, contents, &members, err)
                           : add_recording(export, path, &members, err)))
        return false;
    add_unwinding_files(export, model, path, &members);
    Out *names = out_to_memory(arena);
    kept_names_write(model, NULL, names);
    VEC_PUSH(arena, &members, (Member){KEPT_NAMES_FILE, out_contents(names)});
    Replacement *file = file_replace_begin(arena, export->destination, err);
    return file && write_zip(file, &members, err) && file_replace_commit(file, err);
}

const Exporter bundle_exporter = {
    .name = "bundle",
    .summary = "The recording with the names found for it, to open on another machine",
    .endings = ".sonde .zip",
    .run = run,
};
