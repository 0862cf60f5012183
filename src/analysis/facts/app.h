/* Which app a recording is about, and which processes a name for it means. */
#pragma once

#include "codec/document.h"
#include "model/derived.h"

/* Why a process is thought to be the app, weakest first. */
typedef enum {
    APP_BUSIEST,
    APP_DREW,
    APP_FOCUSED,
    APP_TOUCHED,
    APP_LAUNCHED,
    APP_RECORDED, /* The recorder was told to record it, or ran it. */
    APP_GIVEN,    /* The user named it. */
} AppReason;

typedef struct {
    const char *name; /* To show. */
    /* For app_select, in this recording or another. A pid, if the process has no name. */
    const char *selector;
    Upid upid; /* Its most likely process. */
    AppReason reason;
    bool is_named;
    bool is_app; /* As against a daemon, a kernel thread or the recorder. */
    bool has_frames;
} AppCandidate;

typedef VEC(AppCandidate) AppCandidates;

/* A daemon is not taken for the app just because it was busy. */
static inline bool app_is_worth_naming(const AppCandidate *candidate)
{
    return candidate->is_app || candidate->reason != APP_BUSIEST;
}

extern const Derivation app_derived;

/* One for each process that did anything, most likely first. sonde_app has one for each app. */
static inline const AppCandidates *app_candidates(const Model *model)
{
    return derived_of(model, &app_derived)->value;
}

typedef struct {
    const char *name; /* To show. "the recording" if no process stands out. */
    /* What to narrow this and other runs to. NULL where the recording is measured whole: it holds
     * only one program, or no app can be named. */
    const char *selector;
    const bool *in_app; /* See app_select. */
    Upid upid;          /* The main process, or NO_ROW. */
    AppReason reason;
    StringList others; /* The next few that it might have been. */
} AppChoice;

/* The one choice that all commands make. `given` is the user's, or NULL. `among`, unless NULL,
 * flags the processes that have what the caller looks for, and a guess prefers those. */
bool app_choose(Arena *arena, const Model *model, const char *given, const bool *among,
                AppChoice *choice, Error *err);

/* The selectors of the apps that have frames, most likely first. */
StringList app_list_drawing(Arena *arena, const Model *model);

/* "recorded", "launched" and so on. */
const char *app_reason_name(AppReason reason);
/* Sentences that say why the app was guessed and what else it could be. NULL if it was given. */
const char *app_describe_guess(Arena *arena, const AppChoice *choice);
/* Adds the reason and the other candidates, for programs. */
void app_add_facts(const AppChoice *choice, Section *section);

/* A flag for each upid. `app` is a pid, a process name (with or without its folder), or a
 * package, which also covers "package:service". In a system trace, the command that the recorder
 * ran also covers the processes that it started. With no match it returns NULL, and the error
 * suggests a name. */
const bool *app_select(Arena *arena, const Model *model, const char *app, Error *err);
/* A number for each upid, shared by the processes of one package or name. */
const uint32_t *app_groups(Arena *arena, const Model *model);
/* The process of the command that the recorder ran, or NO_ROW. */
Upid app_find_command(const Model *model);
/* A flag for each upid: that process and all that it started. NULL if there is none. */
const bool *app_select_command(Arena *arena, const Model *model);

/* Whether the name `app` means the process of this main thread, without a search of them all. */
bool app_has_main_thread(const Model *model, const char *app, Utid utid);

/* A NULL selection holds everything. */
bool app_has_process(const bool *selection, Upid upid);
bool app_has_thread(const bool *selection, const Model *model, Utid utid);
