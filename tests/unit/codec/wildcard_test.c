#include "codec/wildcard.h"

#include "support/test.h"

static bool matches(const char *pattern, const char *name)
{
    return wildcard_match(bytes_of(pattern), bytes_of(name));
}

static void only_stars_and_question_marks_are_special(void **state)
{
    (void)state;
    assert_true(matches("*[][]", "byte[][]"));
    assert_true(matches("[kernel*]", "[kernel.kallsyms]"));
    assert_false(matches("[kernel]*", "kworker"));
    assert_true(matches("a\\*", "a\\b"));
    assert_true(matches("/system/*.so", "/system/lib64/libc.so"));
    assert_true(matches("load ?", "load 中"));
    assert_false(matches("load *??", "load 中"));
    assert_false(matches("draw*", "DrawFrame"));
    assert_true(wildcard_match_any_case(BYTES("draw*"), BYTES("DrawFrame")));
    assert_true(wildcard_match(BYTES("*"), (Bytes){0}));
}

static void random_text(char *text, size_t size, const char *alphabet, uint64_t *seed)
{
    size_t length = test_random(seed) % size;
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[test_random(seed) % strlen(alphabet)];
    text[length] = '\0';
}

/* What the two wildcards mean, however slowly. */
static bool matches_by_definition(const char *pattern, const char *name)
{
    if (*pattern == '*')
        return matches_by_definition(pattern + 1, name) ||
               (*name && matches_by_definition(pattern, name + 1));
    if (!*pattern || !*name)
        return *pattern == *name;
    return (*pattern == '?' || *pattern == *name) && matches_by_definition(pattern + 1, name + 1);
}

static void they_match_as_in_a_shell(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        char pattern[7], name[9];
        random_text(pattern, sizeof pattern, "ab*?", &seed);
        random_text(name, sizeof name, "ab*", &seed);
        if (matches(pattern, name) != matches_by_definition(pattern, name))
            fail_msg("%s against %s", pattern, name);
    }
}

TEST_MAIN(TEST(only_stars_and_question_marks_are_special), TEST(they_match_as_in_a_shell))
