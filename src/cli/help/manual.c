#include "cli/help/manual.h"

#include "cli/arguments.h"
#include "cli/help/help.h"
#include "config.h"

typedef struct {
    const char *term, *meaning;
} Definition;

static const Definition EXIT_CODES[] = {
    {"0", "Done."}, {"1", "Failed."}, {"2", "Wrong usage."}, {"3", "A regression was found."}, {0},
};

static const Definition VARIABLES[] = {
    {"SONDE_HOME", "Holds the library and the cache, instead of the platform's usual places."},
    {"SONDE_CACHE_SIZE", "The most that the cache may hold."},
    {"SONDE_PLANNER", "Set it to off to leave all SQL to SQLite, which is slower."},
    {"SONDE_THREADS", "How many threads to use. Results do not depend on it."},
    {"ANDROID_SERIAL", "The device that is meant when none is named."},
    {"SONDE_TREND_DB, SONDE_TREND_SERVER", "Stand in for --db and --server."},
    {"SONDE_TREND_TOKEN", "The token that commands give a trend server."},
    {"SONDE_TREND_READ_TOKEN, SONDE_TREND_WRITE_TOKEN", "The tokens that a trend server accepts."},
    {"NO_COLOR", "Turns off bold and colour."},
    {"TMPDIR", "Where compressed and piped input is unpacked."},
    {0},
};

/* Writes each line so that roff prints it as it is, and a reader can paste it into a shell. */
static void write_lines(Out *out, const char *text)
{
    for (Bytes rest = bytes_of(text); rest.len;) {
        Bytes line = bytes_cut(&rest, '\n');
        out_text(out, line.len == 0 ? ".sp" : line.ptr[0] == '.' ? "\\&" : "");
        for (size_t i = 0; i < line.len; i++) {
            const char *escape = line.ptr[i] == '\\'   ? "\\e"
                                 : line.ptr[i] == '-'  ? "\\-"
                                 : line.ptr[i] == '\'' ? "\\(aq"
                                 : line.ptr[i] == '`'  ? "\\(ga"
                                                       : NULL;
            if (escape)
                out_text(out, escape);
            else
                out_byte(out, line.ptr[i]);
        }
        out_byte(out, '\n');
    }
}

static void write_definition(Out *out, Definition definition)
{
    out_text(out, ".TP\n.B\n");
    write_lines(out, definition.term);
    write_lines(out, definition.meaning);
}

static void write_section(Out *out, const char *heading, const Definition *definitions)
{
    out_printf(out, ".SH %s\n", heading);
    for (; definitions->term; definitions++)
        write_definition(out, *definitions);
}

static void write_command(Out *out, const Command *command)
{
    out_printf(out, ".SS sonde %s\n", command->name);
    write_lines(out, arena_printf(out->arena, "%s.", command->summary));
    out_printf(out, ".PP\n.B sonde %s\n", command->name);
    write_lines(out, command->usage);
    if (command->description) {
        out_text(out, ".PP\n");
        write_lines(out, command->description);
    }

    const Option *option;
    for (OptionWalk walk = {command}; (option = arguments_next(&walk));) {
        const char *spelling = help_option_spelling(out->arena, option);
        write_definition(out, (Definition){spelling, option->help});
    }

    out_text(out, ".PP\nExamples:\n.RS 2\n.nf\n");
    write_lines(out, command->examples);
    out_text(out, ".fi\n.RE\n");
}

void manual_write(Out *out)
{
    /* It has no date, so that every build of one version gives the same page. */
    out_text(out, ".TH SONDE 1 \"\" \"Sonde " SONDE_VERSION "\"\n.nh\n.ad l\n"
                  ".SH NAME\nsonde \\- record what an app did, and say why it was slow or large\n"
                  ".SH SYNOPSIS\n.B sonde\nCOMMAND [options]\n"
                  ".SH DESCRIPTION\n" HELP_PURPOSE "\n.PP\n");
    write_lines(out, HELP_RECORDINGS "\nIts format is found from its content.\n"
                                     "Results go to standard output, warnings to standard error.");
    for (CommandGroup group = 0; group <= GROUP_WATCH; group++) {
        out_printf(out, ".SH COMMANDS: %s\n", help_group_name(group));
        for (const Command *const *command = all_commands; *command; command++)
            if ((*command)->group == group)
                write_command(out, *command);
    }
    write_section(out, "EXIT STATUS", EXIT_CODES);
    write_section(out, "ENVIRONMENT", VARIABLES);
    out_text(out, ".SH SEE ALSO\nThe guides and the reference, in share/doc/sonde below the "
                  "prefix that Sonde is installed in.\n");
}
