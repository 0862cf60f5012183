#include "analysis/profile/graph.h"
#include "analysis/profile/overlay.h"
#include "analysis/profile/owner.h"
#include "analysis/profile/report.h"
#include "support/test.h"

enum { FUNCTIONS = 6, THREADS = 3, STACKS = 300, ENTRIES = 500 };

static uint32_t add_function(Profile *profile, const char *name, const char *library)
{
    return profile_function(profile, (ProfileFunction){profile_intern(profile, bytes_of(name)),
                                                       profile_intern(profile, bytes_of(library))});
}

/* So few functions that most stacks are recursive. */
static Profile *random_profile(Arena *arena, uint64_t seed)
{
    Profile *profile = profile_new(arena);
    for (int i = 0; i < FUNCTIONS; i++)
        add_function(profile, arena_printf(arena, "f%d", i), i % 2 ? "odd" : "even");
    for (int i = 0; i < THREADS; i++)
        profile_thread(profile, (ProfileThread){.tid = i});
    while (profile->stacks.len < STACKS) {
        uint32_t parent = (uint32_t)(test_random(&seed) % (profile->stacks.len + 1)) - 1;
        profile_stack(profile, parent, (uint32_t)(test_random(&seed) % FUNCTIONS));
    }
    ProfileMeasure *measure = profile_measure(profile, BYTES("time"), UNIT_NS);
    for (int i = 0; i < ENTRIES; i++) {
        ProfileEntry entry = {(uint32_t)(test_random(&seed) % STACKS)};
        entry.thread = (uint32_t)(test_random(&seed) % THREADS);
        entry.weight = (int64_t)(test_random(&seed) % 100) + 1;
        profile_add(profile, measure, entry);
    }
    return profile;
}

static int64_t total_by_walking(const Profile *profile, const ReportRow *row, ReportKey key)
{
    const ProfileEntries *entries = &profile->measures.items[0].entries;
    Bytes wanted = report_key_value(profile, row, key).bytes;
    int64_t total = 0;
    for (const ProfileEntry *entry = entries->items; entry < entries->items + entries->len;
         entry++) {
        bool found = false;
        for (uint32_t at = entry->stack; at != PROFILE_ROOT;
             at = profile->stacks.items[at].parent) {
            ReportRow frame = {.function = profile->stacks.items[at].function};
            found |= bytes_equal(report_key_value(profile, &frame, key).bytes, wanted);
        }
        total += found && entry->thread == row->thread ? entry->weight : 0;
    }
    return total;
}

static void totals_match_a_walk_of_every_stack(void **state)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        const Profile *profile = random_profile(*state, seed);
        const ProfileMeasure *measure = &profile->measures.items[0];
        ReportKey key = seed % 2 ? REPORT_SYMBOL : REPORT_DSO;
        ReportRows rows = report_rows(*state, profile, measure, &(ReportKeys){{REPORT_TID, key}, 2},
                                      REPORT_BY_SELF);
        assert_int_equal(rows.len, THREADS * (key == REPORT_SYMBOL ? FUNCTIONS : 2));
        int64_t self = 0;
        for (size_t i = 0; i < rows.len; i++) {
            assert_int_equal(rows.items[i].total_weight,
                             total_by_walking(profile, &rows.items[i], key));
            self += rows.items[i].weight;
        }
        assert_int_equal(self, measure->weight);
    }
}

static void the_top_of_each_graph_holds_all_weight(void **state)
{
    const Profile *profile = random_profile(*state, 7);
    const ProfileMeasure *measure = &profile->measures.items[0];
    for (GraphKind kind = GRAPH_CALLER; kind <= GRAPH_CALLEE; kind++) {
        Graph graph = graph_build(*state, profile, measure, kind, 0);
        int64_t top = 0;
        int64_t self = 0;
        for (size_t i = 0; i < graph.lines.len; i++) {
            top += graph.lines.items[i].depth == 0 ? graph.lines.items[i].total.weight : 0;
            self += graph.lines.items[i].self.weight;
        }
        assert_int_equal(top, measure->weight);
        assert_int_equal(self, measure->weight);
        assert_int_equal(graph.pruned, 0);
    }
}

static Profile *two_functions(Arena *arena, const char *library, int64_t pid, const char *second)
{
    Profile *profile = profile_new(arena);
    uint32_t thread = profile_thread(profile, (ProfileThread){pid, pid});
    uint32_t root = profile_stack(profile, PROFILE_ROOT, add_function(profile, "main", library));
    uint32_t leaf = profile_stack(profile, root, add_function(profile, second, library));
    ProfileMeasure *measure = profile_measure(profile, BYTES("time"), UNIT_NS);
    profile_add(profile, measure, (ProfileEntry){root, thread, 1, 10});
    profile_add(profile, measure, (ProfileEntry){leaf, thread, 1, 30});
    return profile;
}

static void an_overlay_matches_across_install_paths_and_pids(void **state)
{
    const Profile *before = two_functions(*state, "/data/app/a/libx.so", 1, "gone");
    const Profile *after = two_functions(*state, "/data/app/b/libx.so", 2, "added");
    const Profile *overlay = overlay_profiles(*state, after, before, 0.5);
    const int64_t expected[][2] = {{10, 5}, {30, 0}, {0, 15}};
    for (size_t side = 0; side < 2; side++) {
        const ProfileEntries *entries = &overlay->measures.items[side].entries;
        assert_int_equal(entries->len, COUNT_OF(expected));
        for (size_t i = 0; i < COUNT_OF(expected); i++)
            assert_int_equal(entries->items[i].weight, expected[i][side]);
    }
}

static void code_has_an_owner(void **state)
{
    (void)state;
    static const struct {
        MappingKind kind;
        CodeOwner owner;
        const char *library, *function;
    } CASES[] = {
        {MAPPING_NATIVE, CODE_APP, "/data/app/~~x/other-1/oat/arm64/base.odex", "a.B.c"},
        {MAPPING_NATIVE, CODE_APP, "/home/me/game/build/game", "main"},
        {MAPPING_NATIVE, CODE_APP, "/usr/bin/python3", "main"},
        {MAPPING_DEX, CODE_APP, "/system/priv-app/Ui/Ui.apk", "com.example.Main.run"},
        {MAPPING_JIT, CODE_APP, "[JIT app cache]", "a.B.c"},
        {MAPPING_JIT, CODE_MANAGED, "[JIT app cache]", "java.util.HashMap.get"},
        {MAPPING_JIT, CODE_MANAGED, "[JIT zygote cache]", "a.B.c"},
        {MAPPING_NATIVE, CODE_MANAGED, "/system/framework/arm64/boot-framework.oat", "a.B.c"},
        {MAPPING_NATIVE, CODE_MANAGED, "/apex/com.android.art/lib64/libart.so", "Invoke"},
        {MAPPING_NATIVE, CODE_NATIVE, "/system/lib64/libhwui.so", "draw"},
        {MAPPING_NATIVE, CODE_NATIVE, "/usr/lib/x86_64-linux-gnu/libz.so.1", "inflate"},
        {MAPPING_NATIVE, CODE_NATIVE, "/Xcode.app/RuntimeRoot/usr/lib/libz.dylib", "inflate"},
        {MAPPING_NATIVE, CODE_NATIVE, "libc.so.6", "memcpy"},
        {MAPPING_KERNEL, CODE_KERNEL, "/vendor/lib/modules/wlan.ko", "poll"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        CodeOwner owner = owner_of(CASES[i].kind, bytes_of(CASES[i].library),
                                   bytes_of(CASES[i].function), BYTES("com.example"));
        if (owner != CASES[i].owner)
            fail_msg("%s in %s has owner %d", CASES[i].function, CASES[i].library, owner);
    }
}

TEST_MAIN(TEST(totals_match_a_walk_of_every_stack), TEST(the_top_of_each_graph_holds_all_weight),
          TEST(an_overlay_matches_across_install_paths_and_pids), TEST(code_has_an_owner))
