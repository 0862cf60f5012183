#include "cli/command.h"

#include "cli/arguments.h"

static const GivenOption *last_given(const Invocation *call, const char *name)
{
    for (size_t i = call->given.len; i-- > 0;)
        if (strcmp(call->given.items[i].option->name, name) == 0)
            return &call->given.items[i];
    return NULL;
}

bool option_given(const Invocation *call, const char *name)
{
    return last_given(call, name) != NULL;
}

const char *option_text(const Invocation *call, const char *name, const char *fallback)
{
    const GivenOption *given = last_given(call, name);
    return given ? given->text : fallback;
}

int64_t option_int(const Invocation *call, const char *name, int64_t fallback)
{
    const GivenOption *given = last_given(call, name);
    return given ? given->integer : fallback;
}

double option_real(const Invocation *call, const char *name, double fallback)
{
    const GivenOption *given = last_given(call, name);
    return given ? given->real : fallback;
}

StringList option_all(const Invocation *call, const char *name)
{
    StringList values = {0};
    for (size_t i = 0; i < call->given.len; i++)
        if (strcmp(call->given.items[i].option->name, name) == 0)
            VEC_PUSH(call->arena, &values, call->given.items[i].text);
    return values;
}

StringList option_split(const Invocation *call, const char *name)
{
    StringList values = option_all(call, name), parts = {0};
    for (size_t i = 0; i < values.len; i++) {
        for (Bytes rest = bytes_of(values.items[i]); rest.len;) {
            Bytes part = bytes_trim(bytes_cut(&rest, ','));
            if (part.len)
                VEC_PUSH(call->arena, &parts, arena_cstring(call->arena, part));
        }
    }
    return parts;
}

size_t option_top(const Invocation *call, size_t fallback)
{
    size_t top = (size_t)option_int(call, "top", (int64_t)fallback);
    return top ? top : SIZE_MAX;
}

void option_imply(Invocation *call, const char *name, const char *text)
{
    const Option *option;
    for (OptionWalk walk = {call->command}; (option = arguments_next(&walk));)
        if (strcmp(option->name, name) == 0)
            VEC_PUSH(call->arena, &call->given, (GivenOption){option, text});
}
