/* Finds the command, runs it, and turns its outcome into an exit code. */

#include "base/guard.h"
#include "base/os/file.h"
#include "base/path.h"
#include "base/suggest.h"
#include "cli/arguments.h"
#include "cli/help/completion.h"
#include "cli/help/help.h"
#include "cli/help/manual.h"
#include "cli/options/open_options.h"
#include "cli/options/overwrite.h"
#include "cli/terminal.h"
#include "config.h"

typedef struct {
    const char *started_as;
    char **words;
    Invocation call;
} Program;

/* Moves `*words` past the command's name. */
static const Command *find_command(char ***words)
{
    for (const Command *const *command = all_commands; *command; command++) {
        char **word = *words;
        Bytes name = bytes_of((*command)->name);
        for (Bytes rest = name; *word && bytes_is(bytes_cut_word(&rest), *word) && **word; word++)
            name = rest;
        if (name.len == 0) {
            *words = word;
            return *command;
        }
    }
    return NULL;
}

static const Command *find_alias(const char *started_as)
{
    Bytes name = path_last_name(started_as);
    if (bytes_ends_with(name, OS_PROGRAM_ENDING))
        name.len -= strlen(OS_PROGRAM_ENDING);
    for (const Command *const *command = all_commands; *command; command++)
        for (Bytes rest = bytes_of((*command)->aliases); rest.len > 0;)
            if (bytes_equal(bytes_cut_word(&rest), name))
                return *command;
    return NULL;
}

static bool is_word(const char *word, const char *long_form, const char *short_form)
{
    return word && (strcmp(word, long_form) == 0 || strcmp(word, long_form + 2) == 0 ||
                    strcmp(word, short_form) == 0);
}

/* The words name no command, but may name a family of them, as "trend" does. */
static bool answer_unknown(Invocation *call, char **words, bool wants_help, Error *err)
{
    const char *family = arena_printf(call->arena, "%s ", words[0]);
    bool is_family = false;
    for (const Command *const *command = all_commands; *command; command++)
        is_family |= bytes_starts_with(bytes_of((*command)->name), family);
    if (is_family && (!words[1] || is_word(words[1], "--help", "-h"))) {
        help_write_overview(call->out, call->style, family);
        call->exit_code = wants_help || words[1] ? EXIT_DONE : EXIT_USAGE;
        return true;
    }

    const char *typed = is_family ? arena_printf(call->arena, "%s%s", family, words[1]) : words[0];
    Suggestion suggestion = {.typed = bytes_of(typed)};
    for (const Command *const *command = all_commands; *command; command++)
        suggest_consider(&suggestion, (*command)->name);
    error_set(err, ERROR_USAGE, "there is no command \"%s\"", typed);
    return suggestion.best ? suggest_hint(&suggestion, err)
                           : error_hint(err, "`sonde --help` lists the commands.");
}

/* Answers the options that stand in place of a command. False if the first word is none. */
static bool describe_program(Invocation *call, char **words)
{
    if (is_word(words[0], "--version", "-V")) {
        out_text(call->out, "sonde " SONDE_VERSION "\n");
    } else if (bytes_is(bytes_of(words[0]), "--manual")) {
        manual_write(call->out);
    } else if (bytes_is(bytes_of(words[0]), "--complete") && words[1]) {
        char **before = words + 2;
        before += is_word(before[0], "--help", "-h");
        call->command = find_command(&before);
        completion_write(call, before, words[1]);
    } else {
        return false;
    }
    return true;
}

static bool run_command(Invocation *call, char **words, bool wants_help, Error *err)
{
    if (!arguments_parse(call, words, &wants_help, err))
        return false;
    if (wants_help) {
        help_write_command(call->out, call->style, call->command);
        return true;
    }
    call->style.format = (OutputFormat)option_int(call, "format", OUTPUT_TABLE);
    if (call->command->imply)
        call->command->imply(call);
    return open_options_check(call, err) && overwrite_check(call, err) &&
           call->command->run(call, err);
}

static bool dispatch(Invocation *call, char **words, Error *err)
{
    if (describe_program(call, words))
        return true;
    bool wants_help = is_word(words[0], "--help", "-h");
    words += wants_help;
    if (!words[0]) {
        help_write_overview(call->out, call->style, "");
        call->exit_code = wants_help ? EXIT_DONE : EXIT_USAGE;
        return true;
    }

    call->command = find_command(&words);
    return call->command ? run_command(call, words, wants_help, err)
                         : answer_unknown(call, words, wants_help, err);
}

static bool run(void *context, Error *err)
{
    Program *program = context;
    Invocation *call = &program->call;
    call->out = out_to_fd(call->arena, OS_STDOUT, "standard output");
    call->command = find_alias(program->started_as);
    bool ok = call->command ? run_command(call, program->words, false, err)
                            : dispatch(call, program->words, err);
    monitor_progress_end(call->monitor);
    out_flush(call->out);
    return ok && out_finish(call->out, err);
}

int main(int argc, char **argv)
{
    terminal_handle_signals();
    Program program = {
        .started_as = argv[0],
        .words = argv + (argc > 0),
        .call = {.arena = arena_new(NULL),
                 .style = terminal_style(),
                 .monitor = terminal_monitor()},
    };
    Error err = {ERROR_LIMIT, "out of memory"};
    bool ok = program.call.arena && guard_run(run, &program, &err);
    arena_free(program.call.arena);
    if (ok)
        return (int)program.call.exit_code;
    terminal_print_error(&err);
    return err.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}
