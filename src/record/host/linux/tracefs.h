/* Finds tracefs, the kernel's file system of tracepoints. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* A descriptor of its root that lasts as long as `arena`, or -1. Where it is not mounted, this
 * makes a mount that is attached nowhere: no other process sees it, and it ends with the
 * descriptor. */
int tracefs_open(Arena *arena, Error *err);

/* For a failure with this errno, says that root is needed and how else to get access. Returns
 * false. */
bool tracefs_refused(int failure, Error *err);

/* The names of the events in a group; empty if there is no such group. */
StringList tracefs_events(Arena *arena, int root, const char *group);

/* A file of an event, such as "id" or "format". `ptr` is NULL if there is no such event. */
Bytes tracefs_event_file(Arena *arena, int root, const char *group, const char *name,
                         const char *file);
