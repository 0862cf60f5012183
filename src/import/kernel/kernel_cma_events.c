/* Allocations of contiguous memory, and the pages that were moved to make room. Android's older
 * kernels sum those in the last event. Newer ones report each range as they go. */
#include "import/arg_writer.h"
#include "import/kernel/kernel_event.h"

static const char *const moved_keys[] = {"cma_nr_migrated", "cma_nr_reclaimed", "cma_nr_mapped"};

static const NamedField summed_fields[] = {
    {6, "cma_name", FORM_TEXT},
    {10, "cma_pfn", FORM_UINT},
    {2, "cma_req_pages", FORM_UINT},
    {8, "cma_nr_migrated", FORM_UINT},
    {9, "cma_nr_reclaimed", FORM_UINT},
    {7, "cma_nr_mapped", FORM_UINT},
    {3, "cma_nr_isolate_fail", FORM_UINT},
    {4, "cma_nr_migrate_fail", FORM_UINT},
    {5, "cma_nr_test_fail", FORM_UINT},
    {0},
};
static const NamedField finish_fields[] = {
    {1, "cma_name", FORM_TEXT}, {2, "cma_pfn", FORM_UINT}, {4, "cma_req_pages", FORM_UINT}, {0}};

typedef struct {
    uint64_t pages[COUNT_OF(moved_keys)];
    bool is_reported;
} Moved;

typedef struct {
    ArgWriter args;
    VEC(Moved) moved; /* By utid. */
} Cma;

static Moved *moved_by(const KernelEvent *event)
{
    Cma *cma = event->state;
    VEC_EXTEND_TO(cma->args.arena, &cma->moved, (size_t)event->utid + 1);
    return &cma->moved.items[event->utid];
}

static SliceEvent slice_of(const KernelEvent *event)
{
    return arg_writer_slice(&((Cma *)event->state)->args, event->ts,
                            tracks_of_thread(event->trackers->tracks, event->utid),
                            model_intern(event->model, BYTES("mm_cma_alloc")));
}

static void on_start(const KernelEvent *event)
{
    *moved_by(event) = (Moved){0};
    SliceEvent slice = slice_of(event);
    slices_begin(event->trackers->slices, &slice);
}

static void on_range(const KernelEvent *event)
{
    enum { FIRST_COUNT = 3 };
    Moved *moved = moved_by(event);
    for (uint32_t i = 0; i < COUNT_OF(moved_keys); i++)
        moved->pages[i] += event_uint(event, FIRST_COUNT + i);
    moved->is_reported = true;
}

static void on_end(const KernelEvent *event)
{
    ArgWriter *args = &((Cma *)event->state)->args;
    const Moved *moved = moved_by(event);
    for (size_t i = 0; moved->is_reported && i < COUNT_OF(moved_keys); i++)
        arg_writer_add(args, moved_keys[i], arg_unsigned(NO_STR, moved->pages[i]));
    arg_writer_message(args, event->rule, &event->fields);
    SliceEvent slice = slice_of(event);
    slices_end(event->trackers->slices, &slice);
}

static void start(Trackers *trackers, KernelRoute *routes)
{
    Cma *cma = ARENA_NEW(trackers->arena, Cma);
    cma->args = arg_writer_new(trackers->arena, trackers->model);
    routes[FTRACE_CMA_ALLOC_START] = (KernelRoute){on_start, cma};
    routes[FTRACE_MM_ALLOC_CONTIG_MIGRATE_RANGE_INFO] = (KernelRoute){on_range, cma};
    routes[FTRACE_CMA_ALLOC_INFO] = (KernelRoute){on_end, cma, summed_fields};
    routes[FTRACE_CMA_ALLOC_FINISH] = (KernelRoute){on_end, cma, finish_fields};
}

const KernelGroup kernel_cma_events = {start};
