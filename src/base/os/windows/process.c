#include "base/os/process.h"

#include <wchar.h>

#include "base/os/file.h"
#include "base/os/system.h"
#include "base/os/windows/command_line.h"
#include "base/os/windows/win32.h"

#include <shellapi.h>

enum { PIPE_SIZE = 1024 * 1024, SEND_SIZE = 4096, KILLED_STATUS = 128 + 9 };

bool os_stream_connect(int number, int *ours, int *theirs)
{
    HANDLE reading, writing;
    if (!win32_check(CreatePipe(&reading, &writing, NULL, PIPE_SIZE)))
        return false;
    if (number == OS_STDIN)
        SetNamedPipeHandleState(writing, &(DWORD){PIPE_NOWAIT}, NULL, NULL);
    *ours = win32_adopt(number == OS_STDIN ? writing : reading);
    *theirs = win32_adopt(number == OS_STDIN ? reading : writing);
    return *ours >= 0 && *theirs >= 0;
}

/* A piece that does not fit is not written at all, so the pieces are small. */
int64_t os_stream_send(int fd, Bytes data)
{
    size_t done = 0;
    for (int64_t count = 1; count > 0 && done < MIN_OF(data.len, PIPE_SIZE); done += (size_t)count)
        if ((count = os_write(fd, bytes_slice(data, done, SEND_SIZE))) < 0)
            return -1;
    return (int64_t)done;
}

/* How many bytes can be read at once, or -1 at the end. */
static int64_t count_waiting(int fd)
{
    DWORD count;
    return PeekNamedPipe(win32_handle(fd), NULL, 0, NULL, &count, NULL) ? (int64_t)count : -1;
}

int64_t os_stream_receive(int fd, void *buffer, size_t size)
{
    int64_t count = count_waiting(fd);
    return count > 0 ? os_read(fd, buffer, MIN_OF(size, (size_t)count)) : count;
}

/* Such a pipe cannot be waited on, so the caller looks again soon. */
void os_streams_await(const int streams[OS_STREAM_COUNT], int64_t timeout)
{
    enum { INTERVAL_MS = 2 };
    for (int i = OS_STDOUT; i <= OS_STDERR; i++)
        if (streams[i] >= 0 && count_waiting(streams[i]) != 0)
            return;
    Sleep(MIN_OF(win32_milliseconds(timeout), INTERVAL_MS));
}

/* From malloc, or NULL. A file without an ending is not for Windows, as gradlew beside gradlew.bat.
 */
static char *find_in(Bytes folder, const char *name)
{
    static const char *const endings[] = {".exe", ".com", ".bat", ".cmd", ""};
    size_t size = folder.len + strlen(name) + sizeof "\\.exe";
    char *path = malloc(size);
    for (size_t i = 0; path && i < COUNT_OF(endings); i++) {
        snprintf(path, size, "%.*s%s%s%s", BYTES_ARG(folder), folder.len ? "\\" : "", name,
                 endings[i]);
        if ((*endings[i] || strchr(name, '.')) && os_can_run(path))
            return path;
    }
    free(path);
    return NULL;
}

/* Unlike Windows's own search, this passes over the current folder, which may be a download. */
static char *find_program(const char *name)
{
    char *path = strpbrk(name, "/\\:") ? find_in((Bytes){0}, name) : NULL;
    for (Bytes rest = bytes_of(strpbrk(name, "/\\:") ? "" : getenv("PATH")); !path && rest.len;) {
        Bytes folder = bytes_cut(&rest, ';');
        if (bytes_eat(&folder, "\""))
            folder = bytes_cut(&folder, '"');
        path = folder.len ? find_in(folder, name) : NULL;
    }
    if (!path)
        errno = ENOENT;
    return path;
}

const char *os_find_program(Arena *arena, const char *name)
{
    char *path = find_program(name);
    if (path)
        arena_on_free(arena, free, path);
    return path;
}

static bool is_batch(const wchar_t *path)
{
    const wchar_t *ending = wcsrchr(path, L'.');
    return ending && (_wcsicmp(ending, L".bat") == 0 || _wcsicmp(ending, L".cmd") == 0);
}

/* For FreeEnvironmentStringsW. Each entry ends with a NUL, and so does the whole. */
static wchar_t *environment_without(const char *name)
{
    FREED wchar_t *wide = name ? win32_wide(name) : NULL;
    wchar_t *entries = name && !wide ? NULL : GetEnvironmentStringsW(), *kept = entries;
    if (!wide || !entries)
        return entries;
    size_t name_length = wcslen(wide);
    for (wchar_t *entry = entries, *next; *entry; entry = next) {
        size_t count = wcslen(entry) + 1;
        next = entry + count;
        if (_wcsnicmp(entry, wide, name_length) != 0 || entry[name_length] != L'=')
            kept = wmemmove(kept, entry, count) + count;
    }
    *kept = L'\0';
    return entries;
}

static bool create_process(const wchar_t *program, wchar_t *line, wchar_t *environment,
                           HANDLE streams[OS_STREAM_COUNT], OsProcess *process)
{
    _Alignas(16) uint8_t room[256];
    STARTUPINFOEXW startup = {.StartupInfo = {.cb = sizeof startup,
                                              .dwFlags = STARTF_USESTDHANDLES,
                                              .hStdInput = streams[OS_STDIN],
                                              .hStdOutput = streams[OS_STDOUT],
                                              .hStdError = streams[OS_STDERR]},
                              .lpAttributeList = (void *)room};
    if (!win32_check(InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0,
                                                       &(SIZE_T){sizeof room})))
        return false;
    /* It inherits these alone, so that a daemon that it leaves holds none of Sonde's streams. */
    PROCESS_INFORMATION started;
    bool ok = win32_check(
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, OS_STREAM_COUNT * sizeof *streams, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE,
                       EXTENDED_STARTUPINFO_PRESENT | CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED |
                           CREATE_UNICODE_ENVIRONMENT,
                       environment, NULL, &startup.StartupInfo, &started));
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    if (!ok)
        return false;
    /* The job takes in its descendants. */
    *process = (OsProcess){.handle = started.hProcess, .job = CreateJobObjectW(NULL, NULL)};
    AssignProcessToJobObject(process->job, process->handle);
    ResumeThread(started.hThread);
    CloseHandle(started.hThread);
    return true;
}

static HANDLE inheritable_stream(int fd)
{
    HANDLE self = GetCurrentProcess(), copy = NULL;
    HANDLE nothing =
        fd < 0 ? win32_open("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0, NULL) : NULL;
    win32_check(DuplicateHandle(self, fd < 0 ? nothing : win32_handle(fd), self, &copy, 0, TRUE,
                                DUPLICATE_SAME_ACCESS));
    win32_close(nothing);
    return copy;
}

static bool start_found(char *path, const char *const *arguments, wchar_t *environment,
                        HANDLE streams[OS_STREAM_COUNT], OsProcess *process)
{
    /* This also drops dots and spaces at the end, which could hide that it is a batch file. */
    FREED wchar_t *program = win32_full_path(path);
    if (!program)
        return false;
    for (char *slash = path; (slash = strchr(slash, '/'));)
        *slash = '\\';
    char *text = command_line_join(is_batch(program) ? FOR_BATCH : FOR_PROGRAM, path, arguments);
    FREED wchar_t *line = text ? win32_wide(text) : NULL;
    free(text);
    wchar_t shell[MAX_PATH + sizeof "\\cmd.exe"] = L"";
    GetSystemDirectoryW(shell, MAX_PATH);
    return line && create_process(is_batch(program) ? wcscat(shell, L"\\cmd.exe") : program, line,
                                  environment, streams, process);
}

bool os_process_start(const char *const *argv, const char *withheld,
                      const int streams[OS_STREAM_COUNT], OsProcess *process)
{
    HANDLE handles[OS_STREAM_COUNT] = {0};
    wchar_t *environment = environment_without(withheld);
    if (!environment)
        return false;
    char *path = find_program(argv[0]);
    bool ok = path != NULL;
    for (int i = 0; ok && i < OS_STREAM_COUNT; i++)
        ok = (handles[i] = inheritable_stream(streams[i])) != NULL;
    ok = ok && start_found(path, argv + 1, environment, handles, process);
    for (int i = 0; i < OS_STREAM_COUNT; i++)
        win32_close(handles[i]);
    FreeEnvironmentStringsW(environment);
    free(path);
    return ok;
}

void os_process_stop(OsProcess process, OsStop how)
{
    if (how == OS_STOP_INTERRUPT) {
        GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, GetProcessId(process.handle));
        return;
    }
    TerminateJobObject(process.job, KILLED_STATUS);
    TerminateProcess(process.handle, KILLED_STATUS);
}

bool os_process_has_ended(OsProcess process)
{
    return WaitForSingleObject(process.handle, 0) != WAIT_TIMEOUT;
}

void os_process_await(OsProcess process)
{
    WaitForSingleObject(process.handle, INFINITE);
}

/* The job may count the process itself for a moment after its end. */
static bool has_left_processes(OsProcess process)
{
    JOBOBJECT_BASIC_PROCESS_ID_LIST list = {0};
    QueryInformationJobObject(process.job, JobObjectBasicProcessIdList, &list, sizeof list, NULL);
    return list.NumberOfAssignedProcesses > 1 ||
           (list.NumberOfProcessIdsInList == 1 &&
            list.ProcessIdList[0] != GetProcessId(process.handle));
}

bool os_process_collect(OsProcess process, OsProcessEnd *end)
{
    os_process_await(process);
    DWORD code = 0;
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION used = {0};
    bool ok = win32_check(GetExitCodeProcess(process.handle, &code));
    QueryInformationJobObject(process.job, JobObjectBasicAccountingInformation, &used, sizeof used,
                              NULL);
    *end = (OsProcessEnd){.exit_code = (int)code,
                          .cpu_ns = (used.TotalUserTime.QuadPart + used.TotalKernelTime.QuadPart) *
                                    NS_PER_TICK,
                          .left_processes = has_left_processes(process)};
    win32_close(process.job);
    win32_close(process.handle);
    return ok;
}

/* Loaded late, since it brings the whole desktop's libraries with it. */
bool os_open_on_desktop(Arena *arena, const char *target, Error *err)
{
    const char *context = arena_printf(arena, "cannot open %s", target);
    if (!strstr(target, "://"))
        target = os_path_for_others(arena, target);
    void *shell = os_load_library("shell32.dll", err);
    if (!shell)
        return false;
    __typeof__(ShellExecuteExW) *execute = os_find_function(shell, "ShellExecuteExW");
    FREED wchar_t *wide = win32_wide(target);
    SHELLEXECUTEINFOW request = {.cbSize = sizeof request,
                                 .fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
                                 .lpFile = wide,
                                 .nShow = SW_SHOWNORMAL};
    return (wide && execute(&request)) || win32_explain(err, ERROR_IO, context, GetLastError());
}
