#include "cli/help.h"

#include "cli/arguments.h"

enum { HELP_COLUMN = 28, HELP_WIDTH = 100 };

static void write_heading(Out *out, OutputStyle style, const char *heading)
{
    out_byte(out, '\n');
    rows_write_heading(out, style, bytes_of(heading));
    out_byte(out, '\n');
}

void help_write_overview(Out *out, OutputStyle style, const char *prefix)
{
    static const char *const group_names[] = {"Record",     "Find a target", "Look",
                                              "Understand", "Keep",          "Watch"};
    out_text(out, "Sonde records what an app did, says why it was slow or large, and watches that "
                  "over time.\n\nUsage: sonde COMMAND [options]\n");
    for (size_t group = 0; group < COUNT_OF(group_names); group++) {
        bool is_first = true;
        for (const Command *const *command = all_commands; *command; command++) {
            if ((*command)->group != group ||
                !bytes_starts_with(bytes_of((*command)->name), prefix))
                continue;
            if (is_first)
                write_heading(out, style, group_names[group]);
            is_first = false;
            out_printf(out, "  %-13s %s\n", (*command)->name, (*command)->summary);
        }
    }
    out_text(out, "\nA recording is a path, - for standard input, a library id, or \"last\".\n"
                  "`sonde COMMAND --help` has each command's options and examples.\n");
}

/* Writes `text` from HELP_COLUMN on. The line so far has `used` columns. */
static void write_wrapped(Out *out, size_t used, const char *text)
{
    bool is_first = true;
    for (Bytes rest = bytes_of(text), word; (word = bytes_cut_word(&rest)).len; is_first = false) {
        if (is_first ? used + 2 > HELP_COLUMN : used + 1 + word.len > HELP_WIDTH) {
            out_byte(out, '\n');
            used = 0;
        }
        size_t gap = used < HELP_COLUMN ? HELP_COLUMN - used : 1;
        out_repeat(out, ' ', gap);
        out_bytes(out, word);
        used += gap + word.len;
    }
    out_byte(out, '\n');
}

static void write_option(Out *out, const Option *option)
{
    const char *shape = option->kind == OPTION_FLAG              ? "--%s"
                        : option->kind == OPTION_OPTIONAL_CHOICE ? "--%s [%s]"
                                                                 : "--%s %s";
    const char *lead =
        option->letter ? (char[]){' ', ' ', '-', option->letter, ',', ' ', 0} : "      ";
    const char *spelling = arena_printf(out->arena, shape, option->name, option->value);
    out_printf(out, "%s%s", lead, spelling);
    write_wrapped(out, strlen(lead) + strlen(spelling), option->help);
}

void help_write_command(Out *out, OutputStyle style, const Command *command)
{
    out_printf(out, "%s.\n\nUsage: sonde %s %s\n", command->summary, command->name, command->usage);
    if (command->description)
        out_printf(out, "\n%.*s\n", BYTES_ARG(bytes_trim(bytes_of(command->description))));

    write_heading(out, style, "Options");
    const Option *option;
    for (OptionWalk walk = {command}; (option = arguments_next(&walk));)
        write_option(out, option);
    write_option(out, &(Option){"help", 'h', OPTION_FLAG, NULL, "Show this help"});

    write_heading(out, style, "Examples");
    for (Bytes rest = bytes_of(command->examples); rest.len;) {
        Bytes line = bytes_cut(&rest, '\n');
        out_printf(out, "  %.*s\n", BYTES_ARG(line));
    }
}
