#include <inttypes.h>
#include <stdio.h>

#include "analysis/profile/annotate.h"

static void write_row(const ListingRow *row, bool is_code, JsonWriter *json)
{
    char position[sizeof "18446744073709551615"];
    snprintf(position, sizeof position, is_code ? "0x%" PRIx64 : "%" PRIu64, row->position);
    json_begin_object(json, NULL);
    json_put_string(json, "position", position);
    json_put_text(json, "text", row->text);
    if (row->line.len > 0)
        json_put_text(json, "line", row->line);
    json_put_int(json, "self", row->self);
    json_put_int(json, "total", row->total);
    if (row->follows_gap)
        json_put_bool(json, "follows_gap", true);
    json_end_object(json);
}

static void write_listings(Listings listings, bool is_code, JsonWriter *json)
{
    json_begin_array(json, is_code ? "code" : "sources");
    for (size_t at = 0; at < listings.len; at++) {
        const Listing *listing = &listings.items[at];
        json_begin_object(json, NULL);
        json_put_string(json, "title", listing->title);
        if (listing->note)
            json_put_string(json, "note", listing->note);
        json_begin_array(json, "rows");
        for (size_t i = 0; i < listing->rows.len; i++)
            write_row(&listing->rows.items[i], is_code, json);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

void annotations_write_json(const Annotations *annotations, JsonWriter *json, const char *key)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < annotations->list.len; i++) {
        const Annotation *annotation = &annotations->list.items[i];
        json_begin_object(json, NULL);
        json_put_text(json, "measure",
                      profile_text(annotations->profile, annotation->measure->name));
        json_put_text(json, "name", annotation->name);
        json_put_text(json, "library", annotation->library);
        json_put_int(json, "self", annotation->self);
        json_put_int(json, "total", annotation->total);
        write_listings(annotation->sources, false, json);
        write_listings(annotation->code, true, json);
        json_end_object(json);
    }
    json_end_array(json);
}
