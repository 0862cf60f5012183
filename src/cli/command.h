/* A command of the program. To add one, write src/cli/commands/NAME.c, which defines
 * `const Command NAME_command`. Parsing, help and suggestions all come from that description. */
#pragma once

#include "base/monitor.h"
#include "base/vec.h"
#include "codec/rows.h"

typedef enum {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_OUTPUT, /* A file to write. options/overwrite.c says what it may replace. */
    OPTION_INT,
    OPTION_PERCENT,  /* "5" or "5%". Read with option_real, as 5. */
    OPTION_DURATION, /* Read with option_int, as nanoseconds. */
    OPTION_SIZE,     /* Read with option_int, as bytes. */
    OPTION_CHOICE,   /* One of the words in `value`: "caller|callee". */
    /* The same, but the word may be left out, which means the first. */
    OPTION_OPTIONAL_CHOICE,
    OPTION_WORDS, /* Takes every following word up to the next option. */
} OptionKind;

typedef struct {
    const char *name; /* Without its dashes. NULL ends a list. */
    char letter;      /* Or 0. */
    OptionKind kind;
    const char *value; /* How help shows the value: "FILE". */
    const char *help;
    int64_t least, most; /* Of a whole number, a percentage or a size. A zero `most` is no limit. */
} Option;

typedef enum {
    GROUP_RECORD,
    GROUP_TARGET,
    GROUP_LOOK,
    GROUP_UNDERSTAND,
    GROUP_KEEP,
    GROUP_WATCH,
} CommandGroup;

typedef enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_REGRESSION } ExitCode;

enum { COMMAND_MAX_OPTION_LISTS = 8, COMMAND_ANY_NUMBER = -1 };

typedef struct Invocation Invocation;

typedef struct {
    const char *name; /* "report", or two words: "trend add". */
    /* Optional names, between spaces. Started under one, the program runs this command. */
    const char *aliases;
    CommandGroup group;
    const char *summary;     /* One line, without a full stop. */
    const char *usage;       /* What follows the name: "RECORDING [options]". */
    const char *description; /* Optional paragraphs, already wrapped. */
    const char *examples;    /* One a line. */
    const Option *options[COMMAND_MAX_OPTION_LISTS]; /* Its own list, then shared ones. */
    const char *lacks; /* Optional. Said after an unknown option, if another program has more. */
    int min_arguments, max_arguments;
    bool takes_program; /* Words after "--" go to `program`, not to `arguments`. */
    /* Optional. Calls option_imply for the files that are meant when none is named. */
    void (*imply)(Invocation *call);
    /* For a command whose options choose what its output is: the name of that FileKind, or NULL if
     * they choose none. */
    const char *(*output_kind)(const Invocation *call);
    bool (*run)(Invocation *call, Error *err);
} Command;

typedef struct {
    const Option *option;
    const char *text;
    int64_t integer; /* For a choice, its position. */
    double real;
    size_t arguments_before; /* How many of the command's arguments came before it. */
} GivenOption;

struct Invocation {
    const Command *command;
    Arena *arena;
    StringList arguments;
    StringList program; /* Followed by a NULL, as argv is. */
    VEC(GivenOption) given;

    Out *out;           /* Standard output. It is flushed and checked after the command. */
    OutputStyle style;  /* From --format and the terminal. */
    Monitor *monitor;   /* Standard error. */
    ExitCode exit_code; /* For a command that succeeds with something other than EXIT_DONE. */
};

extern const Command *const all_commands[]; /* Ends with NULL. */

/* --format, for the option lists of commands that print results. */
extern const Option format_options[];
/* The same with Markdown, for a command that prints a Document for people. */
extern const Option markdown_format_options[];

/* Values were checked while parsing. Where an option is repeated, the last one counts. */
bool option_given(const Invocation *call, const char *name);
const char *option_text(const Invocation *call, const char *name, const char *fallback);
int64_t option_int(const Invocation *call, const char *name, int64_t fallback);
double option_real(const Invocation *call, const char *name, double fallback);
/* Every value given, in order. */
StringList option_all(const Invocation *call, const char *name);
/* The same, with each value split at commas. */
StringList option_split(const Invocation *call, const char *name);
/* --top, where 0 means all and gives SIZE_MAX. */
size_t option_top(const Invocation *call, size_t fallback);

/* Acts as if the user had given a text option. */
void option_imply(Invocation *call, const char *name, const char *text);
