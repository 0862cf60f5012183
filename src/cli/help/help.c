#include "cli/help/help.h"

#include "cli/arguments.h"

enum { HELP_COLUMN = 28, HELP_WIDTH = 100 };

const char *help_group_name(CommandGroup group)
{
    static const char *const names[] = {"Record",     "Find a target", "Look",
                                        "Understand", "Keep",          "Watch"};
    return names[group];
}

const char *help_option_spelling(Arena *arena, const Option *option)
{
    const char *shape = option->kind == OPTION_FLAG              ? "%s--%s"
                        : option->kind == OPTION_OPTIONAL_CHOICE ? "%s--%s [%s]"
                                                                 : "%s--%s %s";
    const char *letter = option->letter ? arena_printf(arena, "-%c, ", option->letter) : "";
    return arena_printf(arena, shape, letter, option->name, option->value);
}

static void write_heading(Out *out, OutputStyle style, const char *heading)
{
    out_byte(out, '\n');
    rows_write_heading(out, style, bytes_of(heading));
    out_byte(out, '\n');
}

void help_write_overview(Out *out, OutputStyle style, const char *prefix)
{
    out_text(out, HELP_PURPOSE "\n\nUsage: sonde COMMAND [options]\n");
    for (CommandGroup group = 0; group <= GROUP_WATCH; group++) {
        bool is_first = true;
        for (const Command *const *command = all_commands; *command; command++) {
            if ((*command)->group != group ||
                !bytes_starts_with(bytes_of((*command)->name), prefix))
                continue;
            if (is_first)
                write_heading(out, style, help_group_name(group));
            is_first = false;
            out_printf(out, "  %-16s %s\n", (*command)->name, (*command)->summary);
        }
    }
    out_text(out, "\n" HELP_RECORDINGS "\n"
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
    const char *lead = option->letter ? "  " : "      ";
    const char *spelling = help_option_spelling(out->arena, option);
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
