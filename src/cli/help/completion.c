#include "cli/help/completion.h"

#include <ctype.h>

#include "cli/arguments.h"
#include "library/library.h"

#define ADD_FILES "files"
#define ADD_PROGRAMS "programs"
#define ADD_NOTHING "nothing"

typedef struct {
    const Command *command;
    const char *partial;
    Out *offers;
} Completion;

static void offer(const Completion *completion, const char *word, const char *description)
{
    if (!bytes_starts_with(bytes_of(word), completion->partial))
        return;
    out_printf(completion->offers, "%s\t", word);
    /* A library entry's description comes from a user or a device. */
    for (const char *at = description; at && *at; at++)
        out_byte(completion->offers, iscntrl((unsigned char)*at) ? ' ' : (uint8_t)*at);
    out_byte(completion->offers, '\n');
}

/* `family` is the first word of a name of two, or NULL. */
static void offer_commands(const Completion *completion, const char *family)
{
    Arena *arena = completion->offers->arena;
    Bytes previous = {0};
    for (const Command *const *command = all_commands; *command; command++) {
        Bytes rest = bytes_of((*command)->name), word = bytes_cut(&rest, ' ');
        if (family)
            word = bytes_is(word, family) ? bytes_cut(&rest, ' ') : (Bytes){0};
        if (word.len && !bytes_equal(word, previous))
            offer(completion, arena_cstring(arena, word), rest.len ? NULL : (*command)->summary);
        previous = word;
    }
    if (!family && completion->partial[0] == '-') {
        offer(completion, "--help", "List the commands");
        offer(completion, "--version", "Print the version");
    }
}

static void offer_options(const Completion *completion)
{
    const Option *option;
    for (OptionWalk walk = {completion->command}; (option = arguments_next(&walk));)
        offer(completion, arena_printf(completion->offers->arena, "--%s", option->name),
              option->help);
    offer(completion, "--help", "Show this help");
}

/* Whether any shell reads `text` as one word, unchanged. */
static bool needs_no_quotes(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._-", *at))
            return false;
    return *text != '\0';
}

static void offer_library(const Completion *completion)
{
    LibraryEntries entries = {0};
    Error ignored;
    if (!library_list(completion->offers->arena, &entries, &ignored) || entries.len == 0)
        return;
    offer(completion, "last", "The newest recording");
    for (size_t i = 0; i < entries.len; i++) {
        const LibraryMeta *meta = &entries.items[i].meta;
        offer(completion, entries.items[i].id, meta->name ? meta->name : meta->target);
        if (meta->name && needs_no_quotes(meta->name))
            offer(completion, meta->name, meta->target);
    }
}

/* `shape` is how help shows the word: "RECORDING...", "FILE". */
static const char *complete_by_shape(const Completion *completion, const char *shape)
{
    static const char *const recordings[] = {"RECORDING", "BEFORE"};
    static const char *const paths[] = {"FILE", "PATH", "FOLDER"};
    if (bytes_starts_with(bytes_of(shape), "ID")) {
        offer_library(completion);
        return ADD_NOTHING;
    }
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        if (!strstr(shape, recordings[i]))
            continue;
        /* With nothing typed, a long library would bury the folder's files. */
        if (completion->partial[0])
            offer_library(completion);
        return ADD_FILES;
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (strstr(shape, paths[i]))
            return ADD_FILES;
    return ADD_NOTHING;
}

/* `lead` is what precedes the value in its word: "--format=". */
static const char *complete_value(const Completion *completion, const Option *option, Bytes lead)
{
    if (option->kind != OPTION_CHOICE && option->kind != OPTION_OPTIONAL_CHOICE)
        return complete_by_shape(completion, option->value);
    for (Bytes rest = bytes_of(option->value); rest.len;) {
        Bytes choice = bytes_cut(&rest, '|');
        offer(
            completion,
            arena_printf(completion->offers->arena, "%.*s%.*s", BYTES_ARG(lead), BYTES_ARG(choice)),
            NULL);
    }
    return ADD_NOTHING;
}

/* The option spelled `word`, if it takes a value. */
static const Option *find_valued_option(const Command *command, Bytes word)
{
    bool is_long = bytes_eat(&word, "--");
    if (!is_long && !(bytes_eat(&word, "-") && word.len == 1))
        return NULL;
    const Option *option;
    for (OptionWalk walk = {command}; (option = arguments_next(&walk));)
        if (is_long ? bytes_is(word, option->name) : word.ptr[0] == (uint8_t)option->letter)
            return option->kind == OPTION_FLAG ? NULL : option;
    return NULL;
}

static const char *complete_in_command(const Completion *completion, char **words)
{
    const Command *command = completion->command;
    const char *previous = NULL;
    for (; *words; previous = *words++)
        if (strcmp(*words, "--") == 0)
            return command->takes_program && !words[1] ? ADD_PROGRAMS : ADD_FILES;

    Bytes partial = bytes_of(completion->partial);
    bool is_option = bytes_starts_with(partial, "-");
    size_t equals = is_option ? bytes_find_byte(partial, '=') : BYTES_NOT_FOUND;
    if (equals != BYTES_NOT_FOUND) {
        const Option *option = find_valued_option(command, bytes_take(partial, equals));
        return option ? complete_value(completion, option, bytes_take(partial, equals + 1))
                      : ADD_NOTHING;
    }
    if (is_option) {
        offer_options(completion);
        return ADD_NOTHING;
    }
    const Option *option = find_valued_option(command, bytes_of(previous));
    return option ? complete_value(completion, option, (Bytes){0})
                  : complete_by_shape(completion, command->usage);
}

void completion_write(const Invocation *call, char **words, const char *partial)
{
    Completion completion = {call->command, partial, out_to_memory(call->arena)};
    const char *addition = ADD_NOTHING;
    if (call->command)
        addition = complete_in_command(&completion, words);
    else if (!words[0] || !words[1])
        offer_commands(&completion, words[0]);
    out_printf(call->out, "%s\n%s", addition, out_cstring(completion.offers));
}
