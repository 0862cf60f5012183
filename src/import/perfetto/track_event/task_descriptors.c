#include "import/perfetto/track_event/task_descriptors.h"

#include <stdio.h>

#include "import/message.h"

/* Where Chrome leaves names out for privacy, it gives only these kinds. */
enum { CHROME_TYPE = 1, CHROME_RENDERER = 2, CHROME_EXTENSION = 40 };

static const char *const process_kinds[] = {
    [1] = "Browser",
    [CHROME_RENDERER] = "Renderer",
    [3] = "Utility",
    [4] = "Zygote",
    [5] = "SandboxHelper",
    [6] = "Gpu",
    [7] = "PpapiPlugin",
    [8] = "PpapiBroker",
    [9] = "Service: network.mojom.NetworkService",
    [10] = "Service: tracing.mojom.TracingService",
    [11] = "Service: storage.mojom.StorageService",
    [12] = "Service: audio.mojom.AudioService",
    [13] = "Service: data_decoder.mojom.DataDecoderService",
    [17] = "Service: video_capture.mojom.VideoCaptureService",
    [CHROME_EXTENSION] = "Extension Renderer",
};

static const char *const thread_kinds[] = {
    [1] = "CrProcessMain",
    [2] = "ChromeIOThread",
    [3] = "ThreadPoolBackgroundWorker&",
    [4] = "ThreadPoolForegroundWorker&",
    [5] = "ThreadPoolSingleThreadForegroundBlocking&",
    [6] = "ThreadPoolSingleThreadBackgroundBlocking&",
    [7] = "ThreadPoolService",
    [8] = "Compositor",
    [9] = "VizCompositorThread",
    [10] = "CompositorTileWorker&",
    [11] = "ServiceWorkerThread&",
    [12] = "NetworkService",
    [13] = "Chrome_ChildIOThread",
    [14] = "Chrome_IOThread",
    [15] = "CrBrowserMain",
    [16] = "CrRendererMain",
    [17] = "CrUtilityMain",
    [18] = "CrGpuMain",
    [19] = "CacheThread_BlockFile",
    [20] = "Media",
    [21] = "AudioOutputDevice",
    [22] = "AudioInputDevice",
    [23] = "GpuMemoryThread",
    [24] = "GpuVSyncThread",
    [26] = "BrowserWatchdog",
    [32] = "GpuWatchdog",
    [42] = "VSyncThread",
    [50] = "MemoryInfra",
    [51] = "StackSamplingProfiler",
    [52] = "CompositorGpuThread",
};

void task_descriptors_apply_thread(Trackers *trackers, Utid utid, Bytes descriptor, Bytes chrome)
{
    enum { OLD_TYPE = 4, NAME = 5 };
    Model *model = trackers->model;
    Bytes name = proto_find(descriptor, NAME).bytes;
    uint64_t kind =
        chrome.len ? proto_find(chrome, CHROME_TYPE).value : proto_find(descriptor, OLD_TYPE).value;
    threads_set_name(trackers->threads, utid,
                     message_name(model, kind, thread_kinds, COUNT_OF(thread_kinds)),
                     THREAD_NAME_DESCRIPTOR_TYPE);
    if (name.len)
        threads_set_name(trackers->threads, utid, model_intern(model, name),
                         THREAD_NAME_DESCRIPTOR);
}

/* A renderer's labels are the titles of its pages. */
static void add_labels(Model *model, Upid upid, Bytes descriptor)
{
    enum { LABELS = 8, MOST_LABELS = 64 };
    Arg labels[MOST_LABELS];
    size_t count = 0;
    Bytes text;
    for (ProtoReader all = proto_reader(descriptor);
         count < MOST_LABELS && message_next_bytes(&all, LABELS, &text); count++) {
        char key[48];
        snprintf(key, sizeof key, "chrome.process_label[%u]", (unsigned)count);
        labels[count] = arg_text(model_intern_cstring(model, key), model_intern(model, text));
        labels[count].flat_key = model_intern(model, BYTES("chrome.process_label"));
    }
    process_set_arg_set_id(model, upid,
                           args_extend(model, process_arg_set_id(model, upid), labels, count));
}

static void add_chrome_details(Trackers *trackers, Upid upid, Bytes chrome)
{
    enum { HOST_APP = 4, CRASH_ID = 5 };
    Message fields;
    message_read(&fields, chrome);
    if (message_has(&fields, HOST_APP))
        trackers_add_process_arg(
            trackers, upid, "chrome.host_app_package_name",
            arg_text(NO_STR, model_intern(trackers->model, message_bytes(&fields, HOST_APP))));
    if (message_has(&fields, CRASH_ID))
        trackers_add_process_arg(trackers, upid, "chrome.crash_trace_id",
                                 arg_unsigned(NO_STR, message_uint(&fields, CRASH_ID)));
}

void task_descriptors_apply_process(Trackers *trackers, Upid upid, Bytes descriptor, Bytes chrome)
{
    enum { OLD_TYPE = 4, NAME = 6, START = 7 };
    Model *model = trackers->model;
    Message process;
    message_read(&process, descriptor);
    if (message_bytes(&process, NAME).len)
        threads_set_process_name(trackers->threads, upid,
                                 model_intern(model, message_bytes(&process, NAME)),
                                 PROCESS_NAME_DESCRIPTOR);
    if (message_int(&process, START) > 0 && process_start_ts(model, upid) == CELL_NULL)
        process_set_start_ts(model, upid, message_int(&process, START));

    uint64_t kind =
        chrome.len ? proto_find(chrome, CHROME_TYPE).value : message_uint(&process, OLD_TYPE);
    StrId label = message_name(model, kind, process_kinds, COUNT_OF(process_kinds));
    /* A renderer's own name is that of a sandbox, the same for all. */
    bool is_renderer = kind == CHROME_RENDERER || kind == CHROME_EXTENSION;
    threads_set_process_name(trackers->threads, upid, label,
                             is_renderer ? PROCESS_NAME_RENDERER_LABEL : PROCESS_NAME_CHROME_LABEL);
    if (label.index)
        trackers_add_process_arg(trackers, upid, "chrome.process_type", arg_text(NO_STR, label));
    add_labels(model, upid, descriptor);
    add_chrome_details(trackers, upid, chrome);
}
