/* The JavaScript samples of a JSON trace. */
#include "base/clock.h"
#include "import/text/chrome.h"

static Scripts *scripts_of(Chrome *chrome)
{
    if (!chrome->scripts)
        chrome->scripts = scripts_new(chrome->import->scratch, chrome->trackers->model);
    return chrome->scripts;
}

/* Chunks come from the profiler's own thread; the first event is on the one that it samples. */
bool chrome_apply_profile(Chrome *chrome, const ChromeEvent *event)
{
    Bytes name = model_text(chrome->trackers->model, event->name);
    bool is_whole = bytes_is(name, "CpuProfile");
    if (!is_whole &&
        (event->phase != 'P' || (!bytes_is(name, "Profile") && !bytes_is(name, "ProfileChunk"))))
        return false;
    JsonToken data = json_member((JsonToken){TOKEN_OBJECT, event->args}, "data");
    uint64_t key = is_whole ? event->position : hash_combine((uint64_t)event->pid, event->id);
    Scripts *scripts = scripts_of(chrome);
    ScriptProfile *profile = scripts_profile(scripts, key, chrome_thread(chrome, event), NULL);
    if (is_whole) {
        scripts_read_profile(scripts, profile, json_member(data, "cpuProfile"));
        return true;
    }
    if (bytes_is(name, "Profile"))
        profile->ts = event->ts;
    scripts_read_chunk(scripts, profile, data);
    return true;
}

/* A sample need not say its process. */
static Utid thread_of_sample(Chrome *chrome, JsonToken sample)
{
    ChromeEvent owner = {.pid = json_whole(json_member(sample, "pid"), CELL_NULL),
                         .tid = json_whole(json_member(sample, "tid"), 0)};
    return owner.pid == CELL_NULL ? threads_get(chrome->trackers->threads, owner.tid)
                                  : chrome_thread(chrome, &owner);
}

static void read_listed_samples(Chrome *chrome, ChromeSamples listed)
{
    ScriptTree *tree = NULL;
    JsonScan scan = json_scan_inside(listed.samples);
    while (json_scan_item(&scan)) {
        JsonToken sample = json_scan_value(&scan), frame = json_member(sample, "sf");
        int64_t ts = json_scaled(json_member(sample, "ts"), NS_PER_US, CELL_NULL);
        if (!frame.type || ts == CELL_NULL) {
            chrome->unusable += !scan.failed;
            continue;
        }
        Scripts *scripts = scripts_of(chrome);
        if (!tree) {
            tree = ARENA_NEW(chrome->import->scratch, ScriptTree);
            scripts_read_stack_frames(scripts, tree, listed.frames);
        }
        Utid utid = thread_of_sample(chrome, sample);
        uint64_t key = hash_combine((uintptr_t)tree, utid);
        scripts_add_sample(scripts, scripts_profile(scripts, key, utid, tree), ts, frame);
    }
}

void chrome_finish_samples(Chrome *chrome)
{
    for (size_t at = 0; at < chrome->listed_samples.len; at++)
        read_listed_samples(chrome, chrome->listed_samples.items[at]);
    if (chrome->scripts)
        scripts_finish(chrome->scripts);
}
