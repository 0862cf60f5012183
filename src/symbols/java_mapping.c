#include "symbols/java_mapping.h"

#include <ctype.h>

#include "base/intmap.h"
#include "codec/input.h"
#include "codec/lines.h"
#include "codec/utf8.h"
#include "codec/zip.h"

enum { MAPPING_MAX_SIZE = 2047 << 20, NAME_MAX_LENGTH = 4096 };

typedef struct {
    Bytes original;
    Bytes body; /* Its members' lines. */
    bool is_parsed;
} Class;

typedef struct {
    Bytes original;   /* With a class in front if R8 moved it here from there. */
    Bytes parameters; /* Original types between commas. */
    bool is_synthesized;
    uint32_t next; /* One more than the index of the next with its new name, or zero. */
} Member;

typedef struct {
    uint32_t first, last; /* As Member.next. */
} Namesakes;

struct JavaMapping {
    Arena *arena;
    StrPool *class_names, *member_keys;
    VEC(Class) classes;       /* By id in class_names. */
    VEC(Namesakes) namesakes; /* By id in member_keys. */
    VEC(Member) members;
    Out *key, *types;
};

JavaMapping *java_mapping_new(Arena *arena)
{
    JavaMapping *mapping = ARENA_NEW(arena, JavaMapping);
    *mapping = (JavaMapping){arena, strpool_new(arena), strpool_new(arena)};
    mapping->key = out_to_memory(arena);
    mapping->types = out_to_memory(arena);
    return mapping;
}

static Bytes trim(Bytes text)
{
    for (size_t length; (length = utf8_space_length(text)) > 0;)
        text = bytes_skip(text, length);
    for (size_t back = 1; back <= 3 && back <= text.len; back++) {
        if (utf8_space_length(bytes_skip(text, text.len - back)) == back) {
            text.len -= back;
            back = 0;
        }
    }
    return text;
}

/* "OLD -> NEW" */
static bool split_rename(Bytes line, Bytes *before, Bytes *after)
{
    size_t arrow = bytes_starts_with(line, "#") ? BYTES_NOT_FOUND : bytes_find(line, BYTES("->"));
    if (arrow == BYTES_NOT_FOUND)
        return false;
    *before = trim(bytes_take(line, arrow));
    *after = trim(bytes_skip(line, arrow + 2));
    return before->len > 0 && after->len > 0;
}

/* Returns how many there are. */
static size_t index_classes(JavaMapping *mapping, Bytes text)
{
    size_t count = 0;
    StrId current = NO_STR;
    while (text.len > 0) {
        const uint8_t *start = text.ptr;
        Bytes line = trim(lines_cut(&text)), original, renamed;
        if (!bytes_ends_with(line, ":") ||
            !split_rename(bytes_take(line, line.len - 1), &original, &renamed))
            continue;
        if (count++ > 0) {
            Bytes *body = &mapping->classes.items[current.index].body;
            body->len = (size_t)(start - body->ptr);
        }
        current = strpool_intern(mapping->class_names, renamed);
        VEC_EXTEND_TO(mapping->arena, &mapping->classes, current.index + 1);
        mapping->classes.items[current.index] = (Class){original, text};
    }
    return count;
}

static bool read_from_archive(Arena *arena, Bytes *text, Error *err)
{
    Zip *zip = zip_from_bytes(arena, *text, err);
    for (size_t i = 0; zip && i < zip_entry_count(zip); i++) {
        Bytes name = bytes_basename(bytes_of(zip_entry(zip, i).name));
        if (bytes_is(name, "proguard.map") || bytes_is(name, "mapping.txt") ||
            zip_entry_count(zip) == 1) {
            Out *out = out_to_memory(arena);
            bool ok = zip_extract(zip, i, MAPPING_MAX_SIZE, out, err);
            *text = utf8_from_saved_text(arena, out_contents(out));
            return ok;
        }
    }
    return zip && error_set(err, ERROR_NOT_FOUND, "it holds no proguard.map or mapping.txt");
}

bool java_mapping_add(JavaMapping *mapping, const char *path, Error *err)
{
    Bytes text;
    if (!input_read_text(mapping->arena, path, MAPPING_MAX_SIZE, &text, err))
        return error_wrap(err, "--mapping");
    if (zip_detect(text) && !read_from_archive(mapping->arena, &text, err))
        return error_wrap(err, "--mapping %s", path);
    /* R8 writes a file of comments alone when it renamed nothing. */
    if (index_classes(mapping, text) > 0 || bytes_starts_with(text, "# compiler"))
        return true;
    error_set(err, ERROR_CORRUPT, "--mapping: %s has no line like \"com.example.Old -> a.b:\"",
              path);
    return error_hint(err, "Give the build's build/outputs/mapping/VARIANT/mapping.txt.");
}

static Bytes member_key(JavaMapping *mapping, StrId class, bool is_method, Bytes name)
{
    mapping->key->len = 0;
    out_write(mapping->key, &class, sizeof class);
    out_byte(mapping->key, is_method);
    out_bytes(mapping->key, name);
    return out_contents(mapping->key);
}

static Bytes last_word(Bytes text)
{
    size_t start = 0;
    for (size_t at = 0; at < text.len; at++) {
        size_t space = utf8_space_length(bytes_skip(text, at));
        start = space ? at + space : start;
    }
    return bytes_skip(text, start);
}

static void add_member(JavaMapping *mapping, Bytes key, Member member)
{
    StrId id = strpool_intern(mapping->member_keys, key);
    VEC_EXTEND_TO(mapping->arena, &mapping->namesakes, id.index + 1);
    VEC_PUSH(mapping->arena, &mapping->members, member);
    Namesakes *list = &mapping->namesakes.items[id.index];
    uint32_t *link = list->last ? &mapping->members.items[list->last - 1].next : &list->first;
    *link = list->last = (uint32_t)mapping->members.len;
}

/* The "12:15:" before a method: its lines in the shrunk code. Empty if there is none. */
static Bytes line_range(Bytes declaration)
{
    size_t length = 0;
    while (length < declaration.len &&
           (isdigit(declaration.ptr[length]) || declaration.ptr[length] == ':'))
        length++;
    return bytes_take(declaration, length);
}

static void parse_members(JavaMapping *mapping, StrId class)
{
    Class *own = &mapping->classes.items[class.index];
    Bytes body = own->is_parsed ? (Bytes){0} : own->body;
    own->is_parsed = true;
    Bytes last_range = {0}, last_name = {0};
    bool last_may_be_inlined = false;
    while (body.len > 0) {
        Bytes line = trim(lines_cut(&body)), declaration, name;
        if (!split_rename(line, &declaration, &name)) {
            if (last_name.len > 0 && bytes_contains(line, "com.android.tools.r8.synthesized"))
                VEC_LAST(&mapping->members).is_synthesized = true;
            continue;
        }
        Bytes range = line_range(declaration), rest = declaration;
        Member member = {.original = last_word(bytes_cut(&rest, '('))};
        bool is_method = rest.len > 0;
        member.parameters = bytes_cut(&rest, ')');
        /* Lines that share a range are inlined calls. Only the last is a method on the stack. */
        if (last_may_be_inlined && bytes_equal(range, last_range) && bytes_equal(name, last_name))
            VEC_LAST(&mapping->members) = member;
        else
            add_member(mapping, member_key(mapping, class, is_method, name), member);
        last_may_be_inlined = range.len > 0 && rest.len > 0; /* It has its original lines. */
        last_range = range;
        last_name = name;
    }
}

static const Member *member_at(const JavaMapping *mapping, uint32_t link)
{
    return link ? &mapping->members.items[link - 1] : NULL;
}

static const Member *find_member(JavaMapping *mapping, StrId class, bool is_method, Bytes name)
{
    parse_members(mapping, class);
    StrId id = strpool_find(mapping->member_keys, member_key(mapping, class, is_method, name));
    return id.index ? member_at(mapping, mapping->namesakes.items[id.index].first) : NULL;
}

static bool is_name_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '$' || byte == '.' || byte >= 0x80;
}

/* A dotted name, with a final "<init>" and the hyphens of Kotlin's and D8's own names. */
static size_t name_length(Bytes text)
{
    size_t length = 0;
    while (length < text.len &&
           (is_name_byte(text.ptr[length]) ||
            (text.ptr[length] == '-' && bytes_starts_with(bytes_skip(text, length + 1), "$"))))
        length++;
    Bytes rest = bytes_skip(text, length);
    if (length > 0 && text.ptr[length - 1] == '.' &&
        (bytes_eat(&rest, "<init>") || bytes_eat(&rest, "<clinit>")))
        return text.len - rest.len;
    return length;
}

static bool has_dot(Bytes name)
{
    return bytes_find_byte(name, '.') != BYTES_NOT_FOUND;
}

static void write_class(const JavaMapping *mapping, Bytes name, Out *out)
{
    StrId class = strpool_find(mapping->class_names, name);
    out_bytes(out, class.index ? mapping->classes.items[class.index].original : name);
}

/* The original types of a "(a.b, int)" that starts `text`, as a mapping spells them.
 * A NULL pointer if there is no such list. */
static Bytes original_parameters(JavaMapping *mapping, Bytes text)
{
    if (!bytes_eat(&text, "("))
        return (Bytes){0};
    text = bytes_take(text, NAME_MAX_LENGTH);
    mapping->types->len = 0;
    for (Bytes list = bytes_cut(&text, ')'); list.len > 0;) {
        Bytes type = bytes_trim(bytes_cut(&list, ','));
        size_t length = name_length(type);
        write_class(mapping, bytes_take(type, length), mapping->types);
        out_bytes(mapping->types, bytes_skip(type, length));
        out_text(mapping->types, list.len > 0 ? "," : "");
    }
    return out_contents(mapping->types);
}

static int fitness(const Member *member, Bytes parameters)
{
    return 2 * (parameters.ptr && bytes_equal(member->parameters, parameters)) +
           !member->is_synthesized;
}

static void write_members(const JavaMapping *mapping, StrId class, const Member *first,
                          Bytes parameters, Out *out)
{
    int best = 0;
    for (const Member *member = first; member; member = member_at(mapping, member->next))
        best = MAX_OF(best, fitness(member, parameters));
    IntMap listed = {0};
    size_t member_count = 0;
    Arena *scratch = first->next ? arena_new(mapping->arena) : NULL;
    for (const Member *member = first; member; member = member_at(mapping, member->next)) {
        bool is_wanted = fitness(member, parameters) == best;
        if (is_wanted && scratch)
            intmap_slot(scratch, &listed, hash_bytes(member->original), &is_wanted);
        if (!is_wanted)
            continue;
        out_text(out, member_count++ ? " | " : "");
        if (!has_dot(member->original))
            out_printf(out, "%.*s.", BYTES_ARG(mapping->classes.items[class.index].original));
        out_bytes(out, member->original);
    }
    if (scratch)
        arena_free(scratch);
}

/* Writes nothing and returns false unless `name` is CLASS.MEMBER of a renamed class. */
static bool write_member(JavaMapping *mapping, AddedKind kind, Bytes name, Bytes following,
                         Out *out)
{
    size_t dot = bytes_find_last_byte(name, '.');
    if (dot == BYTES_NOT_FOUND)
        return false;
    Bytes owner = bytes_take(name, dot);
    StrId class = strpool_find(mapping->class_names, owner);
    if (class.index == 0)
        return false;
    const Member *member =
        find_member(mapping, class, kind != ADDED_JAVA_FIELD, bytes_skip(name, dot + 1));
    if (member) {
        write_members(mapping, class, member, original_parameters(mapping, following), out);
        return true;
    }
    /* In free text, "a.txt" is more likely a file than a method that kept its name. */
    if (kind == ADDED_JAVA_TEXT && !has_dot(owner) && !bytes_starts_with(following, "("))
        return false;
    write_class(mapping, owner, out);
    out_bytes(out, bytes_skip(name, dot));
    return true;
}

/* "La/b;", as ART names a class that it loads. Returns the length restored, or zero. */
static size_t write_descriptor(JavaMapping *mapping, Bytes text, Out *out)
{
    if (!bytes_eat(&text, "L"))
        return 0;
    size_t length = 0;
    mapping->key->len = 0;
    for (; length < MIN_OF(text.len, (size_t)NAME_MAX_LENGTH); length++) {
        if (!is_name_byte(text.ptr[length]) && text.ptr[length] != '/')
            break;
        out_byte(mapping->key, text.ptr[length] == '/' ? '.' : text.ptr[length]);
    }
    StrId class = strpool_find(mapping->class_names, out_contents(mapping->key));
    if (class.index == 0 || !bytes_starts_with(bytes_skip(text, length), ";"))
        return 0;
    Bytes original = mapping->classes.items[class.index].original;
    out_byte(out, 'L');
    for (size_t i = 0; i < original.len; i++)
        out_byte(out, original.ptr[i] == '.' ? '/' : original.ptr[i]);
    return length + 1;
}

/* Whether a word without a package is the return type of a signature: "a b.c(". */
static bool is_return_type(Bytes following)
{
    while (bytes_eat(&following, "[]")) {
    }
    if (!bytes_eat(&following, " "))
        return false;
    size_t length = name_length(following);
    return has_dot(bytes_take(following, length)) &&
           bytes_starts_with(bytes_skip(following, length), "(");
}

static bool is_class_name(const JavaMapping *mapping, Bytes name)
{
    return name.len > 0 && name_length(name) == name.len &&
           (has_dot(name) || strpool_find(mapping->class_names, name).index);
}

/* The Looper names a message "HANDLER: CALLBACK" or "HANDLER: #WHAT", by their classes. */
static bool is_looper_message(const JavaMapping *mapping, Bytes text)
{
    int64_t what;
    return is_class_name(mapping, bytes_cut(&text, ':')) && bytes_eat(&text, " ") &&
           (bytes_eat(&text, "#") ? bytes_to_int(text, &what) : is_class_name(mapping, text));
}

/* Whether what stands around a word shows it to be a class, even one without a package. */
static bool is_in_place_of_class(Bytes before, Bytes following)
{
    uint64_t identity;
    bool is_object =
        bytes_eat(&following, "@") && bytes_to_hex(bytes_take(following, 5), &identity);
    return is_object || bytes_ends_with(before, "VerifyClass ") ||
           bytes_ends_with(before, "Handler (");
}

void java_mapping_restore(JavaMapping *mapping, AddedKind kind, Bytes text, Out *out)
{
    bool in_parameters = false;
    if (kind == ADDED_JAVA_TEXT && is_looper_message(mapping, text))
        kind = ADDED_JAVA_CLASS;
    for (size_t at = 0; at < text.len;) {
        Bytes rest = bytes_skip(text, at);
        size_t length = kind == ADDED_JAVA_TEXT ? write_descriptor(mapping, rest, out) : 0;
        if (length > 0) {
            at += length;
            continue;
        }
        Bytes name = bytes_take(rest, MAX_OF(name_length(rest), (size_t)1));
        Bytes following = bytes_skip(rest, name.len);
        bool is_class = strpool_find(mapping->class_names, name).index != 0;
        bool is_call = bytes_starts_with(following, "(");
        bool must_be_type = kind == ADDED_JAVA_CLASS || in_parameters ||
                            is_return_type(following) ||
                            is_in_place_of_class(bytes_take(text, at), following);
        /* "a.b" can be a class, or a member of the class "a". */
        bool prefers_class = kind == ADDED_JAVA_TEXT && is_class && has_dot(name) && !is_call;
        if (must_be_type || prefers_class)
            write_class(mapping, name, out);
        else if (!write_member(mapping, kind, name, following, out))
            out_bytes(out, name);
        in_parameters = in_parameters ? !bytes_is(name, ")") : is_call && has_dot(name);
        at += name.len;
    }
}

/* A declaration is "FIRST:LAST:TYPE NAME(PARAMETERS)", then perhaps the original ":FIRST:LAST". */
static bool find_place(Bytes declaration, int64_t line, JavaPlace *place)
{
    int64_t first, last, original_first, original_last;
    if (!bytes_to_int(bytes_cut(&declaration, ':'), &first) ||
        !bytes_to_int(bytes_cut(&declaration, ':'), &last) || line < first || line > last)
        return false;
    *place = (JavaPlace){.name = last_word(bytes_cut(&declaration, '(')), .line = line};
    bytes_cut(&declaration, ':');
    if (bytes_to_int(bytes_cut(&declaration, ':'), &original_first)) {
        bool is_range = bytes_to_int(declaration, &original_last) && original_last > original_first;
        place->line = wrapping_add(original_first, is_range ? wrapping_sub(line, first) : 0);
    }
    return true;
}

JavaPlaces java_mapping_retrace(const JavaMapping *mapping, Arena *arena, JavaPlace recorded)
{
    JavaPlaces places = {0};
    size_t dot = bytes_find_last_byte(recorded.name, '.');
    StrId class = strpool_find(mapping->class_names, bytes_take(recorded.name, dot));
    if (dot == BYTES_NOT_FOUND || !class.index)
        return places;
    Class own = mapping->classes.items[class.index];
    for (Bytes last_range = {0}; own.body.len > 0;) {
        Bytes declaration, name;
        JavaPlace place;
        if (!split_rename(trim(lines_cut(&own.body)), &declaration, &name))
            continue;
        bool is_here = bytes_equal(name, bytes_skip(recorded.name, dot + 1)) &&
                       find_place(declaration, recorded.line, &place);
        /* Inlined calls stand together, with one range. Any other match is an overload. */
        if (is_here && places.len && !bytes_equal(line_range(declaration), last_range))
            return (JavaPlaces){0};
        last_range =
            is_here && bytes_contains(declaration, "):") ? line_range(declaration) : (Bytes){0};
        if (!is_here)
            continue;
        if (!has_dot(place.name))
            place.name = bytes_of(
                arena_printf(arena, "%.*s.%.*s", BYTES_ARG(own.original), BYTES_ARG(place.name)));
        VEC_PUSH(arena, &places, place);
    }
    return places;
}
