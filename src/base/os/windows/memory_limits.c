#include "base/os/memory_limits.h"

#include "base/os/file.h"
#include "base/os/windows/win32.h"

uint64_t os_memory_allowed(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job;
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return UINT64_MAX;
    DWORD limits = job.BasicLimitInformation.LimitFlags;
    uint64_t own = limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY ? job.ProcessMemoryLimit : UINT64_MAX;
    uint64_t shared = limits & JOB_OBJECT_LIMIT_JOB_MEMORY ? job.JobMemoryLimit : UINT64_MAX;
    return MIN_OF(own, shared);
}

uint64_t os_memory_free(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? MIN_OF(status.ullAvailPhys, status.ullAvailPageFile)
                                         : UINT64_MAX;
}

uint64_t os_disk_free(const char *folder)
{
    FREED wchar_t *path = win32_long_path(folder);
    ULARGE_INTEGER room;
    return path && GetDiskFreeSpaceExW(path, &room, NULL, NULL) ? room.QuadPart : UINT64_MAX;
}

/* A file that is not marked as sparse gets its clusters as it is lengthened. */
bool os_reserve_file(int fd, uint64_t size)
{
    return os_resize(fd, size);
}
