/* V8's .cpuprofile, from Chrome's DevTools, a WebView or Node. */
#include "import/text/javascript.h"
#include "model/threads.h"

static Match match_cpuprofile(Bytes head)
{
    bool has_tree = json_head_has(head, "\"nodes\"") || json_head_has(head, "\"head\"");
    return has_tree && bytes_contains(head, "\"functionName\"") && !bytes_contains(head, "\"ph\":")
               ? MATCH_CERTAIN
               : MATCH_NONE;
}

static bool read_cpuprofile(Import *import, Error *err)
{
    JsonToken document;
    if (!json_document(import, &document, err))
        return false;
    if (bytes_contains(import->input.head, "\"selfSize\""))
        return error_set(err, ERROR_UNSUPPORTED,
                         "this is V8's heap profile, which Sonde does not read\n"
                         "Open it in the Memory panel of Chrome's DevTools.");
    /* The DevTools protocol wraps it. */
    JsonToken wrapped = json_member(document, "profile");
    Threads *threads = threads_new(import->scratch, import->model);
    threads_treat_zero_as_ordinary(threads);
    Utid utid = threads_get_in(threads, 0, 0);
    threads_set_name(threads, utid, model_intern(import->model, BYTES("JavaScript")),
                     THREAD_NAME_OTHER);
    Scripts *scripts = scripts_new(import->scratch, import->model);
    ScriptProfile *profile = scripts_profile(scripts, 0, utid, NULL);
    scripts_read_profile(scripts, profile, wrapped.type ? wrapped : document);
    if (profile->samples.len == 0)
        return error_set(err, ERROR_CORRUPT,
                         "the profile has a call tree but no samples, which come after it\n"
                         "Save or copy it again.");
    scripts_finish(scripts);
    return true;
}

const Format cpuprofile_format = {
    .name = "cpuprofile",
    .title = "V8 .cpuprofile",
    .match = match_cpuprofile,
    .read = read_cpuprofile,
};
