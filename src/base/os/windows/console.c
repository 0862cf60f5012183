#include "base/os/console.h"

#include <stdatomic.h>

#include "base/os/windows/win32.h"

enum { PIECE_SIZE = 4096, LONGEST_CHARACTER = 4, CTRL_Z = 26, HANDLER_DELAY_MS = 100 };

bool os_is_terminal(int fd)
{
    DWORD mode;
    return GetConsoleMode(win32_handle(fd), &mode);
}

bool os_is_smart_terminal(int fd)
{
    DWORD mode;
    return GetConsoleMode(win32_handle(fd), &mode) && !bytes_is(bytes_of(getenv("TERM")), "dumb") &&
           SetConsoleMode(win32_handle(fd),
                          mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

size_t os_terminal_width(int fd)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(win32_handle(fd), &screen))
        return 0;
    return (size_t)(screen.srWindow.Right - screen.srWindow.Left + 1);
}

/* How many bytes at the end begin a character without finishing it. */
static size_t unfinished_length(const uint8_t *text, size_t len)
{
    for (size_t count = 1; count < LONGEST_CHARACTER && count <= len; count++) {
        uint8_t byte = text[len - count];
        size_t needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        if ((byte & 0xc0) != 0x80)
            return needed > count ? count : 0;
    }
    return 0;
}

/* The console's code page belongs to the shell too, so it is left as it is. */
int64_t win32_write_console(HANDLE console, Bytes data)
{
    static _Thread_local uint8_t held[LONGEST_CHARACTER];
    static _Thread_local size_t held_count;
    uint8_t text[PIECE_SIZE + LONGEST_CHARACTER];
    data = bytes_take(data, PIECE_SIZE);
    memcpy(text, held, held_count);
    memcpy(text + held_count, data.ptr, data.len);
    size_t len = held_count + data.len;
    held_count = unfinished_length(text, len);
    len -= held_count;
    memcpy(held, text + len, held_count);

    wchar_t wide[sizeof text];
    DWORD count =
        (DWORD)MultiByteToWideChar(CP_UTF8, 0, (char *)text, (int)len, wide, COUNT_OF(wide));
    for (DWORD done = 0, written; done < count; done += written)
        if (!win32_check(WriteConsoleW(console, wide + done, count - done, &written, NULL)))
            return -1;
    return (int64_t)data.len;
}

int64_t win32_read_console(HANDLE console, void *buffer, size_t size)
{
    wchar_t wide[PIECE_SIZE];
    DWORD count, more = 0;
    /* A unit takes up to three bytes, and one more is read to finish a pair. */
    DWORD most = (DWORD)MIN_OF(size / 3, COUNT_OF(wide)) - 1;
    if (!ReadConsoleW(console, wide, most, &count, NULL) || count == 0) {
        /* Ctrl-C ends the read before its handler has run, on a thread that is just starting. */
        Sleep(HANDLER_DELAY_MS);
        return 0;
    }
    if (IS_HIGH_SURROGATE(wide[count - 1]))
        ReadConsoleW(console, wide + count, 1, &more, NULL);
    if (wide[0] == CTRL_Z)
        return 0;
    return WideCharToMultiByte(CP_UTF8, 0, wide, (int)(count + more), buffer,
                               (int)MIN_OF(size, INT32_MAX), NULL, NULL);
}

/* Windows has no signal for either. */
void os_survive_failed_writes(void)
{
}

static _Atomic(void (*)(int)) interrupt_handler;
static _Atomic OsInterrupts caught;

static BOOL WINAPI on_console_event(DWORD event)
{
    if (caught == OS_INTERRUPTS_CTRL_C && event != CTRL_C_EVENT)
        return FALSE;
    interrupt_handler((int)event);
    /* When the console closes, returning would end the process at once. This gives it the few
     * seconds that Windows allows. */
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void os_catch_interrupts(OsInterrupts which, void (*handler)(int interrupt))
{
    caught = which;
    if (!atomic_exchange(&interrupt_handler, handler))
        SetConsoleCtrlHandler(on_console_event, TRUE);
    if (which != OS_INTERRUPTS_UNLESS_IGNORED)
        SetConsoleCtrlHandler(NULL, FALSE);
}

void os_end_by_interrupt(int interrupt)
{
    (void)interrupt;
    TerminateProcess(GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
}
