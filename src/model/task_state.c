#include "model/task_state.h"

/* Every letter, in the order in which they are written. */
static const char all_letters[] = "SDTtXZPxKWNI";

uint32_t task_state_kernel_version(Bytes release)
{
    int64_t major, minor;
    Bytes first = bytes_cut(&release, '.');
    size_t digits = 0;
    while (digits < release.len && release.ptr[digits] >= '0' && release.ptr[digits] <= '9')
        digits++;
    if (!bytes_to_int(first, &major) || !bytes_to_int(bytes_take(release, digits), &minor) ||
        major < 0 || major > UINT16_MAX || minor > UINT16_MAX)
        return KERNEL_VERSION_ASSUMED;
    return KERNEL_VERSION_OF(major, minor);
}

/* Drops what is no state letter and puts the rest in order. */
static TaskState spell(Bytes letters)
{
    TaskState state = {0};
    size_t len = 0;
    for (const char *letter = all_letters; *letter; letter++)
        if (bytes_find_byte(letters, (uint8_t)*letter) != BYTES_NOT_FOUND)
            state.text[len++] = *letter;
    /* Before 4.14 an idle kernel thread showed as blocked without adding to the load. */
    return strcmp(state.text, "DN") == 0 ? (TaskState){"I"} : state;
}

TaskState task_state_from_bits(uint16_t bits, uint32_t kernel_version)
{
    /* What each bit means, lowest first. '+' is preemption. */
    bool modern = kernel_version >= KERNEL_VERSION_OF(4, 14);
    const char *meanings = modern                                      ? "SDTtXZPI+"
                           : kernel_version >= KERNEL_VERSION_OF(4, 8) ? "SDTtXZxKWPN-+"
                                                                       : "SDTtXZxKWPN+";
    size_t bit_count = strlen(meanings);
    if (modern && bits >> bit_count)
        return (TaskState){0};
    uint8_t letters[sizeof(TaskState)];
    size_t len = 0;
    for (size_t bit = 0; bit < bit_count; bit++)
        if (bits >> bit & 1)
            letters[len++] = (uint8_t)meanings[bit];
    TaskState state = spell((Bytes){letters, len});
    if (state.text[0])
        return state;
    return bits >> (bit_count - 1) & 1 ? (TaskState){"R+"} : (TaskState){"R"};
}

TaskState task_state_from_text(Bytes text)
{
    if (bytes_starts_with(text, "R"))
        return bytes_is(text, "R+") ? (TaskState){"R+"} : (TaskState){"R"};
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != '|' && !memchr(all_letters, text.ptr[i], sizeof all_letters - 1))
            return (TaskState){0};
    return spell(text);
}
