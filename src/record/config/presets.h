/* The data sources that each part of a request adds. Private to request.c. */
#pragma once

#include "record/config/request.h"

typedef struct {
    Config *config;
    const TraceRequest *request;
    const TraceDevice *device;
    Monitor *monitor;
} Builder;

/* What a buffer keeps when it is full. */
typedef enum { KEEP_START, KEEP_END } Overflow;

/* The level of the device's Perfetto, as opposed to that of its platform. */
int presets_perfetto_level(const Builder *builder);
/* Whether the device has a data source. With `explain`, warns if it does not. */
bool presets_device_has(const Builder *builder, const char *source, bool explain);
/* Returns its index. */
uint64_t presets_add_buffer(const Builder *builder, uint64_t bytes, Overflow overflow);

/* The presets and categories, with the scheduling events that they all need. */
void presets_add_events(const Builder *builder);
void presets_add_apps(const Builder *builder);
void presets_add_names(const Builder *builder);
void presets_add_samples(const Builder *builder);
bool presets_add_logcat(const Builder *builder, Error *err);
void presets_add_native_heap(const Builder *builder, uint64_t buffer);
void presets_add_java_heap(const Builder *builder);
