#include "sql/table/condition.h"

#include <math.h>

#include "sql/table/sort.h"

enum { VERDICT_SLOTS = 16384, NUMBER_TEXT_SIZE = 40 };

#define LOWEST_KEY (CELL_NULL + 1)
#define NO_KEYS ((KeyRange){INT64_MAX, CELL_NULL})
#define ALL_KEYS ((KeyRange){LOWEST_KEY, INT64_MAX})
#define ANY_KEY_OR_NULL ((KeyRange){CELL_NULL, INT64_MAX})
#define TWO_TO_THE_63 0x1p63

static bool is_pattern(int op)
{
    return op == SQLITE_INDEX_CONSTRAINT_GLOB || op == SQLITE_INDEX_CONSTRAINT_LIKE;
}

static bool is_null_test(int op)
{
    return op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
}

bool condition_supports(FieldType type, int op)
{
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_NE:
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return type != FIELD_ANY;
    default:
        return is_pattern(op) ? type == FIELD_TEXT : is_null_test(op) && type != FIELD_ANY;
    }
}

bool condition_is_exact(FieldType type, int op, sqlite3_value *value)
{
    if (type != FIELD_TEXT || is_null_test(op))
        return true;
    /* A pragma can make LIKE stricter. */
    return op != SQLITE_INDEX_CONSTRAINT_LIKE && value && sqlite3_value_type(value) == SQLITE_TEXT;
}

/* Where a value falls among keys: on `key`, or else between it and the next. */
typedef struct {
    Cell key;
    bool is_exact;
} Place;

#define BELOW_ALL ((Place){CELL_NULL, false})
#define ABOVE_ALL ((Place){INT64_MAX, false})

static Place place_real_among_integers(double real)
{
    if (real >= TWO_TO_THE_63 || real <= -TWO_TO_THE_63)
        return real > 0 ? ABOVE_ALL : BELOW_ALL;
    double whole = floor(real);
    return (Place){(Cell)whole, whole == real};
}

static Place place_integer_among_reals(int64_t integer)
{
    double real = (double)integer;
    Cell key = key_of_cell(FIELD_REAL, cell_from_real(real));
    if (real >= TWO_TO_THE_63 || (int64_t)real > integer)
        return (Place){key - 1, false};
    return (Place){key, (int64_t)real == integer};
}

static Bytes text_of(sqlite3_value *value)
{
    const uint8_t *text = sqlite3_value_text(value);
    if (!text)
        guard_escape("out of memory");
    return (Bytes){text, (size_t)sqlite3_value_bytes(value)};
}

static size_t eat_digits(Bytes *rest)
{
    size_t count = 0;
    while (count < rest->len && rest->ptr[count] >= '0' && rest->ptr[count] <= '9')
        count++;
    *rest = bytes_skip(*rest, count);
    return count;
}

/* What SQLite makes of text beside a number. Asking it would change the value that it lent. */
static int numeric_type_of(Bytes text)
{
    Bytes rest = bytes_trim(text);
    int64_t integer;
    bool has_plus = bytes_eat(&rest, "+");
    Bytes signed_digits = rest;
    if (!has_plus)
        bytes_eat(&rest, "-");
    size_t digits = eat_digits(&rest);
    if (digits > 0 && bytes_to_int(signed_digits, &integer))
        return SQLITE_INTEGER;
    digits += bytes_eat(&rest, ".") ? eat_digits(&rest) : 0;
    if (bytes_eat(&rest, "e") || bytes_eat(&rest, "E")) {
        if (!bytes_eat(&rest, "+"))
            bytes_eat(&rest, "-");
        digits = eat_digits(&rest) ? digits : 0;
    }
    return digits > 0 && rest.len == 0 ? SQLITE_FLOAT : SQLITE_TEXT;
}

/* Text that spells a number counts as one, unless the field stands for an expression. Other text,
 * and blobs, come after all numbers. */
static Place place_value(const Field *field, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT && *relation_declared_type(field))
        type = numeric_type_of(text_of(value));
    if (type == SQLITE_INTEGER) {
        int64_t integer = sqlite3_value_int64(value);
        return field->type == FIELD_REAL ? place_integer_among_reals(integer)
                                         : (Place){integer, integer != CELL_NULL};
    }
    if (type != SQLITE_FLOAT)
        return ABOVE_ALL;
    double real = sqlite3_value_double(value);
    return field->type == FIELD_REAL ? (Place){key_of_cell(FIELD_REAL, cell_from_real(real)), true}
                                     : place_real_among_integers(real);
}

static void compare_with_place(Condition *condition, int op, Place place)
{
    KeyRange above = place.key == INT64_MAX ? NO_KEYS : (KeyRange){place.key + 1, INT64_MAX};
    KeyRange up_to = {LOWEST_KEY, place.key};
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_GT:
        condition->range = above;
        break;
    case SQLITE_INDEX_CONSTRAINT_GE:
        condition->range = place.is_exact ? (KeyRange){place.key, INT64_MAX} : above;
        break;
    case SQLITE_INDEX_CONSTRAINT_LE:
        condition->range = up_to;
        break;
    case SQLITE_INDEX_CONSTRAINT_LT:
        condition->range = place.is_exact ? (KeyRange){LOWEST_KEY, place.key - 1} : up_to;
        break;
    case SQLITE_INDEX_CONSTRAINT_NE:
        condition->kind = place.is_exact ? CONDITION_EXCLUDING : CONDITION_RANGE;
        condition->range = ALL_KEYS;
        condition->excluded = place.key;
        break;
    default:
        condition->range = place.is_exact ? (KeyRange){place.key, place.key} : NO_KEYS;
    }
}

/* Such as "007" or "1.0", which equal an integer without being its usual spelling. */
static bool is_odd_numeral(Bytes text)
{
    if (numeric_type_of(text) == SQLITE_TEXT)
        return false;
    Bytes rest = text;
    bytes_eat(&rest, "-");
    bool has_needless_zero = rest.ptr[0] == '0' && text.len > 1;
    eat_digits(&rest);
    return has_needless_zero || rest.len > 0;
}

static bool has_odd_numerals(Relation *relation, size_t number)
{
    const Field *field = &relation->fields.items[number];
    Fact *fact = &relation->facts[number].has_odd_numerals;
    for (RowId row = 0; *fact == FACT_UNKNOWN && row < relation->table->row_count; row++) {
        StrId id = cell_to_text(relation_cell(relation, field, row));
        if (is_odd_numeral(strpool_get(field->strings, id)))
            *fact = FACT_YES;
    }
    if (*fact == FACT_UNKNOWN)
        *fact = FACT_NO;
    return *fact == FACT_YES;
}

/* For equality only. False if it cannot be told which string the value equals. */
static bool place_among_texts(Relation *relation, size_t field, sqlite3_value *value, Place *place)
{
    char digits[NUMBER_TEXT_SIZE];
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER && !has_odd_numerals(relation, field))
        sqlite3_snprintf(sizeof digits, digits, "%lld", sqlite3_value_int64(value));
    else if (type != SQLITE_TEXT)
        return false;
    StrId id = strpool_find(relation->fields.items[field].strings,
                            type == SQLITE_TEXT ? text_of(value) : bytes_of(digits));
    *place = (Place){id.index, id.index != 0};
    return true;
}

static void compare_with_text(Arena *arena, Condition *condition, int op, Bytes text)
{
    /* Verdicts outlast a scan, since a join sets the same pattern again for every outer row. */
    Bytes before = {condition->text.items, condition->text.len};
    if (!condition->verdicts)
        condition->verdicts = ARENA_ARRAY(arena, uint32_t, VERDICT_SLOTS);
    else if (condition->op != op || !bytes_equal(before, text))
        memset(condition->verdicts, 0,
               MIN_OF(strpool_id_limit(condition->field->strings), (size_t)VERDICT_SLOTS) *
                   sizeof *condition->verdicts);
    condition->text.len = 0;
    VEC_RESERVE(arena, &condition->text, text.len + 1);
    memcpy(condition->text.items, text.ptr, text.len + 1);
    condition->text.len = text.len;
    const char *pattern = (const char *)condition->text.items;
    pattern += strspn(pattern, "*?");
    size_t plain = 0;
    while (plain + 1 < sizeof condition->literal && (signed char)pattern[plain] > 0 &&
           !strchr("*?[", pattern[plain]))
        plain++;
    memcpy(condition->literal, pattern, plain);
    condition->literal[plain] = '\0';
    condition->kind = CONDITION_TEXT;
    condition->op = op;
}

void condition_set(Arena *arena, Condition *condition, Relation *relation, size_t field, int op,
                   sqlite3_value *value)
{
    condition->kind = CONDITION_RANGE;
    condition->field = &relation->fields.items[field];
    condition->range = ALL_KEYS;
    FieldType type = condition->field->type;
    bool is_equality = op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS;
    Place place;

    if (!condition_supports(type, op)) {
        condition->range = ANY_KEY_OR_NULL;
    } else if (is_null_test(op) || sqlite3_value_type(value) == SQLITE_NULL) {
        if (op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_IS)
            condition->range = (KeyRange){CELL_NULL, CELL_NULL};
        else if (op != SQLITE_INDEX_CONSTRAINT_ISNOTNULL)
            condition->range = NO_KEYS;
    } else if (type != FIELD_TEXT) {
        compare_with_place(condition, op, place_value(condition->field, value));
    } else if (is_equality || op == SQLITE_INDEX_CONSTRAINT_NE) {
        if ((is_equality || sqlite3_value_type(value) == SQLITE_TEXT) &&
            place_among_texts(relation, field, value, &place))
            compare_with_place(condition, op, place);
    } else if (sqlite3_value_type(value) == SQLITE_TEXT) {
        compare_with_text(arena, condition, op, text_of(value));
    }
}

void condition_set_list(Arena *arena, Condition *condition, Relation *relation, size_t field,
                        sqlite3_value *list)
{
    condition->kind = CONDITION_RANGE;
    condition->field = &relation->fields.items[field];
    condition->range = ANY_KEY_OR_NULL;
    condition->set.len = 0;
    FieldType type = condition->field->type;
    if (type == FIELD_ANY)
        return;

    sqlite3_value *value;
    int code = sqlite3_vtab_in_first(list, &value);
    for (; code == SQLITE_OK && value; code = sqlite3_vtab_in_next(list, &value)) {
        Place place = BELOW_ALL;
        if (sqlite3_value_type(value) == SQLITE_NULL)
            continue;
        if (type != FIELD_TEXT)
            place = place_value(condition->field, value);
        else if (!place_among_texts(relation, field, value, &place))
            return;
        if (place.is_exact)
            VEC_PUSH(arena, &condition->set, place.key);
    }
    if (code != SQLITE_OK && code != SQLITE_DONE)
        guard_escape("reading the list of an IN failed");

    sort_cells(condition->set.items, condition->set.len);
    size_t kept = 0;
    for (size_t i = 0; i < condition->set.len; i++)
        if (kept == 0 || condition->set.items[i] != condition->set.items[kept - 1])
            condition->set.items[kept++] = condition->set.items[i];
    condition->set.len = kept;
    condition->kind = kept > 1 ? CONDITION_SET : CONDITION_RANGE;
    condition->range =
        kept ? (KeyRange){condition->set.items[0], condition->set.items[kept - 1]} : NO_KEYS;
}

static bool judge_text(const Condition *condition, Bytes text)
{
    const char *pattern = (const char *)condition->text.items;
    if (condition->op == SQLITE_INDEX_CONSTRAINT_GLOB)
        return strstr((const char *)text.ptr, condition->literal) &&
               sqlite3_strglob(pattern, (const char *)text.ptr) == 0;
    if (condition->op == SQLITE_INDEX_CONSTRAINT_LIKE)
        return sqlite3_strlike(pattern, (const char *)text.ptr, 0) == 0;
    int order = bytes_compare(text, (Bytes){condition->text.items, condition->text.len});
    if (order == 0)
        return condition->op == SQLITE_INDEX_CONSTRAINT_LE ||
               condition->op == SQLITE_INDEX_CONSTRAINT_GE;
    return (order < 0) == (condition->op == SQLITE_INDEX_CONSTRAINT_LT ||
                           condition->op == SQLITE_INDEX_CONSTRAINT_LE);
}

/* A slot holds its string's tag, and below that the verdict. */
static inline uint32_t tag_of(Cell key)
{
    return (uint32_t)key / VERDICT_SLOTS + 1;
}

static inline bool text_passes(Condition *condition, Cell key)
{
    uint32_t *verdict = &condition->verdicts[(uint64_t)key % VERDICT_SLOTS];
    uint32_t tag = tag_of(key);
    if (UNLIKELY(*verdict >> 1 != tag))
        *verdict = tag << 1 |
                   judge_text(condition, strpool_get(condition->field->strings, cell_to_text(key)));
    return *verdict & 1;
}

static inline bool set_holds(const Condition *condition, Cell key)
{
    const Cell *first = condition->set.items;
    for (size_t count = condition->set.len; count > 1; count -= count / 2)
        first += first[count / 2] <= key ? count / 2 : 0;
    return *first == key;
}

bool condition_passes(Condition *condition, Cell key)
{
    if (key < condition->range.low || key > condition->range.high)
        return false;
    switch (condition->kind) {
    case CONDITION_EXCLUDING:
        return key != condition->excluded;
    case CONDITION_SET:
        return set_holds(condition, key);
    case CONDITION_TEXT:
        return text_passes(condition, key);
    default:
        return true;
    }
}

size_t condition_filter(Condition *condition, const Cell *keys, RowId *rows, size_t count)
{
    size_t kept = 0;
    if (condition->kind == CONDITION_RANGE) {
        uint64_t low = (uint64_t)condition->range.low;
        uint64_t spread = (uint64_t)condition->range.high - low;
        for (size_t i = 0; i < count; i++) {
            rows[kept] = rows[i];
            kept += (uint64_t)keys[i] - low <= spread;
        }
    } else if (condition->kind == CONDITION_TEXT) {
        for (size_t i = 0; i < count; i++) {
            rows[kept] = rows[i];
            kept += keys[i] != CELL_NULL && text_passes(condition, keys[i]);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            rows[kept] = rows[i];
            kept += condition_passes(condition, keys[i]);
        }
    }
    return kept;
}

size_t condition_filter_texts(Condition *condition, const Block *block, RowId first, size_t count,
                              RowId *rows)
{
    /* Copies, which no store to `rows` can be suspected of changing. */
    const Block cells = block_copy(block);
    const uint32_t *verdicts = condition->verdicts;
    size_t offset = first & (BLOCK_ROWS - 1);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        Cell key = block_get_copied(&cells, offset + i);
        if (LIKELY(verdicts[(uint64_t)key % VERDICT_SLOTS] == tag_of(key) << 1))
            continue;
        if (key != CELL_NULL && text_passes(condition, key))
            rows[kept++] = first + (RowId)i;
    }
    return kept;
}
