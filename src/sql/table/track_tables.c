#include "sql/table/track_tables.h"

#include "model/args.h"
#include "model/tracks.h"
#include "model/whole.h"

enum { NO_OWNER = -1, MAX_COLUMNS = 10 };

typedef enum { OF_SLICES, OF_COUNTERS, OF_STATES } Contents;

typedef struct {
    const char *name;
    Contents contents;
    int owner; /* The column of `track` that must be set, and that comes last. */
    const char *doc;
} TrackTable;

static const TrackTable track_tables[TRACK_TABLE_COUNT] = {
    {"thread_track", OF_SLICES, track_column_utid, "Tracks of slices that belong to a thread"},
    {"process_track", OF_SLICES, track_column_upid, "Tracks of slices that belong to a process"},
    {"cpu_track", OF_SLICES, track_column_cpu, "Tracks of slices that belong to a CPU"},
    {"counter_track", OF_COUNTERS, NO_OWNER, "Tracks of counters"},
    {"thread_counter_track", OF_COUNTERS, track_column_utid,
     "Tracks of counters that belong to a thread"},
    {"process_counter_track", OF_COUNTERS, track_column_upid,
     "Tracks of counters that belong to a process"},
    {"cpu_counter_track", OF_COUNTERS, track_column_cpu, "Tracks of counters that belong to a CPU"},
    {"state_track", OF_STATES, NO_OWNER, "Tracks of states"},
    {"thread_state_track", OF_STATES, track_column_utid,
     "Tracks of states that belong to a thread"},
    {"process_state_track", OF_STATES, track_column_upid,
     "Tracks of states that belong to a process"},
};

/* Where a column comes from, unless from that column of `track`. */
enum { FROM_ID = -1, FROM_MACHINE = -2, FROM_DESCRIPTION = -3 };

typedef struct {
    const TrackTable *kind;
    TableSpec spec;
    ColumnSpec columns[MAX_COLUMNS];
    int sources[MAX_COLUMNS];
} Layout;

static Cell description_of(const Model *model, RowId track, StrId key)
{
    Arg arg;
    bool is_set = key.index && args_find(model, track_source_arg_set_id(model, track), key, &arg) &&
                  arg.type == ARG_TEXT;
    return is_set ? cell_from_text(arg.text) : CELL_NULL;
}

static Contents contents_of(const Model *model, RowId track)
{
    return track_is_counter(model, track) ? OF_COUNTERS
           : track_is_state(model, track) ? OF_STATES
                                          : OF_SLICES;
}

static bool load_tracks(Relation *relation, Error *err)
{
    (void)err;
    const Layout *layout = relation->load_context;
    const Model *model = relation->engine->model;
    const Table *tracks = track_table(model);
    StrId description = model_find(model, "description");
    StrId global_async = model_find(model, TRACK_TYPE_GLOBAL_ASYNC);
    int owner = layout->kind->owner;
    Table *table = table_new(relation->contents, &layout->spec);
    for (RowId track = 0; track < tracks->row_count; track++) {
        if (contents_of(model, track) != layout->kind->contents ||
            str_same(track_type(model, track), global_async) ||
            (owner != NO_OWNER && table_get(tracks, (size_t)owner, track) == CELL_NULL))
            continue;
        Cell *cell = table_add_row(table);
        for (size_t i = 0; i < layout->spec.column_count; i++, cell += TABLE_TAIL_STRIDE) {
            int source = layout->sources[i];
            if (source == FROM_DESCRIPTION)
                *cell = description_of(model, track, description);
            else if (source < 0)
                *cell = source == FROM_ID ? track : whole_cell(tracks, WHOLE_MACHINE, track);
            else
                *cell = table_get(tracks, (size_t)source, track);
        }
    }
    table_seal(table);
    relation->table = table;
    return true;
}

static void add_column(Layout *layout, int source, ColumnSpec column)
{
    layout->sources[layout->spec.column_count] = source;
    layout->columns[layout->spec.column_count++] = column;
}

static void copy_column(Layout *layout, int source)
{
    add_column(layout, source, track_spec.columns[source]);
}

const char *track_tables_name(size_t number)
{
    return track_tables[number].name;
}

void track_tables_set_up(Relation *relation, size_t number)
{
    const TrackTable *kind = &track_tables[number];
    Layout *layout = ARENA_NEW(relation->arena, Layout);
    *layout = (Layout){.kind = kind, .spec = {kind->name, kind->doc, layout->columns}};
    add_column(layout, FROM_ID, (ColumnSpec){"id", COLUMN_REF, COL_SORTED, "Its row of track"});
    copy_column(layout, track_column_name);
    copy_column(layout, track_column_type);
    copy_column(layout, track_column_parent_id);
    if (kind->owner == NO_OWNER)
        copy_column(layout, track_column_dimension_arg_set_id);
    copy_column(layout, track_column_source_arg_set_id);
    add_column(layout, FROM_MACHINE,
               (ColumnSpec){"machine_id", COLUMN_INT, COL_PLAIN, "Its machine"});
    if (kind->contents == OF_COUNTERS) {
        copy_column(layout, track_column_unit);
        add_column(layout, FROM_DESCRIPTION,
                   (ColumnSpec){"description", COLUMN_TEXT, COL_NULLABLE, "What it measures"});
    }
    if (kind->owner != NO_OWNER)
        copy_column(layout, kind->owner);
    relation_add_spec(relation, &layout->spec, relation->engine->model->store.strings);
    relation->load = load_tracks;
    relation->load_context = layout;
}
