#include "analysis/profile/shared.h"

#include "analysis/facts/app.h"
#include "analysis/profile/filter.h"
#include "analysis/profile/source.h"
#include "base/guard.h"

static bool read_profile(DerivedBuild *build, Error *err)
{
    Profile *profile = profile_new(build->arena);
    build->result.value = profile;
    return profile_add_recording(profile, build->model, build->context, err);
}

/* Both have the app as their key. */
const Derivation profile_derivation = {.build = read_profile, .needs = {&app_derived}};
const Derivation samples_derivation = {.build = read_profile, .needs = {&app_derived}};

static const Profile *get(const Model *model, const ProfileOptions *options, Error *err)
{
    /* The NUL tells an empty name from none. */
    Bytes app = {(const uint8_t *)options->app, options->app ? strlen(options->app) + 1 : 0};
    DerivedRequest request = {.derivation =
                                  options->only_samples ? &samples_derivation : &profile_derivation,
                              .key = app,
                              .context = options};
    const Derived *derived = derived_get(model, request, err);
    /* Callers take a failure to mean that there is no profile, which this must not pass for. */
    if (!derived && err->kind == ERROR_LIMIT) {
        Error exhaustion = *err;
        guard_escape("%s", exhaustion.message);
    }
    return derived ? derived->value : NULL;
}

const Profile *profile_shared(const Model *model, const char *app, Error *err)
{
    const ProfileOptions options = {.app = app};
    const Profile *profile = get(model, &options, err);
    return profile &&
                   (profile_main_measure(profile) || filter_explain_empty(profile, &options, err))
               ? profile
               : NULL;
}

const Profile *profile_shared_samples(const Model *model, const char *app, Error *err)
{
    bool has_heap = false;
    for (const ProfileSource *const *source = all_profile_sources; *source; source++)
        has_heap |= *source != &samples_source && (*source)->is_in(model);
    return get(model, &(ProfileOptions){.app = app, .only_samples = has_heap}, err);
}

const CallTree *profile_shared_tree(const Model *model, Error *err)
{
    return profile_shared(model, NULL, err) ? derived_of(model, &call_tree_derived)->value : NULL;
}
