/* The XML of `xctrace export`, streamed through expat. */
#include <expat.h>

#include "base/file.h"
#include "base/guard.h"
#include "codec/utf8.h"
#include "import/format.h"
#include "import/xctrace/elements.h"
#include "model/attributes.h"
#include "model/notes.h"
#include "model/schema_profile.h"
#include "model/schema_trace.h"

enum { CHUNK_SIZE = 256 * 1024, ROOT_SEARCH_SIZE = 4096 };

#define EXPORT_HINT                                                                                \
    "Export the samples: xcrun xctrace export --input RUN.trace --output run.xml --xpath "         \
    "'/trace-toc/run[@number=\"1\"]/data/table[@schema=\"time-profile\"]' (or cpu-profile)."

typedef struct {
    XML_Parser parser;
    const Import *import;
    Elements *elements;
    const char *refusal; /* Why the text was read no further. */
    Error exhaustion;

    /* What expat has just found. */
    const char *name, **attributes;
    Bytes text;
} Reader;

static bool has_root(Bytes head, const char *tag)
{
    head = bytes_take(head, ROOT_SEARCH_SIZE);
    bytes_eat(&head, UTF8_BYTE_ORDER_MARK);
    return bytes_starts_with(bytes_trim(head), "<") && bytes_contains(head, tag);
}

static Match match(Bytes head)
{
    return has_root(head, "<trace-query-result") || has_root(head, "<trace-toc") ? MATCH_CERTAIN
                                                                                 : MATCH_NONE;
}

static void refuse(Reader *reader, const char *reason)
{
    reader->refusal = reason;
    XML_StopParser(reader->parser, XML_FALSE);
}

/* No jump may cross expat's frames, so each callback has a guard of its own. Expat may call a few
 * more after it is told to stop. */
static void handle(Reader *reader, GuardedFunction function)
{
    if (!reader->refusal && !guard_run(function, reader, &reader->exhaustion))
        refuse(reader, reader->exhaustion.message);
}

static bool open_element(void *context, Error *err)
{
    (void)err;
    Reader *reader = context;
    if (!elements_open(reader->elements, reader->name, reader->attributes))
        refuse(reader, "elements nest too deeply");
    return true;
}

static bool add_text(void *context, Error *err)
{
    (void)err;
    const Reader *reader = context;
    elements_add_text(reader->elements, reader->text);
    return true;
}

static bool close_element(void *context, Error *err)
{
    (void)err;
    elements_close(((Reader *)context)->elements);
    return true;
}

static bool read_attributes(void *context, Error *err)
{
    (void)err;
    const Reader *reader = context;
    attributes_read_comment(reader->import->model, reader->text);
    return true;
}

static void on_comment(void *context, const char *text)
{
    Reader *reader = context;
    reader->text = bytes_of(text);
    handle(reader, read_attributes);
}

static void on_open(void *context, const char *name, const char **attributes)
{
    Reader *reader = context;
    reader->name = name;
    reader->attributes = attributes;
    handle(reader, open_element);
}

static void on_text(void *context, const char *text, int length)
{
    Reader *reader = context;
    reader->text = (Bytes){(const uint8_t *)text, (size_t)length};
    handle(reader, add_text);
}

static void on_close(void *context, const char *name)
{
    (void)name;
    handle(context, close_element);
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    refuse(context, "it has a DOCTYPE, which xctrace never writes");
}

static void free_parser(void *parser)
{
    XML_ParserFree(parser);
}

static void begin_document(Reader *reader)
{
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_open, on_close);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    XML_SetCommentHandler(reader->parser, on_comment);
    XML_SetStartDoctypeDeclHandler(reader->parser, on_doctype);
}

/* Several exports may be joined, one for each table. */
static bool begin_joined_document(const Import *import, Reader *reader, uint64_t *start)
{
    uint8_t opening[ROOT_SEARCH_SIZE];
    XML_Index length = XML_GetCurrentByteIndex(reader->parser);
    if (XML_GetErrorCode(reader->parser) != XML_ERROR_JUNK_AFTER_DOC_ELEMENT || length <= 0)
        return false;
    *start += (uint64_t)length;
    int64_t size = file_read_at(import->input.fd, *start, opening, sizeof opening);
    if (size <= 0 || !has_root((Bytes){opening, (size_t)size}, "<trace-query-result") ||
        !XML_ParserReset(reader->parser, "UTF-8"))
        return false;
    begin_document(reader);
    return true;
}

/* Damage is no failure here: it is left in the parser. */
static bool parse(Import *import, Reader *reader, Error *err)
{
    char *chunk = ARENA_ARRAY(import->scratch, char, CHUNK_SIZE);
    /* Expat allows nothing before the declaration, not even a blank line. */
    uint64_t offset = bytes_find_byte(import->input.head, '<');
    for (uint64_t start = offset;;) {
        int64_t size = file_read_at(import->input.fd, offset, chunk, CHUNK_SIZE);
        if (size < 0)
            return error_errno(err, "at byte %llu", (unsigned long long)offset);
        offset += (uint64_t)size;
        if (XML_Parse(reader->parser, chunk, (int)size, size == 0) != XML_STATUS_OK || size == 0) {
            if (!begin_joined_document(import, reader, &start))
                return true;
            offset = start;
        }
        if (!import_progress(import, offset, err))
            return false;
    }
}

static bool judge(Import *import, const Reader *reader, Error *err)
{
    enum XML_Error damage = XML_GetErrorCode(reader->parser);
    if (reader->exhaustion.kind != ERROR_NONE)
        return error_set(err, reader->exhaustion.kind, "%s", reader->exhaustion.message);
    if (damage == XML_ERROR_NO_MEMORY)
        return error_set(err, ERROR_LIMIT, "out of memory");
    const char *reason = reader->refusal ? reader->refusal : XML_ErrorString(damage);
    unsigned long line = XML_GetCurrentLineNumber(reader->parser);
    const char *other = elements_other_table(reader->elements);
    RowId samples = perf_sample_row_count(import->model);
    if (damage != XML_ERROR_NONE && samples == 0 && slice_row_count(import->model) == 0)
        return error_set(err, ERROR_CORRUPT, "line %lu: %s\n" EXPORT_HINT, line, reason);
    if (!elements_saw_profile(reader->elements))
        return error_set(err, ERROR_UNSUPPORTED,
                         "this export holds %s%s, not samples\n" EXPORT_HINT,
                         other ? "the table " : "no table", other ? other : "");
    if (damage != XML_ERROR_NONE) {
        notes_warn_cut_short(
            import->model,
            "the export is cut short or damaged at line %lu (%s); only the %u samples "
            "before that were read",
            line, reason, samples);
    }
    return true;
}

static bool read_export(Import *import, Error *err)
{
    if (!has_root(import->input.head, "<trace-query-result"))
        return error_set(
            err, ERROR_UNSUPPORTED,
            "this is only the table of contents of an Instruments trace\n" EXPORT_HINT);
    Reader reader = {.import = import, .elements = elements_new(import->scratch, import->model)};
    if (!(reader.parser = XML_ParserCreate("UTF-8")))
        return error_set(err, ERROR_LIMIT, "out of memory");
    arena_on_free(import->scratch, free_parser, reader.parser);
    begin_document(&reader);
    notes_set_text(import->model, METADATA_SYSTEM, BYTES("Darwin"));
    if (!parse(import, &reader, err))
        return false;
    elements_finish(reader.elements);
    return judge(import, &reader, err);
}

const Format xctrace_format = {
    .name = "xctrace",
    .title = "Instruments export",
    .match = match,
    .read = read_export,
};
