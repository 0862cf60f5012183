#include "trend/budgets.h"

#include <math.h>

#include "base/suggest.h"
#include "codec/lines.h"
#include "codec/wildcard.h"
#include "trend/measure.h"

enum { PERCENT = 100 };

static const char *const OPERATORS[] = {[RULE_AT_MOST] = "<=",
                                        [RULE_AT_LEAST] = ">=",
                                        [RULE_THRESHOLD] = " threshold ",
                                        [RULE_IGNORE] = " ignore"};

static bool starts_with_operator(Bytes text, RuleKind kind)
{
    return bytes_is_ignoring_case(bytes_take(text, strlen(OPERATORS[kind])), OPERATORS[kind]);
}

/* A comment cannot start before the operator, since the names of slices hold # for a number. */
static Bytes without_comment(Bytes line)
{
    if (bytes_starts_with(line, "#"))
        return BYTES("");
    bool is_past_name = false;
    for (size_t at = 0; at < line.len; at++) {
        Bytes rest = bytes_skip(line, at);
        if (is_past_name && bytes_starts_with(rest, " #"))
            return bytes_take(line, at);
        for (RuleKind kind = 0; kind < COUNT_OF(OPERATORS); kind++)
            is_past_name |= starts_with_operator(rest, kind);
        is_past_name |= line.ptr[0] == '[' && bytes_starts_with(rest, "] #");
    }
    return line;
}

/* Zero unless the line is "version N". */
static int64_t version_of(Bytes line)
{
    int64_t version;
    bool is_version = bytes_is_ignoring_case(bytes_cut_word(&line), "version") &&
                      bytes_to_int(bytes_cut_word(&line), &version);
    line = bytes_trim(line);
    return is_version && (line.len == 0 || line.ptr[0] == '#') ? version : 0;
}

static bool parse_scope(Arena *arena, Bytes inside, Rule *scope, Error *err)
{
    Out *name = out_to_memory(arena);
    StringList labels = {0};
    bool is_in_brackets = false; /* Those of a benchmark's parameters, as in start[mode=COLD]. */
    for (Bytes word; (word = bytes_cut_word(&inside)).len > 0;) {
        size_t equals = bytes_find_byte(word, '='), opening = bytes_find_byte(word, '[');
        bool is_label = !is_in_brackets && equals < opening;
        is_in_brackets =
            (is_in_brackets || opening < equals) && !is_label && !bytes_contains(word, "]");
        if (is_label)
            VEC_PUSH(arena, &labels, arena_cstring(arena, word));
        else if (labels.len > 0)
            VEC_LAST(&labels) = arena_printf(arena, "%s %.*s", VEC_LAST(&labels), BYTES_ARG(word));
        else
            out_printf(name, "%s%.*s", name->len ? " " : "", BYTES_ARG(word));
    }
    scope->series = name->len ? out_cstring(name) : "*";
    return (scope->labels = names_join_labels(arena, labels, err)) != NULL;
}

static bool parse_amount(Bytes text, Rule *rule, Error *err)
{
    if (rule->kind == RULE_IGNORE)
        return true;
    if (rule->kind != RULE_THRESHOLD)
        return measure_parse_quantity(text, &rule->amount, &rule->unit, err);
    if (!bytes_ends_with(text, "%") ||
        !bytes_to_real(bytes_trim(bytes_take(text, text.len - 1)), &rule->amount) ||
        rule->amount < 0)
        return error_set(err, ERROR_USAGE, "a threshold is a percentage such as 10%%");
    rule->amount /= PERCENT;
    return true;
}

/* A name may hold an operator, as operator<= and array<3> do, but none of these before a number. */
static bool holds_rule(Bytes name)
{
    static const char *const marks[] = {"<=", ">=", " <", " >", " threshold "};
    for (; name.len > 0; name = bytes_skip(name, 1)) {
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            Bytes rest = bytes_trim(bytes_skip(name, strlen(marks[i])));
            if (bytes_is_ignoring_case(bytes_take(name, strlen(marks[i])), marks[i]) &&
                rest.len > 0 &&
                bytes_find_byte(BYTES("0123456789+-."), rest.ptr[0]) != BYTES_NOT_FOUND)
                return true;
        }
    }
    return false;
}

/* The last operator counts, since a name may hold one too. */
static bool parse_rule(Arena *arena, Bytes line, Rule *rule, Error *err)
{
    for (size_t at = line.len; at-- > 1;) {
        for (RuleKind kind = 0; kind < COUNT_OF(OPERATORS); kind++) {
            Bytes amount = bytes_trim(bytes_skip(line, at + strlen(OPERATORS[kind])));
            if (!starts_with_operator(bytes_skip(line, at), kind) ||
                (kind == RULE_IGNORE && amount.len > 0))
                continue;
            /* Read as one rule, it would match no figure, and the limit would be lost in silence.
             */
            if (kind >= RULE_THRESHOLD && holds_rule(bytes_take(line, at)))
                return error_set(err, ERROR_USAGE,
                                 "\"%.*s\" has more than one rule\n"
                                 "Write one rule a line, and start a comment with #.",
                                 BYTES_ARG(line));
            rule->kind = kind;
            rule->figure = arena_cstring(arena, bytes_trim(bytes_take(line, at)));
            return parse_amount(amount, rule, err);
        }
    }
    error_set(err, ERROR_USAGE, "\"%.*s\" is not a rule", BYTES_ARG(line));
    return error_hint(err, "Write FIGURE <= LIMIT, FIGURE >= LIMIT, FIGURE threshold 10%% or "
                           "FIGURE ignore.");
}

bool budgets_parse(Arena *arena, Bytes text, Rules *rules, Error *err)
{
    Rule scope = {.series = "*", .labels = ""};
    for (size_t number = 1; text.len > 0; number++) {
        Bytes line = lines_cut(&text);
        line = line.len ? without_comment(bytes_of(names_clean(arena, line))) : line;
        int64_t version = version_of(line);
        if (version > BUDGETS_VERSION)
            return error_set(err, ERROR_USAGE,
                             "the budgets have version %lld, and this Sonde knows version %d\n"
                             "Use a newer Sonde.",
                             (long long)version, BUDGETS_VERSION);
        if (line.len == 0 || version == BUDGETS_VERSION)
            continue;
        Rule rule = scope;
        rule.line = number;
        bool is_scope = bytes_starts_with(line, "[") && bytes_ends_with(line, "]");
        if (is_scope ? !parse_scope(arena, bytes_slice(line, 1, line.len - 2), &scope, err)
                     : !parse_rule(arena, line, &rule, err))
            return error_wrap(err, "budgets, line %zu", number);
        if (is_scope)
            scope.section_line = number;
        else
            VEC_PUSH(arena, rules, rule);
        if (rules->len > BUDGETS_MOST_RULES)
            return error_set(err, ERROR_USAGE, "budgets may have %d rules", BUDGETS_MOST_RULES);
    }
    return true;
}

static bool applies_to(const Rule *rule, const Series *series)
{
    return wildcard_match(bytes_of(rule->series), bytes_of(series->name)) &&
           names_have_labels(series->labels, rule->labels);
}

Rules budgets_for_series(Arena *arena, const Rules *rules, const Series *series)
{
    Rules own = {0};
    for (size_t i = 0; i < rules->len; i++)
        if (applies_to(&rules->items[i], series))
            VEC_PUSH(arena, &own, rules->items[i]);
    return own;
}

bool budgets_rule_matches_any(const Rule *rule, const History *history)
{
    for (size_t i = 0; i < history->tracks.len; i++)
        if (history_track_matches(&history->tracks.items[i], rule->figure))
            return true;
    return false;
}

void budgets_mark_used(Rules *rules, const History *history)
{
    for (size_t i = 0; i < rules->len; i++) {
        Rule *rule = &rules->items[i];
        rule->is_used = rule->is_used || budgets_rule_matches_any(rule, history);
    }
}

double budgets_least_change(const Rules *rules, const Track *track, double otherwise)
{
    for (size_t i = rules->len; i-- > 0;) {
        const Rule *rule = &rules->items[i];
        if ((rule->kind == RULE_THRESHOLD || rule->kind == RULE_IGNORE) &&
            history_track_matches(track, rule->figure))
            return rule->kind == RULE_IGNORE ? INFINITY : rule->amount;
    }
    return otherwise;
}

Direction budgets_direction(const Rules *rules, const Track *track)
{
    bool has[COUNT_OF(OPERATORS)] = {0};
    for (size_t i = 0; i < rules->len; i++)
        has[rules->items[i].kind] |= history_track_matches(track, rules->items[i].figure);
    return has[RULE_AT_MOST] == has[RULE_AT_LEAST] ? DIRECTION_UNKNOWN
           : has[RULE_AT_MOST]                     ? DIRECTION_LOWER
                                                   : DIRECTION_HIGHER;
}

/* As it is written between the brackets. */
static const char *section_text(Arena *arena, const char *series, const char *labels)
{
    char *text = arena_printf(arena, "%s%s%s", series, *labels ? " " : "", labels);
    for (char *comma = strchr(text + strlen(series), ','); comma; comma = strchr(comma, ','))
        *comma = ' ';
    return text;
}

/* The name is at fault if no series has it, and otherwise a label. */
static const char *find_near_section(Arena *arena, const Rule *rule, const SeriesList *all)
{
    Suggestion name = {.typed = bytes_of(rule->series)}, labels = {.typed = bytes_of(rule->labels)};
    bool has_name = false;
    for (size_t i = 0; i < all->len; i++) {
        suggest_consider(&name, all->items[i].name);
        if (!wildcard_match(name.typed, bytes_of(all->items[i].name)))
            continue;
        has_name = true;
        suggest_consider(&labels, all->items[i].labels);
        for (Bytes rest = bytes_of(all->items[i].labels); rest.len > 0;)
            suggest_consider(&labels, arena_cstring(arena, bytes_cut(&rest, ',')));
    }
    if (has_name)
        return labels.best ? section_text(arena, rule->series, labels.best) : "";
    return name.best ? section_text(arena, name.best, rule->labels) : "";
}

bool budgets_write_unmatched(Arena *arena, const Rules *rules, const SeriesList *all,
                             JsonWriter *json)
{
    bool has_any = false;
    json_begin_array(json, "unmatched_sections");
    for (size_t i = 0; i < rules->len; i++) {
        const Rule *rule = &rules->items[i];
        bool is_matched = i > 0 && rule->section_line == rule[-1].section_line;
        for (size_t s = 0; s < all->len && !is_matched; s++)
            is_matched = applies_to(rule, &all->items[s]);
        if (is_matched)
            continue;
        has_any = true;
        json_begin_object(json, NULL);
        json_put_string(json, "status", "missing");
        json_put_int(json, "line", (int64_t)rule->section_line);
        json_put_string(json, "name", section_text(arena, rule->series, rule->labels));
        json_put_string(json, "near", find_near_section(arena, rule, all));
        json_end_object(json);
    }
    json_end_array(json);
    return has_any;
}
