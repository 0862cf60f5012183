#include "cli/arguments.h"

#include <ctype.h>

#include "base/suggest.h"
#include "cli/wildcards.h"

const Option format_options[] = {
    {"format", 0, OPTION_CHOICE, "table|csv|json", "How to print the result"},
    {0},
};

const Option markdown_format_options[] = {
    {"format", 0, OPTION_CHOICE, "table|csv|json|markdown", "How to print the result"},
    {0},
};

static const Option FORCE = {"force", 0, OPTION_FLAG, NULL,
                             "Let an output replace a file of another kind"};

const Option *arguments_next(OptionWalk *walk)
{
    for (; walk->list < COMMAND_MAX_OPTION_LISTS; walk->list++, walk->position = 0) {
        const Option *list = walk->command->options[walk->list];
        if (list && list[walk->position].name) {
            walk->owes_force |= list[walk->position].kind == OPTION_OUTPUT;
            return &list[walk->position++];
        }
    }
    const Option *last = walk->owes_force ? &FORCE : NULL;
    walk->owes_force = false;
    return last;
}

/* A lone dash, a negative number and SQL that starts with a comment are not options. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]) &&
           !isspace((unsigned char)word[strcspn(word, "= \t\n")]);
}

static const Option *find_option(const Invocation *call, Bytes name, bool is_long, Error *err)
{
    Suggestion suggestion = {.typed = name};
    const Option *option;
    for (OptionWalk walk = {call->command}; (option = arguments_next(&walk));) {
        if (is_long ? bytes_is(name, option->name) : name.ptr[0] == (uint8_t)option->letter)
            return option;
        suggest_consider(&suggestion, option->name);
    }
    error_set(err, ERROR_USAGE, "%s has no option %s%.*s", call->command->name,
              is_long ? "--" : "-", BYTES_ARG(name));
    if (suggestion.best)
        error_hint(err, "Did you mean --%s?", suggestion.best);
    if (call->command->lacks)
        error_hint(err, "%s", call->command->lacks);
    return NULL;
}

static bool find_choice(Arena *arena, const char *text, GivenOption *given)
{
    given->integer = 0;
    for (Bytes rest = bytes_of(given->option->value); rest.len; given->integer++) {
        Bytes choice = bytes_cut(&rest, '|');
        if (!text || bytes_is_ignoring_case(choice, text)) {
            given->text = arena_cstring(arena, choice);
            return true;
        }
    }
    return false;
}

static bool check_range(const Option *option, double value, Error *err)
{
    Unit unit = option->kind == OPTION_SIZE ? UNIT_BYTES : UNIT_NONE;
    if (value < (double)option->least)
        return error_set(err, ERROR_USAGE, "it must be at least %s",
                         units_format(unit, (double)option->least).text);
    return !option->most || value <= (double)option->most ||
           error_set(err, ERROR_USAGE, "it must be at most %s",
                     units_format(unit, (double)option->most).text);
}

static bool convert(Arena *arena, GivenOption *given, Error *err)
{
    const char *text = given->text;
    Bytes number = bytes_trim(bytes_of(text));
    switch (given->option->kind) {
    case OPTION_INT:
        return bytes_to_int(number, &given->integer)
                   ? check_range(given->option, (double)given->integer, err)
                   : error_set(err, ERROR_USAGE, "\"%s\" is not a whole number", text);
    case OPTION_PERCENT:
        number.len -= bytes_ends_with(number, "%");
        return bytes_to_real(bytes_trim(number), &given->real)
                   ? check_range(given->option, given->real, err)
                   : error_set(err, ERROR_USAGE, "\"%s\" is not a percentage such as 2.5%%", text);
    case OPTION_DURATION:
        return units_parse_duration(number, &given->integer, err);
    case OPTION_SIZE:
        return units_parse_size(number, &given->integer, err) &&
               check_range(given->option, (double)given->integer, err);
    case OPTION_CHOICE:
    case OPTION_OPTIONAL_CHOICE:
        return find_choice(arena, text, given) ||
               error_set(err, ERROR_USAGE, "\"%s\" is not one of %s", text, given->option->value);
    default:
        return true;
    }
}

static bool give(Invocation *call, const Option *option, const char *text, Error *err)
{
    GivenOption given = {.option = option, .text = text, .arguments_before = call->arguments.len};
    if (!convert(call->arena, &given, err))
        return error_wrap(err, "--%s", option->name);
    VEC_PUSH(call->arena, &call->given, given);
    return true;
}

static bool give_word(Invocation *call, const Option *option, const char *word, Error *err)
{
    if (option->kind != OPTION_WORDS)
        return give(call, option, word, err);
    StringList words = wildcards_in_word(call->arena, option->value, 0, word);
    bool ok = true;
    for (size_t i = 0; ok && i < words.len; i++)
        ok = give(call, option, words.items[i], err);
    return ok;
}

static void add_argument(Invocation *call, const char *word)
{
    StringList words =
        wildcards_in_word(call->arena, call->command->usage, call->arguments.len, word);
    for (size_t i = 0; i < words.len; i++)
        VEC_PUSH(call->arena, &call->arguments, words.items[i]);
}

/* `value` was attached to the option's own word, or is NULL. Moves `*rest` past any others. */
static bool take_values(Invocation *call, const Option *option, const char *value, char ***rest,
                        Error *err)
{
    if (option->kind == OPTION_FLAG)
        return value ? error_set(err, ERROR_USAGE, "--%s takes no value", option->name)
                     : give(call, option, "", err);
    if (option->kind == OPTION_OPTIONAL_CHOICE) {
        if (!value && **rest && find_choice(call->arena, **rest, &(GivenOption){option}))
            value = *(*rest)++;
        return give(call, option, value, err);
    }

    if (!value && (!**rest || (is_option(**rest) && (**rest)[1] == '-')))
        return error_set(err, ERROR_USAGE, "--%s needs a value: %s", option->name, option->value);
    bool ok = give_word(call, option, value ? value : *(*rest)++, err);
    while (ok && option->kind == OPTION_WORDS && **rest && !is_option(**rest))
        ok = give_word(call, option, *(*rest)++, err);
    return ok;
}

static bool take_option(Invocation *call, const char *word, char ***rest, Error *err)
{
    bool is_long = word[1] == '-';
    const char *name = word + (is_long ? 2 : 1);
    Bytes spelled = bytes_take(bytes_of(name), strcspn(name, "="));
    if (spelled.len == 0)
        return error_set(err, ERROR_USAGE, "%s is not an option", word);
    const Option *option = find_option(call, spelled, is_long, err);
    if (!option)
        return false;

    const char *after = name + (is_long ? spelled.len : 1);
    if (!is_long && bytes_is(spelled, option->name) && spelled.len > 1)
        after = name + spelled.len; /* "-output FILE" is not -o with the value "utput". */
    const char *value = *after == '=' ? after + 1 : *after ? after : NULL;
    return take_values(call, option, value, rest, err);
}

static bool check_argument_count(const Invocation *call, Error *err)
{
    const Command *command = call->command;
    size_t count = call->arguments.len;
    if (count < (size_t)command->min_arguments)
        error_set(err, ERROR_USAGE, "%s needs more arguments", command->name);
    else if (command->max_arguments != COMMAND_ANY_NUMBER && count > (size_t)command->max_arguments)
        error_set(err, ERROR_USAGE, "%s does not expect \"%s\"", command->name,
                  call->arguments.items[command->max_arguments]);
    else
        return true;
    if (command->takes_program && !call->program.len)
        error_hint(err, "A command to run goes after --.");
    return error_hint(err, "Usage: sonde %s %s", command->name, command->usage);
}

bool arguments_parse(Invocation *call, char **words, bool *wants_help, Error *err)
{
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++)
        *wants_help |= strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0;
    if (*wants_help)
        return true;

    while (*words && strcmp(*words, "--") != 0) {
        const char *word = *words++;
        if (!is_option(word))
            add_argument(call, word);
        else if (!take_option(call, word, &words, err))
            return false;
    }
    while (*words && *++words) {
        if (call->command->takes_program)
            VEC_PUSH(call->arena, &call->program, *words);
        else
            add_argument(call, *words);
    }
    VEC_PUSH(call->arena, &call->program, NULL);
    call->program.len--;
    return check_argument_count(call, err);
}
