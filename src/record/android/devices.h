/* Chooses a device, and asks it what it is. */
#pragma once

#include "record/android/adb.h"
#include "record/android/android.h"

/* Points `adb` at the device that `serial`, ANDROID_SERIAL or being the only one names. */
bool devices_choose(Adb *adb, const char *serial, AndroidDevice *device, Error *err);

/* What to do about a device that adb lists in this state. */
const char *devices_state_fix(const char *state);
