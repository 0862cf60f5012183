/* The linker puts these in place of base/file.h's readers. ASan cannot see where a mapped file
 * ends, so it is read into a block of exactly its size. And a run must not depend on this machine,
 * so the libraries that an input names are not found, nor is kallsyms. */
#include "base/file.h"
#include "fuzz.h"

bool unmapped_fd(Arena *arena, int fd, uint64_t size, Bytes *contents,
                 Error *err) __asm__("__wrap_file_map_fd");
bool unmapped_path(Arena *arena, const char *path, Bytes *contents,
                   Error *err) __asm__("__wrap_file_map");
bool mapped_path(Arena *arena, const char *path, Bytes *contents,
                 Error *err) __asm__("__real_file_map");
void keep_pages(Bytes mapped) __asm__("__wrap_file_forget_pages");
bool read_own(Arena *arena, const char *path, size_t limit, Bytes *contents,
              Error *err) __asm__("__wrap_file_read");
bool read_any(Arena *arena, const char *path, size_t limit, Bytes *contents,
              Error *err) __asm__("__real_file_read");

static bool is_own(const char *path, Error *err)
{
    return bytes_starts_with(bytes_of(path), FUZZ_PATH_PREFIX) || strstr(path, FUZZ_FOLDER_NAME) ||
           error_set(err, ERROR_NOT_FOUND, "%s is not the fuzzer's", path);
}

bool read_own(Arena *arena, const char *path, size_t limit, Bytes *contents, Error *err)
{
    return is_own(path, err) && read_any(arena, path, limit, contents, err);
}

bool unmapped_fd(Arena *arena, int fd, uint64_t size, Bytes *contents, Error *err)
{
    uint8_t *copy = arena_alloc(arena, 1, size);
    *contents = (Bytes){copy, size};
    return file_read_at(fd, 0, copy, size) >= 0 || error_errno(err, "cannot read it");
}

bool unmapped_path(Arena *arena, const char *path, Bytes *contents, Error *err)
{
    if (!is_own(path, err) || !mapped_path(arena, path, contents, err))
        return false;
    contents->ptr = memcpy(arena_alloc(arena, 1, contents->len), contents->ptr, contents->len);
    return true;
}

void keep_pages(Bytes mapped)
{
    (void)mapped;
}
