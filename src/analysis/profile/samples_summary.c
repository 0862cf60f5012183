/* The summary's part on samples: what was sampled, where the weight is, and what is missing. */
#include "analysis/profile/health.h"
#include "analysis/profile/report.h"
#include "analysis/profile/shared.h"
#include "analysis/summary/summary.h"
#include "model/schema_profile.h"

enum { MOST_KEYS = 3, FIGURE_COLUMNS = 5 };

typedef struct {
    const char *key, *title;
    ReportKeys keys;
} Ranking;

static const Ranking RANKINGS[] = {
    {"processes", "By process", {{REPORT_PID, REPORT_PROCESS}, 2}},
    {"threads", "By thread", {{REPORT_PID, REPORT_TID, REPORT_COMM}, 3}},
    {"functions", "Hot functions", {{REPORT_DSO, REPORT_SYMBOL}, 2}},
};

static void add_ranking(const Summary *summary, Section *section, const Profile *profile,
                        const ProfileMeasure *measure, const Ranking *ranking)
{
    const ReportKeys *keys = &ranking->keys;
    bool has_totals = report_has_key(keys, REPORT_SYMBOL);
    const RowColumn figures[FIGURE_COLUMNS] = {
        {"share", has_totals ? "Self" : "Share", UNIT_SHARE},
        {"weight", measure->unit == UNIT_NS ? "Time" : "Weight", measure->unit},
        {"samples", has_totals ? "" : "Samples", UNIT_COUNT},
        {"total_share", "Total", UNIT_SHARE},
        {"total_weight", "", measure->unit},
    };
    size_t first_key = has_totals ? FIGURE_COLUMNS : FIGURE_COLUMNS - 2;
    RowColumn columns[FIGURE_COLUMNS + MOST_KEYS];
    memcpy(columns, figures, first_key * sizeof *columns);
    for (size_t i = 0; i < keys->len; i++)
        columns[first_key + i] = report_key_column(keys->items[i]);
    Sheet *sheet =
        document_table(section, ranking->key, ranking->title, columns, first_key + keys->len);

    ReportRows rows = report_rows(summary->scratch, profile, measure, keys, REPORT_BY_SELF);
    for (size_t at = 0; at < MIN_OF(rows.len, summary->rows) && rows.items[at].samples; at++) {
        const ReportRow *row = &rows.items[at];
        Value values[FIGURE_COLUMNS + MOST_KEYS] = {
            value_share((double)row->weight, (double)measure->weight),
            value_int(row->weight),
            value_int(row->samples),
            value_share((double)row->total_weight, (double)measure->weight),
            value_int(row->total_weight),
        };
        for (size_t i = 0; i < keys->len; i++) {
            Value value = report_key_value(profile, row, keys->items[i]);
            values[first_key + i] =
                keys->items[i] == REPORT_DSO ? value_text(bytes_basename(value.bytes)) : value;
        }
        document_row(sheet, values);
    }
}

static void add_measure(const Summary *summary, Section *section, const Profile *profile,
                        const ProfileMeasure *measure)
{
    ProfileHealth health = health_check(summary->scratch, profile, measure);
    double samples = (double)measure->samples;
    double lost = (double)measure->lost_samples;
    document_fact(section, (RowColumn){"event", "Event"},
                  value_text(profile_text(profile, measure->name)));
    document_fact(section, (RowColumn){"unit", ""}, value_string(units_name(measure->unit)));
    document_fact(section, (RowColumn){"samples", "Samples", UNIT_COUNT},
                  value_int(measure->samples));
    document_fact(
        section, (RowColumn){"weight", measure->unit == UNIT_NS ? "Time" : "Weight", measure->unit},
        value_int(measure->weight));
    document_fact(section, (RowColumn){"lost_share", "Lost samples", UNIT_SHARE},
                  value_share(lost, samples + lost));
    document_fact(section, (RowColumn){"unknown_share", "Unknown symbols", UNIT_SHARE},
                  value_share((double)health.unknown, samples));
    document_fact(section, (RowColumn){"broken_share", "Broken stacks", UNIT_SHARE},
                  health_knows_broken_share(&health) ? value_share((double)health.broken, samples)
                                                     : value_null());

    for (size_t i = 0; i < COUNT_OF(RANKINGS); i++)
        add_ranking(summary, section, profile, measure, &RANKINGS[i]);
    StringList notes = {0};
    health_describe(summary->scratch, measure, &health, &notes);
    const char *undecided = health_describe_undecided(summary->scratch, measure, &health);
    if (undecided)
        VEC_PUSH(summary->scratch, &notes, undecided);
    for (size_t i = 0; i < notes.len; i++)
        document_note(section, "%s", notes.items[i]);
}

static void add_events(Section *section, const Profile *profile)
{
    static const RowColumn COLUMNS[] = {
        {"event", "Event"},
        {"samples", "Samples", UNIT_COUNT},
        {"weight", "Weight", UNIT_COUNT},
        {"unit", "Unit"},
    };
    Sheet *sheet = document_table(section, "events", "All events", COLUMNS, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < profile->measures.len; i++) {
        const ProfileMeasure *measure = &profile->measures.items[i];
        if (measure->is_sampled) {
            document_row(sheet, (Value[]){value_text(profile_text(profile, measure->name)),
                                          value_int(measure->samples), value_int(measure->weight),
                                          value_string(units_name(measure->unit))});
        }
    }
}

static bool add_samples(const Summary *summary, Error *err)
{
    if (perf_sample_row_count(summary->model) == 0)
        return true;
    const Profile *profile = profile_shared_samples(summary->model, summary->app, err);
    if (!profile)
        return false;
    const ProfileMeasure *main_measure = profile_main_measure(profile);
    if (!main_measure)
        return true;

    Section *section = document_section(summary->document, "samples", "Samples");
    add_measure(summary, section, profile, main_measure);
    if (profile->measures.len > 1)
        add_events(section, profile);
    for (size_t i = 0; i < profile->measures.len; i++) {
        const ProfileMeasure *measure = &profile->measures.items[i];
        if (measure->is_waiting && measure != main_measure && measure->entries.len > 0) {
            add_measure(summary, document_section(summary->document, "off_cpu", "Off the CPU"),
                        profile, measure);
            break;
        }
    }
    return true;
}

const SummaryPart samples_summary = {.order = 20, .add = add_samples};
