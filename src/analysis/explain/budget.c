#include "analysis/explain/budget.h"

#include "analysis/trace/lookup.h"

static uint32_t add_item(Budget *budget, const BudgetItem *item)
{
    const Charge *charge = &item->charge;
    uint64_t key = hash_combine(intmap_pair(item->parent, charge->cause),
                                intmap_pair(charge->slice.index, charge->detail.index));
    key = hash_combine(key, intmap_pair(charge->inner.index, charge->slowness));
    bool added;
    uint64_t *id =
        intmap_slot(budget->arena, &budget->item_ids, hash_combine(key, charge->peer), &added);
    if (added) {
        *id = budget->items.len;
        VEC_PUSH(budget->arena, &budget->items, (BudgetItem){*charge, item->parent});
    }

    BudgetItem *sum = &budget->items.items[*id];
    sum->dur = wrapping_add(sum->dur, item->dur);
    bool has_others =
        sum->charge.has_others || charge->has_others || sum->charge.other != charge->other;
    if (span_length(item->longest) > span_length(sum->longest)) {
        sum->charge = *charge;
        sum->longest = item->longest;
    }
    sum->charge.has_others = has_others;
    if (item->parent == BUDGET_TOP) {
        budget->total = wrapping_add(budget->total, item->dur);
        budget->by_cause[charge->cause] = wrapping_add(budget->by_cause[charge->cause], item->dur);
    }
    return (uint32_t)*id;
}

uint32_t budget_charge(Budget *budget, uint32_t parent, const Charge *charge, TimeSpan span)
{
    return add_item(budget, &(BudgetItem){*charge, parent, span_length(span), span});
}

void budget_add(Budget *sum, const Budget *part)
{
    uint32_t *new_ids = ARENA_ARRAY(part->arena, uint32_t, part->items.len);
    for (size_t i = 0; i < part->items.len; i++) {
        BudgetItem item = part->items.items[i];
        item.parent = item.parent == BUDGET_TOP ? BUDGET_TOP : new_ids[item.parent];
        new_ids[i] = add_item(sum, &item);
    }
    sum->inferred = wrapping_add(sum->inferred, part->inferred);
    IntMapEntry entry;
    for (size_t at = 0; intmap_next(&part->samples_by_frame, &at, &entry);)
        *intmap_slot(sum->arena, &sum->samples_by_frame, entry.key, NULL) += entry.value;
}

Cause budget_main_cause(const Budget *budget, const int64_t usual[CAUSE_COUNT])
{
    Cause main = CAUSE_UNEXPLAINED;
    int64_t most = INT64_MIN;
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        int64_t excess = wrapping_sub(budget->by_cause[cause], usual ? usual[cause] : 0);
        if (budget->by_cause[cause] > 0 && excess > most) {
            main = (Cause)cause;
            most = excess;
        }
    }
    return main;
}
