/* Matches a profile's threads and functions against the names that a user gave. */
#pragma once

#include "analysis/profile/profile.h"

bool filter_keeps_thread(const Profile *profile, const ProfileOptions *options,
                         const ProfileThread *thread);

/* Marks the functions that are not asked for, and drops stacks that hold no other. */
void filter_functions(Profile *profile, const ProfileOptions *options);

/* Sets `err` to why nothing passed the options. Returns false. */
bool filter_explain_empty(const Profile *profile, const ProfileOptions *options, Error *err);

/* Whether one of the patterns matches, as for ProfileOptions.symbols. True if there are none. */
bool filter_names_function(const Profile *profile, StringList patterns,
                           const ProfileFunction *function);
