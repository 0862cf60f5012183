#include "analysis/heap/values.h"

#include "base/cursor.h"
#include "codec/utf8.h"

FieldWalk values_fields(const HeapValues *values, RowId object)
{
    HeapData data = values->contents->objects[object];
    return (FieldWalk){.contents = values->contents,
                       .layout =
                           data.element ? NO_ROW : heap_graph_object_type_id(values->model, object),
                       .data = {data.at, data.length}};
}

const HeapField *values_next_field(FieldWalk *walk, const uint8_t **value)
{
    while (walk->layout != NO_ROW) {
        const HeapLayout *layout = &walk->contents->layouts[walk->layout];
        if (layout->size > walk->data.len)
            break;
        if (walk->next < layout->fields.len) {
            const HeapField *field = &layout->fields.items[walk->next++];
            *value = walk->data.ptr + field->offset;
            return field;
        }
        walk->data = bytes_skip(walk->data, layout->size);
        walk->layout = layout->inherits;
        walk->next = 0;
    }
    return NULL;
}

int64_t values_load(const uint8_t *at, JavaType type, size_t size)
{
    Cursor cursor = cursor_of((Bytes){at, size});
    int64_t bits = (int64_t)cursor_be(&cursor, size);
    return type == 'B'   ? bits - (bits & 0x80) * 2
           : type == 'S' ? (int16_t)bits
           : size == 4   ? (int32_t)bits
                         : bits;
}

void values_write_primitive(Out *out, const uint8_t *at, JavaType type, size_t size)
{
    int64_t bits = values_load(at, type, size);
    if (type == 'Z') {
        out_text(out, bits ? "true" : "false");
    } else if (type == 'C') {
        values_write_text(out, (JavaText){.bytes = {at, size}, .encoding = TEXT_UTF16_BIG}, 1);
    } else if (type == 'F') {
        float real;
        memcpy(&real, &(int32_t){(int32_t)bits}, sizeof real);
        out_printf(out, "%.7g", (double)real);
    } else if (type == 'D') {
        double real;
        memcpy(&real, &bits, sizeof real);
        out_printf(out, "%.15g", real);
    } else {
        out_int(out, bits);
    }
}

int64_t values_int(const HeapValues *values, RowId object, const char *field, int64_t fallback)
{
    Bytes name = bytes_of(field);
    FieldWalk walk = values_fields(values, object);
    const uint8_t *at;
    for (const HeapField *each; (each = values_next_field(&walk, &at));)
        if (bytes_equal(each->name, name))
            return values_load(at, each->type, each->size);
    return fallback;
}

RowId values_follow(const HeapValues *values, RowId object, const char *field)
{
    return heap_graph_follow(values->model, object, model_find(values->model, field));
}

Bytes values_elements(const HeapValues *values, RowId array)
{
    HeapData data = array == NO_ROW ? (HeapData){0} : values->contents->objects[array];
    return (Bytes){data.at, data.at ? (size_t)data.length * data.element_size : 0};
}

/* A JVM keeps Latin-1 or UTF-16 in bytes, as `coder` says; Android has ASCII in bytes or else
 * chars. Before Android 6 and Java 7, strings could share parts of one array. */
JavaText values_text(const HeapValues *values, RowId object)
{
    JavaText text = {.array = values_follow(values, object, "java.lang.String.value")};
    if (text.array == NO_ROW)
        return text;
    text.bytes = values_elements(values, text.array);
    if (values->contents->objects[text.array].element != 'C') {
        bool is_wide = values_int(values, object, "java.lang.String.coder", 0) != 0;
        text.encoding = is_wide ? TEXT_UTF16_LITTLE : TEXT_LATIN_1;
        return text;
    }
    text.encoding = TEXT_UTF16_BIG;
    int64_t offset = values_int(values, object, "java.lang.String.offset", -1);
    if (offset >= 0)
        text.bytes =
            bytes_slice(text.bytes, (size_t)offset * 2,
                        (size_t)values_int(values, object, "java.lang.String.count", 0) * 2);
    return text;
}

void values_write_text(Out *out, JavaText text, size_t most)
{
    size_t unit = text.encoding == TEXT_LATIN_1 ? 1 : 2;
    Bytes shown = bytes_take(text.bytes, MIN_OF(text.bytes.len / unit, most) * unit);
    if (text.encoding == TEXT_LATIN_1) {
        for (size_t i = 0; i < shown.len; i++)
            utf8_write(out, shown.ptr[i]);
    } else {
        Arena *scratch = arena_new(out->arena);
        Out *marked = out_to_memory(scratch), *converted = out_to_memory(scratch);
        out_text(marked, text.encoding == TEXT_UTF16_BIG ? "\xfe\xff" : "\xff\xfe");
        out_bytes(marked, shown);
        utf8_write_from_utf16(converted, out_contents(marked));
        out_bytes(out, out_contents(converted));
        arena_free(scratch);
    }
    if (text.bytes.len / unit > most)
        out_text(out, "…");
}

static bool has_class(const HeapValues *values, RowId object, const char *name)
{
    const Model *model = values->model;
    return bytes_is(
        model_text(model, heap_graph_class_name(model, heap_graph_object_type_id(model, object))),
        name);
}

bool values_is_bitmap(const HeapValues *values, RowId object)
{
    return has_class(values, object, "android.graphics.Bitmap");
}

DumpedPictures values_dumped_pictures(Arena *arena, const HeapValues *values)
{
    const Model *model = values->model;
    DumpedPictures dumped = {0};
    RowId count = heap_graph_object_row_count(model), data = 0;
    if (!model_find(model, "android.graphics.Bitmap.dumpData").index)
        return dumped;
    while (data < count && !(has_class(values, data, "android.graphics.Bitmap$DumpData") &&
                             heap_graph_object_reachable(model, data)))
        data++;
    RowId buffers = values_follow(values, data < count ? data : NO_ROW,
                                  "android.graphics.Bitmap$DumpData.buffers");
    if (buffers == NO_ROW)
        return dumped;
    int64_t format = values_int(values, data, "android.graphics.Bitmap$DumpData.format", 0);
    dumped.media_type = format == 0 ? "image/jpeg" : format == 1 ? "image/png" : "image/webp";
    Bytes addresses = values_elements(
        values, values_follow(values, data, "android.graphics.Bitmap$DumpData.natives"));
    for (RowId row = heap_graph_object_reference_set_id(model, buffers);
         heap_graph_is_reference_of(model, row, buffers); row++) {
        int64_t index = values_element_index(model, row);
        if ((uint64_t)index < addresses.len / sizeof(int64_t))
            intmap_put(arena, &dumped.arrays,
                       (uint64_t)values_load(addresses.ptr + index * 8, 'J', sizeof(int64_t)),
                       heap_graph_reference_owned_id(model, row));
    }
    return dumped;
}

int64_t values_element_index(const Model *model, RowId reference)
{
    Bytes name = model_text(model, heap_graph_reference_field_name(model, reference));
    int64_t index;
    return bytes_eat(&name, "[") && bytes_to_int(bytes_cut(&name, ']'), &index) ? index : -1;
}

JavaPicture values_picture(const HeapValues *values, const DumpedPictures *dumped, RowId bitmap)
{
    enum { MOST_PIXELS = 1 << 28 };
    JavaPicture picture = {.width = values_int(values, bitmap, HEAP_FIELD_BITMAP_WIDTH, 0),
                           .height = values_int(values, bitmap, HEAP_FIELD_BITMAP_HEIGHT, 0),
                           .array =
                               values_follow(values, bitmap, "android.graphics.Bitmap.mBuffer"),
                           .media_type = "image/bmp",
                           .is_raw = true};
    if (picture.array == NO_ROW) {
        uint64_t address =
            (uint64_t)values_int(values, bitmap, "android.graphics.Bitmap.mNativePtr", 0);
        picture.array = (RowId)intmap_get(&dumped->arrays, address, NO_ROW);
        picture.media_type = dumped->media_type;
        picture.is_raw = false;
    }
    picture.bytes = values_elements(values, picture.array);
    bool is_sound =
        picture.width > 0 && picture.height > 0 && picture.width <= MOST_PIXELS / picture.height;
    if (!is_sound ||
        picture.bytes.len < (picture.is_raw ? (size_t)(picture.width * picture.height) : 1))
        picture.array = NO_ROW;
    return picture;
}

static uint8_t without_alpha(uint8_t colour, uint8_t alpha)
{
    return alpha ? (uint8_t)MIN_OF(colour * 255 / alpha, 255) : 0;
}

/* The format is in native memory, but the size of a pixel tells the three common ones apart:
 * ARGB_8888, which is premultiplied, RGB_565 and ALPHA_8. */
static void write_rgba(Out *out, const uint8_t *at, size_t size)
{
    uint8_t pixel[4] = {0, 0, 0, at[0]};
    if (size == 4) {
        for (size_t i = 0; i < 3; i++)
            pixel[i] = without_alpha(at[i], at[3]);
        pixel[3] = at[3];
    } else if (size == 2) {
        unsigned bits = load_le16(at);
        pixel[0] = (uint8_t)((bits >> 11) * 255 / 31);
        pixel[1] = (uint8_t)((bits >> 5 & 63) * 255 / 63);
        pixel[2] = (uint8_t)((bits & 31) * 255 / 31);
        pixel[3] = 255;
    }
    out_write(out, pixel, sizeof pixel);
}

void values_write_picture(Out *out, const JavaPicture *picture)
{
    enum { FILE_HEADER = 14, V4_HEADER = 108, BITFIELDS = 3, SRGB = 0x73524742 };
    if (!picture->is_raw) {
        out_bytes(out, picture->bytes);
        return;
    }
    size_t count = (size_t)(picture->width * picture->height), room = picture->bytes.len / count;
    size_t size = room >= 4 ? 4 : room >= 2 ? 2 : 1;
    uint32_t start = FILE_HEADER + V4_HEADER, bytes = (uint32_t)count * 4;
    /* After the size: one plane of 32 bits, and at the end the masks of R, G, B and A. */
    const uint32_t header[(FILE_HEADER - 2 + V4_HEADER) / 4] = {start + bytes,
                                                                0,
                                                                start,
                                                                V4_HEADER,
                                                                (uint32_t)picture->width,
                                                                (uint32_t)-picture->height,
                                                                1 | 32 << 16,
                                                                BITFIELDS,
                                                                bytes,
                                                                [13] = 0xff,
                                                                0xff00,
                                                                0xff0000,
                                                                0xff000000,
                                                                SRGB};
    out_text(out, "BM");
    out_write(out, header, sizeof header);
    for (size_t i = 0; i < count; i++)
        write_rgba(out, picture->bytes.ptr + i * size, size);
}
