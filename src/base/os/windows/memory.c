#include "base/os/memory.h"

#include "base/os/windows/win32.h"

size_t os_page_size(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

uint64_t os_address_space_limit(void)
{
    return UINT64_MAX;
}

uint64_t os_data_limit(void)
{
    return UINT64_MAX;
}

const char *os_memory_advice(void)
{
    return "Close other programs, enlarge the paging file";
}

/* Huge pages need a privilege that users lack. */
bool os_has_huge_pages(void)
{
    return false;
}

void *os_allocate_huge(size_t size)
{
    (void)size;
    return NULL;
}

void *os_resize_huge(void *block, size_t old_size, size_t new_size)
{
    (void)block, (void)old_size, (void)new_size;
    return NULL;
}

void os_free_huge(void *block, size_t size)
{
    (void)block, (void)size;
}

bool os_can_populate_pages(void)
{
    return false;
}

bool os_populate_pages(void *start, size_t size)
{
    (void)start, (void)size;
    return false;
}

void *os_map(int fd, uint64_t offset, size_t size, OsMapMode mode)
{
    static const struct {
        DWORD protection, access;
    } modes[] = {
        [OS_MAP_READ] = {PAGE_READONLY, FILE_MAP_READ},
        [OS_MAP_COPY] = {PAGE_WRITECOPY, FILE_MAP_COPY},
        [OS_MAP_WRITE] = {PAGE_READWRITE, FILE_MAP_WRITE},
    };
    HANDLE section = CreateFileMappingW(win32_handle(fd), NULL, modes[mode].protection, 0, 0, NULL);
    void *start = section ? MapViewOfFile(section, modes[mode].access, (DWORD)(offset >> 32),
                                          (DWORD)offset, size)
                          : NULL;
    win32_check(start != NULL);
    win32_close(section);
    return start;
}

void os_unmap(void *start, size_t size)
{
    (void)size;
    if (!UnmapViewOfFile(start))
        VirtualFree(start, 0, MEM_RELEASE); /* Zeros have taken its place. */
}

/* Unlocking pages that were not locked takes them out of the working set. */
void os_forget_pages(void *start, size_t size)
{
    VirtualUnlock(start, size);
}

/* Windows lets no program shorten a mapped file, but a network or a drive can still go away. */
static bool (*mend_page)(void *address);

static LONG CALLBACK on_exception(EXCEPTION_POINTERS *exception)
{
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    bool is_mended = record->ExceptionCode == EXCEPTION_IN_PAGE_ERROR &&
                     mend_page((void *)record->ExceptionInformation[1]);
    return is_mended ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

bool os_catch_lost_pages(bool (*mend)(void *address))
{
    mend_page = mend;
    return AddVectoredExceptionHandler(FALSE, on_exception) != NULL;
}

/* A view can only be replaced whole. */
bool os_zero_lost_pages(void *address, void *end)
{
    MEMORY_BASIC_INFORMATION view;
    if (!VirtualQuery(address, &view, sizeof view))
        return false;
    uint8_t *start = view.AllocationBase;
    return view.Type != MEM_MAPPED ||
           (UnmapViewOfFile(start) && VirtualAlloc(start, (size_t)((uint8_t *)end - start),
                                                   MEM_RESERVE | MEM_COMMIT, PAGE_READONLY));
}
