/* Where profiles come from. To add a source, write a file NAME_source.c under src/analysis that
 * defines `const ProfileSource NAME_source`. */
#pragma once

#include "analysis/profile/profile.h"

typedef struct ProfileFrames ProfileFrames;

/* One recording on its way into a profile. */
typedef struct {
    Profile *profile;
    const Model *model;
    const ProfileOptions *options;
    Arena *scratch; /* Freed when the recording has been read. */
    /* The times that the options ask for, on the recording's clock; both ends are inside. */
    TimeSpan window;

    const bool *in_app;
    ProfileFrames *frames;
} ProfileReader;

typedef struct {
    int order; /* Lower comes first: samples 10, native heaps 20, Java heaps 30. */
    bool (*is_in)(const Model *model);
    /* Adds every measure it has, but entries only to those that profile_wants. */
    bool (*read)(ProfileReader *reader, Error *err);
} ProfileSource;

extern const ProfileSource *const all_profile_sources[]; /* Ends with NULL. */
extern const ProfileSource samples_source;

#define PROFILE_FILTERED UINT32_MAX

bool profile_wants(const ProfileReader *reader, const ProfileMeasure *measure);

/* The stack of a callsite, or of NO_ROW: demangled, with inlined functions, and without ART's
 * frames, as the options ask. Takes constant time after a callsite's first use. */
uint32_t profile_read_callsite(ProfileReader *reader, RowId callsite);
/* The same for up to BLOCK_ROWS cells of callsites, in turn. */
void profile_read_callsites(ProfileReader *reader, const Cell *callsites, size_t count,
                            uint32_t *stacks);
/* Says that profile_stack will soon be asked for it. */
void profile_prefetch_stack(const Profile *profile, uint32_t parent, uint32_t function);

/* An index of Profile.threads, or PROFILE_FILTERED. `comm` may be NO_STR. Remember the result. */
uint32_t profile_read_thread(ProfileReader *reader, Utid utid, StrId comm);
/* The same for what belongs to a whole process, such as a heap. */
uint32_t profile_read_process(ProfileReader *reader, Upid upid);
