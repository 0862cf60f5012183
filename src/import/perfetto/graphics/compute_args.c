#include "import/perfetto/graphics/compute_args.h"

/* A driver's own values, each with its name. */
static void add_named_values(ArgWriter *args, const Sequence *sequence, Bytes parent,
                             uint32_t field)
{
    enum { NAME_IID = 1, NAME, SIGNED, UNSIGNED, REAL, TEXT, TEXT_IID };
    Model *model = args->model;
    Message value;
    for (ProtoReader all = proto_reader(parent); message_next(&all, field, &value);) {
        Arg arg = {.key = message_has(&value, NAME)
                              ? model_intern(model, message_bytes(&value, NAME))
                              : sequence_text(sequence, model, INTERNED_COMPUTE_ARG_NAMES,
                                              message_uint(&value, NAME_IID))};
        if (message_has(&value, SIGNED))
            arg = arg_int(arg.key, message_int(&value, SIGNED));
        else if (message_has(&value, UNSIGNED))
            arg = (Arg){.key = arg.key, .type = ARG_UINT, .integer = message_int(&value, UNSIGNED)};
        else if (message_has(&value, REAL))
            arg = arg_real(arg.key, message_double(&value, REAL));
        else if (message_has(&value, TEXT))
            arg = arg_text(arg.key, model_intern(model, message_bytes(&value, TEXT)));
        else
            arg = arg_text(arg.key, sequence_text(sequence, model, INTERNED_STRINGS,
                                                  message_uint(&value, TEXT_IID)));
        if (arg.key.index && (arg.type != ARG_TEXT || arg.text.index))
            VEC_PUSH(args->arena, &args->list, arg);
    }
}

void compute_args_add_kernel(ArgWriter *args, const Sequence *sequence, uint64_t iid)
{
    enum { VALUES = 5 };
    static const NamedField fields[] = {{2, "kernel_name", FORM_TEXT},
                                        {3, "kernel_demangled_name", FORM_TEXT},
                                        {4, "arch", FORM_TEXT},
                                        {0}};
    const Interned *kernel = sequence_find(sequence, INTERNED_COMPUTE_KERNELS, iid);
    if (!kernel)
        return;
    arg_writer_fields(args, NULL, fields, kernel->message);
    add_named_values(args, sequence, kernel->message, VALUES);
}

void compute_args_add_launch(ArgWriter *args, const Sequence *sequence, Bytes launch)
{
    enum { VALUES = 3 };
    static const NamedField sides[] = {
        {1, "x", FORM_UINT}, {2, "y", FORM_UINT}, {3, "z", FORM_UINT}, {0}};
    static const NamedField fields[] = {{1, "grid_size", FORM_MESSAGE, .fields = sides},
                                        {2, "workgroup_size", FORM_MESSAGE, .fields = sides},
                                        {0}};
    arg_writer_fields(args, "launch", fields, launch);
    add_named_values(args, sequence, launch, VALUES);
}
