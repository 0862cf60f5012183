#include "model/merge.h"
#include "support/test.h"

/* Otherwise a new column would be null in every trace of several machines. */
static void every_reference_has_a_target(void **state)
{
    const Model *model = model_new(*state);
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const TableSpec *spec = model->store.tables[id].spec;
        for (const ColumnSpec *column = spec->columns; column < spec->columns + spec->column_count;
             column++)
            if (column->kind == COLUMN_REF && !merge_knows_reference(id, column->name))
                fail_msg("model/merge.c needs a rule for %s.%s", spec->name, column->name);
    }
}

TEST_MAIN(TEST(every_reference_has_a_target))
