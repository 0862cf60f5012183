/* A device's users, and their processes. A work profile, a guest and a clone of an app are each a
 * user, with a copy of the app that has the same name as every other. */
#pragma once

#include "base/vec.h"
#include "record/android/adb.h"

typedef struct {
    VEC(int) ids;
    int current; /* The one on the screen, which a work profile never is. */
} Users;

typedef struct {
    int32_t pid;
    int user;
} UserProcess;

typedef VEC(UserProcess) UserProcesses;

/* Before Android 7, and where the device does not say, there is only user 0. */
bool users_list(Adb *adb, int api, Users *users, Error *err);

/* The processes of every user that have this name. */
bool users_find_processes(Adb *adb, int api, const char *name, UserProcesses *processes,
                          Error *err);
