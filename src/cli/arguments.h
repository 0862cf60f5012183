/* Reads a command's words into an Invocation, as its description directs. */
#pragma once

#include "cli/command.h"

/* `words` ends with NULL. Sets `*wants_help` instead, if they ask for help. */
bool arguments_parse(Invocation *call, char **words, bool *wants_help, Error *err);

/* Visits a command's options: for (OptionWalk walk = {command}; (o = arguments_next(&walk));) */
typedef struct {
    const Command *command;
    size_t list, position;
    bool owes_force; /* A command that writes a file has --force as its last option. */
} OptionWalk;

const Option *arguments_next(OptionWalk *walk);
