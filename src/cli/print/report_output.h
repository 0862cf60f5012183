/* Prints a profile as `sonde report` does. */
#pragma once

#include "analysis/profile/graph.h"
#include "analysis/profile/report.h"

typedef struct {
    Arena *arena;
    Out *out;
    OutputStyle style;
    const Profile *profile;

    ReportKeys keys;
    ReportOrder order;
    size_t top;         /* The most rows of each measure. */
    double least_share; /* Rows and branches below this fraction are left out. */
    bool show_samples;
} ReportOutput;

/* A table for each measure, or for programs one list of rows. */
void report_print_rows(const ReportOutput *report);
void report_print_graph(const ReportOutput *report, GraphKind kind);
