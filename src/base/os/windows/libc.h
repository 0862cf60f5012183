/* Makes Windows's C library like the others. The build includes this first in every file. */
#pragma once

/* MinGW's own printf and strtod, which follow the standard, and gmtime_r and localtime_r. */
#define __USE_MINGW_ANSI_STDIO 1
#define _POSIX_THREAD_SAFE_FUNCTIONS 200112L

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In a format attribute, "printf" would mean Microsoft's formats. A call stays a call. */
#define printf gnu_printf
#define gnu_printf(...) fprintf(stdout, __VA_ARGS__)

#define timegm _mkgmtime
double lgamma_r(double x, int *sign);
void *memmem(const void *text, size_t size, const void *wanted, size_t wanted_size);
void *memrchr(const void *text, int byte, size_t size);
char *strcasestr(const char *text, const char *wanted);

/* Keeps equal items in order, as glibc's does, so that ties come out as they do on Linux. */
#define qsort win32_sort
void win32_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Knows the codes that the platform layer sets. */
#define strerror win32_describe_errno
const char *win32_describe_errno(int code);
