/* This machine, this user's folders, and shared libraries. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* At most 256 bytes, fit for secrets. */
bool os_random(void *buffer, size_t size);
/* NULL if unknown. */
const char *os_host_name(Arena *arena);
/* Whether `uname -r` prints this here. */
bool os_is_kernel_release(Bytes release);
/* The code that Linux's kernel maps into this process. Empty on other systems. */
Bytes os_own_vdso(Arena *arena);

/* An environment variable. NULL if it is unset or empty. */
const char *os_setting(const char *name);

typedef enum { OS_FOLDER_HOME, OS_FOLDER_DATA, OS_FOLDER_CACHE, OS_FOLDER_ANDROID_SDK } OsFolder;
/* Where the system's custom puts it; it may not exist. NULL if the user has no home. */
const char *os_usual_folder(Arena *arena, OsFolder folder);
/* TMPDIR, or else the system's. */
const char *os_temporary_folder(Arena *arena);

/* See base/dynlib.h. NULL on failure. */
void *os_load_library(const char *name, Error *err);
void *os_find_function(void *library, const char *name);

/* The C++ runtime's __cxa_demangle, whose result comes from malloc. NULL if there is no runtime. */
typedef char *(*OsCxxDemangle)(const char *name, char *buffer, size_t *size, int *status);
OsCxxDemangle os_find_cxx_demangler(void);
