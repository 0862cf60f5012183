#include "analysis/profile/flame.h"
#include "export/profile_export.h"

static void write_folded(const ProfileExport *job)
{
    if (!job->is_whole)
        monitor_warn(job->monitor,
                     "the run failed or was cut off, and folded stacks have no place to say so\n"
                     "Give `trend add` and `diff --check` the recording itself.");
    flame_write_folded(job->arena, &(Flame){.profile = job->profile}, job->out);
}

static bool run(const Export *export, Error *err)
{
    return export_profile(export, NEEDS_STACKS, write_folded, err);
}

const Exporter folded_exporter = {
    .name = "folded",
    .summary = "Folded stacks, for flamegraph.pl and most viewers",
    .endings = ".folded .collapsed",
    .takes_profile = true,
    .run = run,
};
