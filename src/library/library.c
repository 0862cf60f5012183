#include "library/library.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/file_lock.h"
#include "base/home.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "base/path.h"
#include "library/meta.h"
#include "library/run_set.h"

/* Folders are named YYYYMMDD-HHMMSS-ID. */
enum { STAMP_LENGTH = 16, ID_LENGTH = 8 };
enum { COPY_CHUNK = 1024 * 1024, MAX_FILE_NAME = 120, MAX_IDS_SHOWN = 5 };

typedef struct {
    LibraryEntry entry;
    /* Where the entry is taken apart if nothing was written: no list shows that name. */
    const char *unlisted_folder, *unlisted_path, *unlisted_meta_path;
} Draft;

static const char *library_folder(Arena *arena, Error *err)
{
    const char *home = home_data_folder(arena);
    if (home)
        return file_join(arena, home, "traces");
    error_set(err, ERROR_NOT_FOUND, "there is no home folder for the library\nSet SONDE_HOME.");
    return NULL;
}

static bool is_entry_name(const char *name)
{
    return strlen(name) == STAMP_LENGTH + ID_LENGTH && isdigit((unsigned char)name[0]) &&
           name[STAMP_LENGTH - 1] == '-';
}

static int newest_first(const void *left, const void *right)
{
    const LibraryEntry *a = left, *b = right;
    int order = COMPARE(b->created_ns, a->created_ns);
    return order ? order : strcmp(b->folder, a->folder);
}

bool library_list(Arena *arena, LibraryEntries *entries, Error *err)
{
    const char *folder = library_folder(arena, err);
    StringList names = {0};
    if (!folder || (file_exists(folder) && !file_list(arena, folder, &names, err)))
        return false;
    for (size_t i = 0; i < names.len; i++) {
        if (!is_entry_name(names.items[i]))
            continue;
        LibraryEntry entry = {.id = names.items[i] + STAMP_LENGTH,
                              .folder = file_join(arena, folder, names.items[i])};
        meta_read(arena, &entry);
        if (entry.state != LIBRARY_DAMAGED || file_exists(entry.folder)) /* Or just removed. */
            VEC_PUSH(arena, entries, entry);
    }
    VEC_SORT(entries, newest_first);
    return true;
}

/* How well a key names an entry. Only the best matches count. */
typedef enum { KEY_MISSES, KEY_STARTS_FOLDER, KEY_STARTS_ID, KEY_IS_NAME, KEY_IS_ID } KeyMatch;

static KeyMatch match_key(const LibraryEntry *entry, const char *key)
{
    if (bytes_is_ignoring_case(bytes_of(entry->id), key))
        return KEY_IS_ID;
    if (entry->meta.name && strcmp(entry->meta.name, key) == 0)
        return KEY_IS_NAME;
    if (*key && bytes_is_ignoring_case(bytes_take(bytes_of(entry->id), strlen(key)), key))
        return KEY_STARTS_ID;
    /* Anything shorter than the date is more likely a mistyped id. */
    if (strlen(key) >= ID_LENGTH && bytes_starts_with(path_last_name(entry->folder), key))
        return KEY_STARTS_FOLDER;
    return KEY_MISSES;
}

bool library_is_being_made(const LibraryEntry *entry)
{
    return entry->state == LIBRARY_UNFINISHED && file_is_locked(entry->folder);
}

/* Passing over the newest entry would answer about the wrong recording, or remove that one. */
static bool find_last(const LibraryEntries *entries, LibraryEntry *entry, Error *err)
{
    for (size_t i = 0; i < entries->len; i++) {
        *entry = entries->items[i];
        if (entry->state == LIBRARY_COMPLETE || entry->state == LIBRARY_NEWER)
            return true;
        if (!library_is_being_made(entry))
            return error_set(err, ERROR_CORRUPT,
                             "the last recording, %s, is %s\n"
                             "Give its id to use it, or another's from `sonde list`.",
                             entry->id, entry->state == LIBRARY_DAMAGED ? "damaged" : "unfinished");
    }
    return error_set(err, ERROR_NOT_FOUND,
                     "the library has no finished recording\n"
                     "Record without -o, or add a file with `sonde import`.");
}

bool library_find(Arena *arena, const char *key, LibraryEntry *entry, Error *err)
{
    LibraryEntries entries = {0};
    if (!library_list(arena, &entries, err))
        return false;
    if (strcmp(key, "last") == 0)
        return find_last(&entries, entry, err);

    KeyMatch best = KEY_MISSES;
    for (size_t i = 0; i < entries.len; i++)
        best = MAX_OF(best, match_key(&entries.items[i], key));
    if (best == KEY_MISSES)
        return error_set(err, ERROR_NOT_FOUND,
                         "the library has no recording %s\n`sonde list` shows what it has.", key);

    Out *ids = out_to_memory(arena);
    size_t count = 0;
    for (size_t i = 0; i < entries.len; i++) {
        if (match_key(&entries.items[i], key) != best)
            continue;
        *entry = entries.items[i];
        if (count++ < MAX_IDS_SHOWN)
            out_printf(ids, "%s%s", ids->len ? ", " : "", entry->id);
    }
    return count == 1 ||
           error_set(err, ERROR_USAGE, "%s matches %zu recordings\nUse an id: %s%s", key, count,
                     out_cstring(ids), count > MAX_IDS_SHOWN ? ", ..." : "");
}

static bool refuse_newer(const LibraryEntry *entry, Error *err)
{
    return error_set(
        err, ERROR_UNSUPPORTED,
        "recording %s was stored by a newer Sonde\nUse that one, or name a file in %s.", entry->id,
        entry->folder);
}

bool library_check_readable(const LibraryEntry *entry, Error *err)
{
    if (entry->state == LIBRARY_NEWER)
        return refuse_newer(entry, err);
    return (entry->path && file_exists(entry->path)) ||
           error_set(err, ERROR_NOT_FOUND,
                     "recording %s has no file\nRemove it with `sonde rm %s`.", entry->id,
                     entry->id);
}

const char *library_resolve(Arena *arena, const char *name, Error *err)
{
    /* A path that fails for another reason than absence is left for opening to explain. */
    if (strcmp(name, "-") == 0 || file_exists(name) || errno != ENOENT)
        return name;
    SetChoice choice;
    if (!run_set_choose(arena, name, &choice, err))
        return NULL;
    if (choice.set)
        return run_set_typical(choice, err);
    LibraryEntry entry;
    if (!library_find(arena, name, &entry, err)) {
        if (err->kind == ERROR_NOT_FOUND && strcmp(name, "last") != 0)
            error_set(err, ERROR_NOT_FOUND,
                      "%s: no such file, and no such recording in the library\n"
                      "Check the path, or see `sonde list`.",
                      name);
        return NULL;
    }
    return library_check_readable(&entry, err) ? entry.path : NULL;
}

ResolvedPart library_resolve_part(Arena *arena, const char *name, Error *err)
{
    ResolvedPart found = {.path = library_resolve(arena, name, err),
                          .owner = arena_cstring(arena, bytes_of(name))};
    for (const char *mark = name; !found.path && (mark = strchr(mark, '#')) && mark[1]; mark++) {
        Error ignored;
        found.owner = arena_cstring(arena, bytes_take(bytes_of(name), (size_t)(mark - name)));
        found.part = arena_cstring(arena, bytes_of(mark + 1));
        found.path = mark == name ? NULL : library_resolve(arena, found.owner, &ignored);
    }
    return found;
}

const char *library_host_name(Arena *arena)
{
    return os_host_name(arena);
}

static bool check_name(const char *name, Error *err)
{
    if (name && strlen(name) > LIBRARY_MAX_NAME)
        return error_set(err, ERROR_USAGE, "a recording's name can be %d bytes at most",
                         LIBRARY_MAX_NAME);
    if (name && (strcmp(name, "last") == 0 || strcmp(name, "-") == 0))
        return error_set(err, ERROR_USAGE, "\"%s\" already means %s\nChoose another name.", name,
                         *name == '-' ? "standard input" : "the newest recording");
    return true;
}

/* Runs while the arena is freed, so it does not allocate. */
static void discard_if_empty(void *context)
{
    const Draft *draft = context;
    if (draft->entry.state == LIBRARY_COMPLETE || file_size(draft->entry.path) > 0)
        return;
    os_rename(draft->entry.folder, draft->unlisted_folder);
    os_remove(draft->unlisted_path);
    os_remove(draft->unlisted_meta_path);
    if (!os_remove_folder(draft->unlisted_folder)) /* What else a recorder left stays in sight. */
        os_rename(draft->unlisted_folder, draft->entry.folder);
}

/* A killed import leaves part of a copy, in an entry that has nothing else. */
static void sweep_entries(Arena *arena, const char *library)
{
    Arena *scratch = arena_new(arena);
    StringList names = {0};
    Error ignored;
    file_list(scratch, library, &names, &ignored);
    for (size_t i = 0; i < names.len; i++) {
        LibraryEntry entry = {.folder = file_join(scratch, library, names.items[i])};
        if (!is_entry_name(names.items[i]) || file_sweep(scratch, entry.folder) == 0)
            continue;
        StringList left = {0};
        meta_read(scratch, &entry);
        if (entry.state == LIBRARY_UNFINISHED &&
            file_list(scratch, entry.folder, &left, &ignored) && left.len == 1)
            library_remove(scratch, &entry, &ignored);
    }
    arena_free(scratch);
}

static bool choose_entry_folder(Arena *arena, LibraryEntry *entry, Error *err)
{
    const char *library = library_folder(arena, err);
    if (!library)
        return false;
    if (!file_make_folder(arena, library, err) ||
        (!os_can_write(library) && !error_errno(err, "cannot write to %s", library)))
        return error_hint(err, "Set SONDE_HOME to a folder that you can write to.");
    sweep_entries(arena, library);
    uint32_t random;
    if (!os_random(&random, sizeof random))
        return error_errno(err, "choosing an id");
    time_t seconds = entry->created_ns / NS_PER_SECOND;
    struct tm local;
    char stamp[STAMP_LENGTH + 1];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S-", localtime_r(&seconds, &local));
    entry->id = arena_printf(arena, "%08x", random);
    entry->folder = file_join(arena, library, arena_printf(arena, "%s%s", stamp, entry->id));
    return true;
}

/* The folder appears with its description already in it. Only its owner may enter, since the
 * description, the recording and the names kept with it can all be private. */
static bool make_entry_folder(Arena *arena, const LibraryEntry *entry, Error *err)
{
    LibraryEntry unlisted = *entry;
    unlisted.folder = file_scratch(arena, file_parent(arena, entry->folder));
    bool is_made = unlisted.folder && os_make_private_folder(unlisted.folder);
    if (is_made && !meta_write(arena, &unlisted, err))
        return false;
    return (is_made && os_rename(unlisted.folder, entry->folder)) ||
           error_errno(err, "making %s", entry->folder);
}

LibraryEntry *library_begin(Arena *arena, const LibraryMeta *meta, const char *file_name,
                            Error *err)
{
    Draft *draft = ARENA_NEW(arena, Draft);
    LibraryEntry *entry = &draft->entry;
    *entry = (LibraryEntry){.state = LIBRARY_UNFINISHED, .created_ns = clock_wall(), .meta = *meta};
    if (!check_name(meta->name, err) || !choose_entry_folder(arena, entry, err))
        return NULL;
    entry->path = file_join(arena, entry->folder, file_name);
    draft->unlisted_folder = arena_printf(arena, "%s.new", entry->folder);
    draft->unlisted_path = file_join(arena, draft->unlisted_folder, file_name);
    draft->unlisted_meta_path = file_join(arena, draft->unlisted_folder, META_FILE);
    arena_on_free(arena, discard_if_empty, draft);
    Arena *scratch = arena_new(arena);
    bool is_made = make_entry_folder(scratch, entry, err);
    arena_free(scratch);
    if (is_made)
        file_lock(arena, entry->folder);
    return is_made ? entry : NULL;
}

bool library_commit(Arena *arena, LibraryEntry *entry, Error *err)
{
    /* The data must be on the disk before the description says that it is. */
    OsStatus status;
    int fd = file_open(arena, entry->path, err);
    if (fd < 0)
        return false;
    if (!os_sync(fd) || !os_status_of_open(fd, &status))
        return error_errno(err, "writing %s", entry->path);
    entry->bytes = status.size;
    entry->state = LIBRARY_COMPLETE;
    return meta_write(arena, entry, err);
}

/* The input's own name, reduced to what is safe in any file system and in JSON. */
static const char *stored_name(Arena *arena, const char *original)
{
    Bytes base = bytes_take(path_last_name(original), MAX_FILE_NAME);
    char *name = arena_cstring(arena, base);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-", *at)))
            *at = '_';
    return *name && !meta_is_reserved(name) ? name : "recording";
}

static bool copy_input(Arena *arena, const Input *input, const char *path, Monitor *monitor,
                       Error *err)
{
    Replacement *copy = file_replace_begin(arena, path, err);
    if (!copy)
        return false;
    uint8_t *chunk = arena_alloc(arena, COPY_CHUNK, 1);
    for (uint64_t done = 0;;) {
        int64_t size = file_read_at(input->fd, done, chunk, COPY_CHUNK);
        if (size < 0)
            return error_errno(err, "reading %s", input->name);
        if (size == 0)
            return input_check_whole(input, err) ? file_replace_commit(copy, err)
                                                 : error_wrap(err, "reading %s", input->name);
        if (!file_write_all(copy->fd, (Bytes){chunk, (size_t)size}))
            return error_errno(err, "writing %s", path);
        done += (uint64_t)size;
        monitor_progress(monitor, "Copying", done, input->size);
        if (!monitor_continue(monitor, err))
            return false;
    }
}

LibraryEntry *library_import(Arena *arena, const Input *input, const LibraryMeta *meta,
                             Monitor *monitor, Error *err)
{
    LibraryEntry *entry = library_begin(arena, meta, stored_name(arena, input->name), err);
    if (!entry)
        return NULL;
    Arena *scratch = arena_new(arena);
    bool copied = copy_input(scratch, input, entry->path, monitor, err);
    arena_free(scratch);
    monitor_progress_end(monitor);
    return copied && library_commit(arena, entry, err) ? entry : NULL;
}

bool library_rename(Arena *arena, LibraryEntry *entry, const char *name, Error *err)
{
    if (entry->state == LIBRARY_NEWER)
        return refuse_newer(entry, err);
    if (entry->state == LIBRARY_DAMAGED)
        return error_set(err, ERROR_CORRUPT,
                         "recording %s is damaged\n"
                         "`sonde import %s` makes a sound entry from its file.",
                         entry->id, entry->id);
    if (!check_name(name, err))
        return false;
    entry->meta.name = *name ? name : NULL;
    return meta_write(arena, entry, err);
}

bool library_remove(Arena *arena, const LibraryEntry *entry, Error *err)
{
    if (library_is_being_made(entry))
        return error_set(err, ERROR_USAGE, "recording %s is still being made\nStop it first.",
                         entry->id);
    /* Moved first, so that an interrupted removal leaves no half entry in the list, and is finished
     * by a later sweep. A full disk has no room for that, and is just when entries are removed. */
    Arena *scratch = arena_new(arena);
    const char *doomed = file_scratch(scratch, file_parent(scratch, entry->folder));
    bool ok = (!doomed || os_rename(entry->folder, doomed) ||
               error_errno(err, "removing %s", entry->folder)) &&
              file_remove_tree(scratch, doomed ? doomed : entry->folder, err);
    arena_free(scratch);
    return ok;
}
