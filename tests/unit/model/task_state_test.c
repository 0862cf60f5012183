#include "model/task_state.h"
#include "support/test.h"

static void bits_depend_on_the_kernel(void **state)
{
    (void)state;
    static const struct {
        const char *release;
        uint16_t bits;
        const char *text;
    } cases[] = {
        {"5.10.43-android12", 0, "R"}, {"5.10.43-android12", 0x100, "R+"},
        {"6.1-rc2", 0x80, "I"},        {"4.14.0", 0x200, ""},
        {"4.9.1", 0x1000, "R+"},       {"4.9.1", 0x82, "DK"},
        {"4.9.1", 0x402, "I"},         {"3.10.73", 0x800, "R+"},
        {"unknown", 0x40, "x"},        {"", 0x801, "S"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TaskState found = task_state_from_bits(
            cases[i].bits, task_state_kernel_version(bytes_of(cases[i].release)));
        assert_string_equal(found.text, cases[i].text);
    }
}

static void text_is_normalised(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"R+", "R+"}, {"K|D", "DK"}, {"S", "S"}, {"?", ""}, {"", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        TaskState found = task_state_from_text(bytes_of(cases[i][0]));
        assert_string_equal(found.text, cases[i][1]);
    }
}

TEST_MAIN(TEST(bits_depend_on_the_kernel), TEST(text_is_normalised))
