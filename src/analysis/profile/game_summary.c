/* The summary's part on a Unity game: its time by owner. */
#include "analysis/profile/game_owner.h"
#include "analysis/profile/shared.h"
#include "analysis/summary/summary.h"
#include "model/schema_profile.h"

#define NAMELESS_SHARE_TO_NOTE 0.05

typedef struct {
    GameOwner owner;
    int64_t weight;
} Owned;

static int compare_owned(const void *left, const void *right)
{
    const Owned *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->owner, b->owner);
}

static bool has_game(Arena *scratch, const Profile *profile)
{
    bool *seen = ARENA_ARRAY(scratch, bool, strpool_id_limit(profile->strings));
    for (size_t i = 0; i < profile->functions.len; i++) {
        const ProfileFunction *function = &profile->functions.items[i];
        if (!seen[function->library.index] && game_has_function(profile, function))
            return true;
        seen[function->library.index] = true;
    }
    return false;
}

static bool add_game(const Summary *summary, Error *err)
{
    if (perf_sample_row_count(summary->model) == 0)
        return true;
    const Profile *profile = profile_shared_samples(summary->model, summary->app, err);
    if (!profile)
        return false;
    const ProfileMeasure *measure = profile_main_measure(profile);
    if (!measure || !has_game(summary->scratch, profile))
        return true;

    const GameOwner *owners = game_owners(summary->scratch, profile);
    Owned sums[GAME_OWNER_COUNT] = {0};
    double nameless = 0;
    for (size_t i = 0; i < measure->entries.len; i++) {
        const ProfileEntry *entry = &measure->entries.items[i];
        const ProfileFunction *leaf = profile_leaf(profile, entry->stack);
        GameOwner owner = owners[entry->stack];
        sums[owner] = (Owned){owner, wrapping_add(sums[owner].weight, entry->weight)};
        nameless += leaf->unknown && game_has_function(profile, leaf) ? (double)entry->weight : 0;
    }
    qsort(sums, GAME_OWNER_COUNT, sizeof *sums, compare_owned);

    Section *section = document_section(summary->document, "game", "Game");
    const RowColumn columns[] = {
        {"share", "Share", UNIT_SHARE},
        {"weight", measure->unit == UNIT_NS ? "Time" : "Weight", measure->unit},
        {"owner", "Owner"},
    };
    Sheet *sheet = document_table(section, "owners", "By owner", columns, COUNT_OF(columns));
    for (size_t i = 0; i < GAME_OWNER_COUNT && sums[i].weight > 0; i++)
        document_row(sheet, (Value[]){value_share((double)sums[i].weight, (double)measure->weight),
                                      value_int(sums[i].weight),
                                      value_string(game_owner_name(sums[i].owner))});
    double share = nameless / (double)MAX_OF(measure->weight, 1);
    if (share >= NAMELESS_SHARE_TO_NOTE)
        document_note(section,
                      "%s is in Unity's code without names, where rendering and physics count as "
                      "engine, and the collector as scripts. Give --symdir Unity's symbols.zip.",
                      units_format(UNIT_SHARE, share).text);
    return true;
}

const SummaryPart game_summary = {.order = 21, .add = add_game};
