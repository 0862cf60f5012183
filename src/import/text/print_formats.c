#include "import/text/print_formats.h"

#include <assert.h>

#include "base/vec.h"
#include "store/strpool.h"

/* A pattern is literal text with fields in braces, by their names in the catalog:
 *
 *     {pid}           a number, in decimal or after "0x"
 *     {flags:x}       a number in hex
 *     {ret:no|yes}    one of these words, which stands for its position
 *     {state:w}       a number, or else any word
 *     {caller:f}      a function's name, without its offset
 *     {comm:s}        text, which may hold spaces and so runs up to the next literal
 *     {}              whatever comes before the next literal
 *
 * Each literal is searched for, so fields that no handler needs and that vendors add can be left
 * out. An event's patterns are tried in order. */
typedef struct {
    FtraceId id;
    const char *pattern;
    const char *name; /* If it is printed under another than the catalog's. */
} Spelling;

#define TASK "comm={comm:s} pid={pid}"
#define TRACE_CMD_TASK "{comm:s}:{pid} ["
#define FENCE " timeline={timeline:s} context={context} seqno={seqno}"
#define HEAP_CHANGE "heap_name={heap_name:s}, len={len}, total_allocated={total_allocated}"
#define RSS_OWNER "mm_id={mm_id} curr={curr}"

// clang-format off
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long patterns continue on the next line. */
static const Spelling spellings[] = {
    {FTRACE_SCHED_SWITCH, "prev_comm={prev_comm:s} prev_pid={prev_pid} prev_state={prev_state:w}"
        " next_comm={next_comm:s} next_pid={next_pid} next_prio={next_prio}"},
    {FTRACE_SCHED_SWITCH, "{prev_comm:s}:{prev_pid} [{}] {prev_state:w}"
        " ==> {next_comm:s}:{next_pid} [{next_prio}]"},
    {FTRACE_SCHED_WAKING, TASK},
    {FTRACE_SCHED_WAKING, TRACE_CMD_TASK},
    {FTRACE_SCHED_WAKEUP, TASK},
    {FTRACE_SCHED_WAKEUP, TRACE_CMD_TASK},
    {FTRACE_SCHED_WAKEUP_NEW, TASK},
    {FTRACE_SCHED_WAKEUP_NEW, TRACE_CMD_TASK},
    {FTRACE_SCHED_BLOCKED_REASON, "pid={pid} iowait={io_wait} caller={caller:f}"},
    {FTRACE_SCHED_BLOCKED_REASON, "pid={pid} io_wait={io_wait} caller={caller:f}"},
    {FTRACE_SCHED_PROCESS_FREE, TASK},
    {FTRACE_TASK_NEWTASK, "pid={pid} comm={comm:s} clone_flags={clone_flags:x}"},
    {FTRACE_TASK_RENAME, "pid={pid} newcomm={newcomm:s} oom_score_adj="},
    {FTRACE_TASK_RENAME, " newcomm={newcomm:s} oom_score_adj="},

    {FTRACE_PRINT, "{buf:s}", "tracing_mark_write"},
    {FTRACE_PRINT, "{buf:s}", "0"},
    {FTRACE_PRINT, "{buf:s}"},

    {FTRACE_BINDER_TRANSACTION, "transaction={debug_id} dest_node={target_node}"
        " dest_proc={to_proc} dest_thread={to_thread} reply={reply} flags={flags} code={code}"},
    {FTRACE_BINDER_TRANSACTION_RECEIVED, "transaction={debug_id}"},
    {FTRACE_BINDER_TRANSACTION_ALLOC_BUF, " data_size={data_size} offsets_size={offsets_size}"},
    {FTRACE_BINDER_RETURN, "cmd={cmd}"},
    {FTRACE_BINDER_LOCK, ""},
    {FTRACE_BINDER_LOCKED, ""},
    {FTRACE_BINDER_UNLOCK, ""},

    {FTRACE_CPU_FREQUENCY, "state={state} cpu_id={cpu_id}"},
    {FTRACE_CPU_IDLE, "state={state} cpu_id={cpu_id}"},
    {FTRACE_CPU_FREQUENCY_LIMITS, "min={min_freq} max={max_freq} cpu_id={cpu_id}"},
    {FTRACE_CPU_FREQUENCY_LIMITS, "min_freq={min_freq} max_freq={max_freq} cpu_id={cpu_id}"},
    {FTRACE_GPU_FREQUENCY, "state={state} gpu_id={gpu_id}"},
    {FTRACE_KGSL_GPU_FREQUENCY, "gpu_freq={gpu_freq}Khz gpu_id={gpu_id}", "gpu_frequency"},
    {FTRACE_CLOCK_SET_RATE, "{name:s} state={state}"},
    {FTRACE_CLOCK_ENABLE, "{name:s} state={state}"},
    {FTRACE_CLOCK_DISABLE, "{name:s} state={state}"},
    {FTRACE_DEVFREQ_FREQUENCY, "dev_name={dev_name:s} freq={freq}"},
    {FTRACE_THERMAL_TEMPERATURE, "thermal_zone={thermal_zone:s} id={} temp={temp}"},
    {FTRACE_CDEV_UPDATE, "type={type:s} target={target}"},
    {FTRACE_NETIF_RECEIVE_SKB, "dev={name:s} skbaddr={} len={len}"},
    {FTRACE_NET_DEV_XMIT, "dev={name:s} skbaddr={} len={len} rc={rc}"},

    {FTRACE_IRQ_HANDLER_ENTRY, " name={name:s}"},
    {FTRACE_IRQ_HANDLER_EXIT, " ret={ret:unhandled|handled}"},
    {FTRACE_IRQ_HANDLER_EXIT, " ret={ret}"},
    {FTRACE_LOCAL_TIMER_ENTRY, ""},
    {FTRACE_LOCAL_TIMER_EXIT, ""},
    {FTRACE_SOFTIRQ_ENTRY, "vec={vec}"},
    {FTRACE_SOFTIRQ_EXIT, "vec={vec}"},
    {FTRACE_HRTIMER_EXPIRE_ENTRY, " function={function:f}"},
    {FTRACE_HRTIMER_EXPIRE_EXIT, ""},
    {FTRACE_WORKQUEUE_EXECUTE_START, " function {function:s}"},
    {FTRACE_WORKQUEUE_EXECUTE_END, ""},
    {FTRACE_SIGNAL_GENERATE, "sig={sig} pid={pid} grp="},
    {FTRACE_SIGNAL_DELIVER, "sig={sig}"},
    {FTRACE_CPUHP_ENTER, "cpu: {cpu} step: {idx}"},
    {FTRACE_CPUHP_MULTI_ENTER, "cpu: {cpu} step: {idx}"},
    {FTRACE_CPUHP_EXIT, "cpu: {cpu}"},

    {FTRACE_MM_VMSCAN_DIRECT_RECLAIM_BEGIN, "order={order} may_writepage={may_writepage}"},
    {FTRACE_MM_VMSCAN_DIRECT_RECLAIM_BEGIN, "order={order}"},
    {FTRACE_MM_VMSCAN_DIRECT_RECLAIM_END, "nr_reclaimed={nr_reclaimed}"},
    {FTRACE_MM_VMSCAN_MEMCG_RECLAIM_BEGIN, "order={order}"},
    {FTRACE_MM_VMSCAN_MEMCG_RECLAIM_END, "nr_reclaimed={nr_reclaimed}"},
    {FTRACE_MARK_VICTIM, "pid={pid}"},
    {FTRACE_OOM_SCORE_ADJ_UPDATE, "pid={pid} oom_score_adj={oom_score_adj}"},
    {FTRACE_RSS_STAT, RSS_OWNER " member={member} size={size}B"},
    {FTRACE_RSS_STAT, RSS_OWNER " type={member:MM_FILEPAGES|MM_ANONPAGES|MM_SWAPENTS|MM_SHMEMPAGES}"
        " size={size}B"},
    {FTRACE_RSS_STAT, RSS_OWNER " member={member} size={size}"},
    {FTRACE_RSS_STAT, "member={member} size={size}B"},
    {FTRACE_RSS_STAT, "size={size} member={member} curr={curr} mm_id={mm_id}"},
    {FTRACE_RSS_STAT, "member={member} size={size}"},
    {FTRACE_RSS_STAT_THROTTLED, RSS_OWNER " member={member} size={size}"},
    {FTRACE_ION_HEAP_GROW, HEAP_CHANGE},
    {FTRACE_ION_HEAP_SHRINK, HEAP_CHANGE},
    {FTRACE_ION_STAT, "buffer_id={buffer_id} len={len}B total_allocated={total_allocated}B"},
    {FTRACE_DMA_HEAP_STAT, "inode={inode} len={len}B total_allocated={total_allocated}B"},
    {FTRACE_GPU_MEM_TOTAL, "gpu_id={gpu_id} pid={pid} size={size}"},

    {FTRACE_DMA_FENCE_INIT, FENCE},
    {FTRACE_DMA_FENCE_EMIT, FENCE},
    {FTRACE_DMA_FENCE_SIGNALED, FENCE},
    {FTRACE_DMA_FENCE_WAIT_START, FENCE},
    {FTRACE_DMA_FENCE_WAIT_END, ""},
    {FTRACE_DRM_VBLANK_EVENT, "crtc={crtc}, seq={seq}"},
    {FTRACE_DRM_VBLANK_EVENT_DELIVERED, "crtc={crtc}, seq={seq}"},

    {FTRACE_WAKEUP_SOURCE_ACTIVATE, "{name:s} state="},
    {FTRACE_WAKEUP_SOURCE_DEACTIVATE, "{name:s} state="},
    {FTRACE_SUSPEND_RESUME, "{action:s}[{val}] {start:end|begin}"},
    {FTRACE_RPM_STATUS, "{name:s} status="
        "{status:RPM_ACTIVE|RPM_RESUMING|RPM_SUSPENDED|RPM_SUSPENDING|RPM_INVALID}"},
    {FTRACE_ANDROID_FS_DATAREAD_START, "entry_name {pathbuf:s}, offset {offset}, bytes {bytes},"
        " cmdline {}, ino {ino}"},
    {FTRACE_ANDROID_FS_DATAREAD_END, "ino {ino}, offset {offset}, bytes {bytes}"},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
// clang-format on

typedef enum {
    READ_NOTHING,
    READ_NUMBER,
    READ_HEX,
    READ_CHOICE,
    READ_WORD,
    READ_FUNCTION,
    READ_TEXT,
} Conversion;

/* A literal, and the field that follows it. */
typedef struct {
    Bytes literal;
    Conversion conversion;
    uint32_t field;
    Bytes choices;
    uint8_t terminator; /* The first byte of the next literal. */
} Piece;

struct PrintFormat {
    FtraceId id;
    VEC(Piece) pieces;
    const PrintFormat *alternative;
};

struct PrintFormats {
    StrPool *names;
    VEC(const PrintFormat *) by_name;
};

static uint32_t field_named(FtraceId id, Bytes name)
{
    CatalogEntry entry = ftrace_catalog_find(id);
    CatalogField field = {0};
    while (ftrace_catalog_next_field(&entry, &field) && !bytes_equal(field.name, name))
        continue;
    assert(field.name.len && field.number < MESSAGE_FIELD_LIMIT);
    return field.number;
}

static Conversion conversion_named(Bytes name)
{
    return name.len == 0         ? READ_NUMBER
           : bytes_is(name, "x") ? READ_HEX
           : bytes_is(name, "w") ? READ_WORD
           : bytes_is(name, "f") ? READ_FUNCTION
           : bytes_is(name, "s") ? READ_TEXT
                                 : READ_CHOICE;
}

static PrintFormat *compile(Arena *arena, const Spelling *spelling)
{
    PrintFormat *format = ARENA_NEW(arena, PrintFormat);
    format->id = spelling->id;
    for (Bytes rest = bytes_of(spelling->pattern); rest.len;) {
        Piece piece = {.literal = bytes_cut(&rest, '{')};
        piece.choices = bytes_cut(&rest, '}');
        Bytes name = bytes_cut(&piece.choices, ':');
        if (name.len) {
            piece.field = field_named(spelling->id, name);
            piece.conversion = conversion_named(piece.choices);
        }
        piece.terminator = rest.len ? rest.ptr[0] : ' ';
        VEC_PUSH(arena, &format->pieces, piece);
    }
    return format;
}

PrintFormats *print_formats_new(Arena *arena)
{
    PrintFormats *formats = ARENA_NEW(arena, PrintFormats);
    formats->names = strpool_new(arena);
    for (size_t i = COUNT_OF(spellings); i-- > 0;) {
        const Spelling *spelling = &spellings[i];
        Bytes name =
            spelling->name ? bytes_of(spelling->name) : ftrace_catalog_find(spelling->id).name;
        size_t index = strpool_intern(formats->names, name).index;
        VEC_EXTEND_TO(arena, &formats->by_name, index + 1);
        PrintFormat *format = compile(arena, spelling);
        format->alternative = formats->by_name.items[index];
        formats->by_name.items[index] = format;
    }
    return formats;
}

const PrintFormat *print_formats_find(const PrintFormats *formats, Bytes event)
{
    return formats->by_name.items[strpool_find(formats->names, event).index];
}

/* No value but text is longer than the kernel's longest symbol. The limit keeps a search for a
 * literal linear however often it occurs. */
static Bytes cut_value(Bytes *rest, uint8_t terminator)
{
    enum { LONGEST_VALUE = 512 };
    size_t start = 0, limit = MIN_OF(rest->len, (size_t)LONGEST_VALUE);
    while (start < limit && rest->ptr[start] == ' ')
        start++;
    size_t end = start;
    while (end < limit && rest->ptr[end] != ' ' && rest->ptr[end] != ',' &&
           rest->ptr[end] != terminator)
        end++;
    Bytes value = bytes_slice(*rest, start, end - start);
    *rest = bytes_skip(*rest, end);
    return value;
}

static bool to_number(Bytes text, uint64_t *value)
{
    int64_t decimal;
    if (!bytes_to_int(text, &decimal))
        return bytes_starts_with(text, "0x") && bytes_to_hex(text, value);
    *value = (uint64_t)decimal;
    return true;
}

static bool to_choice(Bytes text, Bytes choices, uint64_t *position)
{
    for (*position = 0; choices.len; ++*position)
        if (bytes_equal(bytes_cut(&choices, '|'), text))
            return true;
    return false;
}

/* Takes the piece's value off `rest`, unless it is text. */
static bool read_value(const Piece *piece, Bytes *rest, Message *fields)
{
    if (piece->conversion == READ_NOTHING || piece->conversion == READ_TEXT)
        return true;
    Bytes text = cut_value(rest, piece->terminator);
    uint64_t number;
    bool is_number = piece->conversion == READ_HEX      ? bytes_to_hex(text, &number)
                     : piece->conversion == READ_CHOICE ? to_choice(text, piece->choices, &number)
                                                        : to_number(text, &number);
    if (is_number)
        message_set_uint(fields, piece->field, number);
    else if (piece->conversion == READ_FUNCTION && text.len)
        message_set_bytes(fields, piece->field, bytes_cut(&text, '+'));
    else if (piece->conversion == READ_WORD && text.len)
        message_set_bytes(fields, piece->field, text);
    else
        return false;
    return true;
}

static size_t find_literal(Bytes text, Bytes literal)
{
    return bytes_equal(bytes_take(text, literal.len), literal) ? 0 : bytes_find(text, literal);
}

/* Finds the first occurrence of the literal that a valid value follows, since a name before it may
 * hold the literal too, as in "kworker/1:2:7". `before` is what was stepped over. */
static bool read_piece(const Piece *piece, Bytes *rest, Bytes *before, Message *fields)
{
    for (size_t at = 0; at <= rest->len; at++) {
        size_t distance = find_literal(bytes_skip(*rest, at), piece->literal);
        if (distance == BYTES_NOT_FOUND)
            return false;
        at += distance;
        Bytes after = bytes_skip(*rest, at + piece->literal.len);
        if (read_value(piece, &after, fields)) {
            *before = bytes_take(*rest, at);
            *rest = after;
            return true;
        }
    }
    return false;
}

static bool read_pieces(const PrintFormat *format, Bytes rest, Message *fields)
{
    message_clear(fields);
    uint32_t open_text = 0;
    for (size_t i = 0; i < format->pieces.len; i++) {
        const Piece *piece = &format->pieces.items[i];
        Bytes before;
        if (!read_piece(piece, &rest, &before, fields))
            return false;
        if (open_text)
            message_set_bytes(fields, open_text, bytes_trim(before));
        open_text = piece->conversion == READ_TEXT ? piece->field : 0;
    }
    if (open_text)
        message_set_bytes(fields, open_text, rest);
    return true;
}

bool print_format_read(const PrintFormat *format, Bytes text, FtraceId *id, Message *fields)
{
    while (format && !read_pieces(format, text, fields))
        format = format->alternative;
    if (format)
        *id = format->id;
    return format != NULL;
}
