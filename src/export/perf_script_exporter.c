/* The text of `perf script`, which nearly every viewer of profiles reads. Most take only the
 * first event that they meet, so the main one comes first, whole. */
#include "base/clock.h"
#include "codec/escape.h"
#include "export/profile_export.h"

typedef struct {
    const ProfileExport *job;
    Bytes *frame_lines; /* By function; made when first needed. */
    Out *scratch;
} Writer;

static Bytes frame_line(Writer *writer, uint32_t index)
{
    if (writer->frame_lines[index].ptr)
        return writer->frame_lines[index];
    const Profile *profile = writer->job->profile;
    const ProfileFunction *function = &profile->functions.items[index];
    Bytes library = profile_text(profile, function->library);
    uint64_t address;
    if (!bytes_to_hex(profile_text(profile, function->address), &address))
        address = 0;
    Out *line = writer->scratch;
    line->len = 0;
    out_printf(line, "\t%16llx ", (unsigned long long)address);
    escape_terminal(line,
                    function->unknown ? BYTES("[unknown]") : profile_text(profile, function->name));
    out_text(line, " (");
    escape_terminal(line, library.len ? library : BYTES("[unknown]"));
    out_text(line, ")\n");
    return writer->frame_lines[index] = arena_copy(writer->job->arena, out_contents(line));
}

static void write_sample(Writer *writer, Bytes event, const ProfileSample *sample)
{
    const Profile *profile = writer->job->profile;
    const ProfileThread *thread = &profile->threads.items[sample->entry.thread];
    Bytes name =
        bytes_trim(profile_text(profile, thread->name.index ? thread->name : thread->process));
    Out *out = writer->job->out;
    int64_t ts = MAX_OF(sample->ts, 0);

    escape_terminal(out, name.len ? name : BYTES("unknown"));
    if (thread->pid >= 0)
        out_printf(out, " %lld/%lld ", (long long)thread->pid, (long long)MAX_OF(thread->tid, 0));
    else
        out_printf(out, " %lld ", (long long)MAX_OF(thread->tid, 0));
    if (sample->cpu >= 0)
        out_printf(out, "[%03d] ", sample->cpu);
    out_printf(out, "%lld.%09lld: %lld %.*s:\n", (long long)(ts / NS_PER_SECOND),
               (long long)(ts % NS_PER_SECOND), (long long)sample->entry.weight, BYTES_ARG(event));
    for (uint32_t at = sample->entry.stack; at != PROFILE_ROOT;
         at = profile->stacks.items[at].parent)
        out_bytes(out, frame_line(writer, profile->stacks.items[at].function));
    out_byte(out, '\n');
}

static Bytes event_word(Arena *arena, Bytes name)
{
    Out *word = out_to_memory(arena);
    escape_terminal(word, name);
    for (size_t at = 0; at < word->len; at++)
        word->data[at] = word->data[at] == ' ' ? '_' : word->data[at];
    return out_contents(word);
}

static void write_script(const ProfileExport *job)
{
    Writer writer = {job, ARENA_ARRAY(job->arena, Bytes, job->profile->functions.len),
                     out_to_memory(job->arena)};
    if (job->comment.len)
        out_printf(job->out, "# %.*s\n", BYTES_ARG(job->comment));
    const ProfileMeasure *measure;
    for (size_t index = 0; (measure = export_measure(job, index)); index++) {
        Bytes event = event_word(job->arena, profile_text(job->profile, measure->name));
        for (size_t at = 0; at < measure->timeline.len; at++)
            write_sample(&writer, event, &measure->timeline.items[at]);
        for (size_t at = 0; measure->timeline.len == 0 && at < measure->entries.len; at++)
            write_sample(&writer, event,
                         &(ProfileSample){.cpu = -1, .entry = measure->entries.items[at]});
    }
}

static bool run(const Export *export, Error *err)
{
    return export_profile(export, NEEDS_TIMES_AND_ADDRESSES, write_script, err);
}

const Exporter perf_script_exporter = {
    .name = "perf-script",
    .summary = "Each sample as text, like the output of `perf script`",
    .endings = ".perf .perf.txt",
    .takes_profile = true,
    .run = run,
};
