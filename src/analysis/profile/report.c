#include "analysis/profile/report.h"

#include "analysis/profile/tree.h"
#include "base/suggest.h"

static const RowColumn KEY_COLUMNS[REPORT_KEY_COUNT] = {
    [REPORT_PROCESS] = {"process", "Process"},
    [REPORT_COMM] = {"comm", "Thread"},
    [REPORT_PID] = {"pid", "PID"},
    [REPORT_TID] = {"tid", "TID"},
    [REPORT_DSO] = {"dso", "Library"},
    [REPORT_SYMBOL] = {"symbol", "Function"},
    [REPORT_LINE] = {"line", "Line"},
    [REPORT_ADDRESS] = {"address", "Address"},
    [REPORT_OWNER] = {"owner", "Owner"},
};

/* What perf and simpleperf call them. */
static const struct {
    const char *name;
    ReportKey key;
} KEY_ALIASES[] = {
    {"sym", REPORT_SYMBOL},
    {"srcline", REPORT_LINE},
    {"vaddr_in_file", REPORT_ADDRESS},
};

RowColumn report_key_column(ReportKey key)
{
    return KEY_COLUMNS[key];
}

bool report_has_key(const ReportKeys *keys, ReportKey key)
{
    for (size_t i = 0; i < keys->len; i++) {
        if (keys->items[i] == key)
            return true;
    }
    return false;
}

static bool parse_key(Bytes name, ReportKey *key, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(KEY_ALIASES); i++) {
        *key = KEY_ALIASES[i].key;
        if (bytes_is_ignoring_case(name, KEY_ALIASES[i].name))
            return true;
    }
    Suggestion suggestion = {.typed = name};
    for (*key = 0; *key < REPORT_KEY_COUNT; (*key)++) {
        if (bytes_is_ignoring_case(name, KEY_COLUMNS[*key].key) ||
            bytes_is_ignoring_case(name, KEY_COLUMNS[*key].label))
            return true;
        suggest_consider(&suggestion, KEY_COLUMNS[*key].key);
    }
    error_set(err, ERROR_USAGE, "there is no sort key '%.*s'", BYTES_ARG(name));
    suggest_hint(&suggestion, err);
    return error_hint(
        err, "The keys are process, comm, pid, tid, dso, symbol, line, address and owner.");
}

bool report_parse_keys(StringList names, ReportKeys *keys, Error *err)
{
    *keys = (ReportKeys){0};
    for (size_t i = 0; i < names.len; i++) {
        ReportKey key;
        if (!parse_key(bytes_trim(bytes_of(names.items[i])), &key, err))
            return false;
        if (!report_has_key(keys, key))
            keys->items[keys->len++] = key;
    }
    return true;
}

static bool is_function_key(ReportKey key)
{
    return key >= REPORT_DSO;
}

/* A number, or the id of a string. */
static int64_t key_of(const Profile *profile, ReportKey key, uint32_t item)
{
    if (is_function_key(key)) {
        const ProfileFunction *function = &profile->functions.items[item];
        const StrId ids[] = {function->library, function->name, function->line, function->address,
                             function->game_owner};
        return ids[key - REPORT_DSO].index;
    }
    const ProfileThread *thread = &profile->threads.items[item];
    const int64_t values[] = {thread->process.index, thread->name.index, thread->pid, thread->tid};
    return values[key];
}

Value report_key_value(const Profile *profile, const ReportRow *row, ReportKey key)
{
    int64_t value = key_of(profile, key, is_function_key(key) ? row->function : row->thread);
    if (key == REPORT_PID || key == REPORT_TID)
        return value_int(value);
    return value_text(strpool_get(profile->strings, (StrId){(uint32_t)value}));
}

/* For each function, or each thread, the first one that has the same keys. */
static uint32_t *group_by(Arena *arena, const Profile *profile, const ReportKeys *keys,
                          bool functions)
{
    size_t count = functions ? profile->functions.len : profile->threads.len;
    uint32_t *groups = ARENA_ARRAY(arena, uint32_t, count);
    uint32_t *firsts = ARENA_ARRAY(arena, uint32_t, count + 1);
    StrPool *seen = strpool_new(arena);
    for (uint32_t item = 0; item < count; item++) {
        int64_t values[REPORT_KEY_COUNT + 1];
        size_t len = 0;
        values[len++] = functions && profile->functions.items[item].excluded;
        for (size_t i = 0; i < keys->len; i++) {
            if (is_function_key(keys->items[i]) == functions)
                values[len++] = key_of(profile, keys->items[i], item);
        }
        size_t known = strpool_id_limit(seen);
        StrId id = strpool_intern(seen, (Bytes){(const uint8_t *)values, len * sizeof *values});
        if (id.index == known)
            firsts[id.index] = item;
        groups[item] = firsts[id.index];
    }
    return groups;
}

#define END_OF_LIST UINT32_MAX

typedef struct {
    Arena *arena;
    const Profile *profile;
    const ProfileEntries *entries;
    uint32_t *next_entry;            /* Links the entries of one group of threads. */
    const uint32_t *function_groups; /* By stack. */
    const bool *outermost;
    ReportRows rows;

    /* For the group of threads in hand. */
    uint32_t thread;
    size_t *row_ends; /* By function: one more than its row, which is stale below `first_row`. */
    size_t first_row;
    CallTree tree;
} Grouping;

/* NULL for an excluded function. */
static ReportRow *row_of(Grouping *grouping, uint32_t stack)
{
    if (profile_leaf(grouping->profile, stack)->excluded)
        return NULL;
    uint32_t function = grouping->function_groups[stack];
    if (grouping->row_ends[function] <= grouping->first_row) {
        VEC_PUSH(grouping->arena, &grouping->rows, (ReportRow){grouping->thread, function});
        grouping->row_ends[function] = grouping->rows.len;
    }
    return &grouping->rows.items[grouping->row_ends[function] - 1];
}

static void add_thread_group(Grouping *grouping, uint32_t first_entry)
{
    CallTree *tree = &grouping->tree;
    tree_clear(tree);
    for (uint32_t at = first_entry; at != END_OF_LIST; at = grouping->next_entry[at]) {
        const ProfileEntry *entry = &grouping->entries->items[at];
        tree_add(tree, entry->stack, (Amount){entry->samples, entry->weight});
    }
    tree_sum(tree);
    for (uint32_t i = 0; i < tree->reached_count; i++) {
        uint32_t stack = tree->reached[i];
        ReportRow *row = row_of(grouping, stack);
        if (!row)
            continue;
        const TreeNode *node = &tree->nodes[stack];
        Amount total = grouping->outermost[stack] ? node->total : (Amount){0};
        row->samples = wrapping_add(row->samples, node->self.samples);
        row->weight = wrapping_add(row->weight, node->self.weight);
        row->total_samples = wrapping_add(row->total_samples, total.samples);
        row->total_weight = wrapping_add(row->total_weight, total.weight);
    }
}

static int compare_rows(const ReportRow *a, const ReportRow *b)
{
    if (a->total_weight != b->total_weight)
        return COMPARE(b->total_weight, a->total_weight);
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return COMPARE(intmap_pair(a->thread, a->function), intmap_pair(b->thread, b->function));
}

static int compare_by_total(const void *left, const void *right)
{
    return compare_rows(left, right);
}

static int compare_by_self(const void *left, const void *right)
{
    const ReportRow *a = left;
    const ReportRow *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : compare_rows(a, b);
}

ReportRows report_rows(Arena *arena, const Profile *profile, const ProfileMeasure *measure,
                       const ReportKeys *keys, ReportOrder order)
{
    Arena *scratch = arena_new(arena);
    const uint32_t *by_function = group_by(scratch, profile, keys, true);
    uint32_t *by_stack = ARENA_ARRAY(scratch, uint32_t, profile->stacks.len);
    for (size_t stack = 0; stack < profile->stacks.len; stack++)
        by_stack[stack] = by_function[profile->stacks.items[stack].function];
    Grouping grouping = {
        .arena = arena,
        .profile = profile,
        .entries = &measure->entries,
        .next_entry = ARENA_ARRAY(scratch, uint32_t, measure->entries.len),
        .function_groups = by_stack,
        .row_ends = ARENA_ARRAY(scratch, size_t, profile->functions.len),
        .tree = tree_build(scratch, profile, &measure->entries, TREE_ANY_ORDER),
    };
    grouping.outermost =
        tree_find_outermost(scratch, &grouping.tree, by_stack, profile->functions.len);

    const uint32_t *thread_groups = group_by(scratch, profile, keys, false);
    uint32_t *first_entries = ARENA_ARRAY(scratch, uint32_t, profile->threads.len);
    for (size_t thread = 0; thread < profile->threads.len; thread++)
        first_entries[thread] = END_OF_LIST;
    for (uint32_t at = (uint32_t)measure->entries.len; at-- > 0;) {
        uint32_t *first = &first_entries[thread_groups[measure->entries.items[at].thread]];
        grouping.next_entry[at] = *first;
        *first = at;
    }
    for (; grouping.thread < profile->threads.len; grouping.thread++) {
        grouping.first_row = grouping.rows.len;
        add_thread_group(&grouping, first_entries[grouping.thread]);
    }
    arena_free(scratch);
    VEC_SORT(&grouping.rows, order == REPORT_BY_SELF ? compare_by_self : compare_by_total);
    return grouping.rows;
}
