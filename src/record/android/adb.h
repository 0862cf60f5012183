/* The user's adb client, one step at a time. `step` says what a call is for, to complete the
 * sentence "... while STEP". A step fails if it makes no progress within the timeout, and if the
 * link to the device is lost, which adb's own exit code does not tell. */
#pragma once

#include "base/monitor.h"
#include "base/out.h"

typedef struct {
    Arena *arena;
    Monitor *monitor;
    const char *program;
    const char *serial;  /* NULL for a step that concerns no one device. */
    int64_t timeout;     /* SONDE_ADB_TIMEOUT, or 30 seconds. */
    bool is_cancellable; /* A stop from the monitor fails the steps. */
} Adb;

typedef struct {
    Bytes output; /* Both streams, trimmed, without carriage returns or colours. */
    int status;
} AdbReply;

/* Finds adb: the one that ADB names, that in PATH, or the SDK's. */
bool adb_init(Adb *adb, Arena *arena, Monitor *monitor, Error *err);

/* Runs adb itself with up to three arguments, which end with NULL. A failing status fails. */
bool adb_run(Adb *adb, const char *step, const char *const *arguments, Bytes *output, Error *err);

/* Whether the serial is an address that was given to `adb connect`. */
bool adb_is_over_network(const Adb *adb);
/* adb forgets such a device once it has been away for a minute. If that is why a step failed, this
 * tries once to connect to it again. */
void adb_reconnect(const Adb *adb, const Error *failure);

/* Runs a script in the device's shell. Its status is no failure. */
bool adb_shell(Adb *adb, const char *step, const char *script, AdbReply *reply, Error *err);
/* The same, where only success matters. */
bool adb_shell_ok(Adb *adb, const char *step, const char *script, Error *err);
/* One word for such a script. */
const char *adb_quote(const Adb *adb, const char *text);

bool adb_push_file(Adb *adb, const char *step, const char *path, const char *destination,
                   Error *err);
bool adb_push_bytes(Adb *adb, const char *step, Bytes data, const char *destination, Error *err);
/* -1 if there is no such file. */
bool adb_file_size(Adb *adb, const char *path, int64_t *size, Error *err);
/* Copies a file of this size. `destination` appears whole or not at all. */
bool adb_pull(Adb *adb, const char *path, int64_t size, const char *destination, Error *err);
