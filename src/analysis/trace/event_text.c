#include "analysis/trace/event_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/args.h"
#include "model/notes.h"
#include "model/schema_core.h"
#include "model/schema_trace.h"
#include "model/task_state.h"

/* A layout is words with spaces between them, and a word is left out if the event lacks one of its
 * fields. A field is {name}, or {name:c} where c is a Style. Other events list all their fields. */
typedef enum {
    STYLE_PLAIN = 0,
    STYLE_OR_ZERO = 'z', /* Readers need the word, so a missing field is a zero. */
    STYLE_HEX = 'x',     /* Or the symbol, where an address has one. */
    STYLE_UNSIGNED_32 = 'u',
    STYLE_THREE_DIGITS = '3',
    STYLE_LETTER = 'c',
    STYLE_TASK_STATE = 's',
    STYLE_HANDLED = 'h',
    STYLE_SOFTIRQ = 'q',
    STYLE_BEGIN_OR_END = 'b',
    STYLE_DEVICE = 'd',
    STYLE_PAGES_IN_BYTES = 'p',
} Style;

#define MARK "tracing_mark_write"
#define CLOCK "{name} state={state} cpu_id={cpu_id}"
#define WORK "work struct {work:x}"
#define SOFTIRQ "vec={vec} [action={vec:q}]"
#define VENDOR_MARK "{type:c}|{pid}|{name}|{value}"

// clang-format off
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long layouts continue on the next line. */
static const struct {
    const char *event, *layout, *printed_name;
} layouts[] = {
    {"sched_switch", "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio:z}"
        " prev_state={prev_state:s} ==> next_comm={next_comm} next_pid={next_pid} next_prio={next_prio:z}"},
    {"print", "{buf}", MARK},
    {"sched_wakeup", "comm={comm} pid={pid} prio={prio} target_cpu={target_cpu:3}"},
    {"sched_blocked_reason", "pid={pid} iowait={io_wait} caller={caller:x}"},
    {"binder_transaction", "transaction={debug_id:u} dest_node={target_node:u} dest_proc={to_proc}"
        " dest_thread={to_thread} reply={reply} flags=0x{flags:x} code=0x{code:x}"},
    {"binder_transaction_received", "transaction={debug_id:u}"},
    {"binder_transaction_alloc_buf", "transaction={debug_id:u} data_size={data_size}"
        " offsets_size={offsets_size}"},
    {"clock_set_rate", CLOCK},
    {"clock_enable", CLOCK},
    {"clock_disable", CLOCK},
    {"clk_set_rate", "{name} {rate}"},
    {"irq_handler_entry", "irq={irq} name={name}"},
    {"irq_handler_exit", "irq={irq} ret={ret:h}"},
    {"softirq_entry", SOFTIRQ},
    {"softirq_exit", SOFTIRQ},
    {"hrtimer_expire_entry", "function={function:x}"},
    {"workqueue_activate_work", WORK},
    {"workqueue_execute_start", WORK ": function {function:x}"},
    {"workqueue_execute_end", WORK},
    {"workqueue_queue_work", "work struct={work:x} function={function:x} workqueue={workqueue:x}"
        " req_cpu={req_cpu} cpu={cpu}"},
    {"mm_filemap_add_to_page_cache", "dev {s_dev:d} ino {i_ino:x} page=0000000000000000 pfn={pfn}"
        " ofs={index:p}"},
    {"cgroup_attach_task", "dst_root={dst_root} dst_id={dst_id} cgroup={cname} dst_level={dst_level}"
        " dst_path={dst_path} pid={pid} comm={comm}"},
    {MARK, "{trace_begin:b}|{pid}|{trace_name}"},
    {"dpu_" MARK, VENDOR_MARK, MARK},
    {"g2d_" MARK, VENDOR_MARK, MARK},
    {"panel_write_generic", VENDOR_MARK},
    {"samsung_" MARK, "{trace_type:c}|{pid}|{trace_name}|{value}"},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
// clang-format on

typedef struct {
    Out *out;
    const Model *model, *raw;
    ArgSetId args;
} Printer;

static uint32_t kernel_of(const Printer *printer)
{
    return task_state_kernel_version(notes_text(printer->model, METADATA_RELEASE));
}

static void write_task_state(const Printer *printer, uint64_t bits)
{
    TaskState state = task_state_from_bits((uint16_t)bits, kernel_of(printer));
    for (const char *letter = state.text; *letter; letter++) {
        if (letter > state.text && *letter != '+')
            out_byte(printer->out, '|');
        out_byte(printer->out, (uint8_t)*letter);
    }
    if (!state.text[0])
        out_byte(printer->out, '?');
}

static void write_number(const Printer *printer, const Arg *arg, Style style)
{
    enum { MINOR_BITS = 20, PAGE_BITS = 12 };
    static const char *const softirqs[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                           "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    Out *out = printer->out;
    uint64_t bits = (uint64_t)arg->integer;
    if (style == STYLE_HEX)
        out_printf(out, "%" PRIx64, bits);
    else if (style == STYLE_UNSIGNED_32)
        out_uint(out, (uint32_t)bits);
    else if (style == STYLE_THREE_DIGITS)
        out_printf(out, "%03" PRId64, arg->integer);
    else if (style == STYLE_LETTER && bits > ' ' && bits <= '~')
        out_byte(out, (uint8_t)bits);
    else if (style == STYLE_TASK_STATE)
        write_task_state(printer, bits);
    else if (style == STYLE_HANDLED)
        out_text(out, bits ? "handled" : "unhandled");
    else if (style == STYLE_SOFTIRQ && bits < COUNT_OF(softirqs))
        out_text(out, softirqs[bits]);
    else if (style == STYLE_BEGIN_OR_END)
        out_byte(out, bits ? 'B' : 'E');
    else if (style == STYLE_DEVICE)
        out_printf(out, "%" PRIu64 ":%" PRIu64, bits >> MINOR_BITS,
                   bits & ((1U << MINOR_BITS) - 1));
    else if (style == STYLE_PAGES_IN_BYTES)
        out_uint(out, bits << PAGE_BITS);
    else if (arg->type == ARG_INT)
        out_int(out, arg->integer);
    else
        out_uint(out, bits);
}

static void write_value(const Printer *printer, const Arg *arg, Style style)
{
    if (arg->type == ARG_TEXT) {
        Bytes text = model_text(printer->raw, arg->text);
        out_bytes(printer->out, bytes_take(text, text.len - bytes_ends_with(text, "\n")));
    } else if (arg->type == ARG_REAL) {
        out_real(printer->out, arg->real);
    } else if (arg->type != ARG_NULL) {
        write_number(printer, arg, style);
    }
}

/* False if the event lacks one of its fields. */
static bool write_word(const Printer *printer, Bytes word)
{
    out_byte(printer->out, ' ');
    out_bytes(printer->out, bytes_cut(&word, '{'));
    while (word.len > 0) {
        Bytes field = bytes_cut(&word, '}');
        StrId key = strpool_find(printer->raw->store.strings, bytes_cut(&field, ':'));
        Style style = field.len ? (Style)field.ptr[0] : STYLE_PLAIN;
        Arg arg;
        if (key.index && args_find(printer->raw, printer->args, key, &arg))
            write_value(printer, &arg, style);
        else if (style == STYLE_OR_ZERO)
            out_byte(printer->out, '0');
        else
            return false;
        out_bytes(printer->out, bytes_cut(&word, '{'));
    }
    return true;
}

static void write_layout(const Printer *printer, Bytes layout)
{
    while (layout.len > 0) {
        size_t before = printer->out->len;
        if (!write_word(printer, bytes_cut(&layout, ' ')))
            printer->out->len = before;
    }
}

/* The bits' names differ from one kernel to the next, so only the lack of any gets its word. */
static void write_allocation_flags(const Printer *printer, uint64_t flags)
{
    if (flags != 0)
        out_printf(printer->out, "0x%" PRIx64, flags);
    else
        out_text(printer->out,
                 kernel_of(printer) < KERNEL_VERSION_OF(4, 6) ? "GFP_NOWAIT" : "none");
}

static void write_all_fields(const Printer *printer)
{
    ArgReader reader = args_read(printer->raw, printer->args);
    for (Arg arg; args_next(&reader, &arg);) {
        Bytes key = model_text(printer->raw, arg.key);
        out_printf(printer->out, " %.*s=", BYTES_ARG(key));
        if (bytes_is(key, "gfp_flags") && arg.type != ARG_TEXT)
            write_allocation_flags(printer, (uint64_t)arg.integer);
        else
            write_value(printer, &arg, STYLE_PLAIN);
    }
}

/* Readers take the first hyphen for the end of the name. */
static void write_task(Out *out, const Model *model, Utid utid)
{
    enum { NAME_WIDTH = 16 };
    ThreadRow thread = utid < thread_row_count(model) ? thread_row(model, utid) : thread_blank();
    Bytes name = thread.tid == 0 ? BYTES("<idle>") : model_text(model, thread.name);
    name = name.len ? name : BYTES("<unknown>");
    out_repeat(out, ' ', NAME_WIDTH - MIN_OF(name.len, (size_t)NAME_WIDTH));
    for (size_t i = 0; i < name.len; i++)
        out_byte(out, name.ptr[i] == '-' ? '_' : name.ptr[i]);
    out_printf(out, "-%-5" PRId64, thread.tid);
    int64_t pid = thread.upid == NO_ROW ? 0 : process_pid(model, thread.upid);
    if (pid == 0)
        out_text(out, " (-----)");
    else
        out_printf(out, " (%5" PRId64 ")", pid);
}

void event_text_write(Out *out, const Model *model, const Model *raw, RowId event)
{
    int64_t ts = ftrace_event_ts(raw, event);
    write_task(out, model, ftrace_event_utid(raw, event));
    out_printf(out, " [%03" PRId64 "] .... %" PRId64 ".%06" PRId64 ": ",
               ftrace_event_cpu(raw, event), (int64_t)(ts / NS_PER_SECOND),
               (int64_t)(ts % NS_PER_SECOND / 1000));
    Printer printer = {
        .out = out, .model = model, .raw = raw, .args = ftrace_event_arg_set_id(raw, event)};
    const char *name = model_cstring(raw, ftrace_event_name(raw, event));
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (strcmp(name, layouts[i].event) == 0) {
            out_printf(out, "%s:", layouts[i].printed_name ? layouts[i].printed_name : name);
            write_layout(&printer, bytes_of(layouts[i].layout));
            return;
        }
    }
    out_printf(out, "%s:", name);
    write_all_fields(&printer);
}
