#include "analysis/heap/path_sizes.h"

#include "analysis/heap/holders.h"
#include "model/heap_names.h"

enum { MOST_FIELDS = 4 };

typedef struct {
    StrId fields[MOST_FIELDS];
    size_t length;
} Route;

typedef struct {
    Arena *arena;
    const Model *model;
    PathSizes sizes;
    VEC(Route) routes; /* As many as `sizes`. The first is for the roots themselves. */
    IntMap longer;     /* By a route and a field. */
} Router;

/* A field that comes again, as in a list or a tree, adds nothing to the name. */
static uint32_t extend(Router *router, uint32_t from, StrId field)
{
    Route route = router->routes.items[from];
    for (size_t i = 0; i < route.length; i++)
        if (str_same(route.fields[i], field))
            return from;
    if (route.length == MOST_FIELDS)
        return from;
    uint64_t *index =
        intmap_slot(router->arena, &router->longer, intmap_pair(from, field.index), NULL);
    if (*index)
        return (uint32_t)*index;
    Bytes name = field_short_name(model_text(router->model, field));
    if (from)
        name = bytes_of(arena_printf(router->arena, "%.*s > %.*s",
                                     BYTES_ARG(router->sizes.items[from].name), BYTES_ARG(name)));
    route.fields[route.length++] = field;
    *index = router->routes.len;
    VEC_PUSH(router->arena, &router->routes, route);
    VEC_PUSH(router->arena, &router->sizes, (PathSize){.name = name});
    return (uint32_t)*index;
}

PathSizes heap_path_sizes(Arena *arena, const Model *model, RowId dump)
{
    Arena *scratch = arena_new(arena);
    FieldRoles roles = field_roles_new(scratch, model);
    Holders holders = holders_find(scratch, &roles, dump, NULL);
    uint32_t *route_of =
        ARENA_ARRAY(scratch, uint32_t, (size_t)heap_dump_object_count(model, dump));
    Router router = {.arena = arena, .model = model};
    VEC_PUSH(arena, &router.routes, (Route){0});
    VEC_PUSH(arena, &router.sizes, (PathSize){.name = BYTES("[classes and roots]")});
    for (size_t i = 0; i < holders.order.len; i++) {
        RowId object = holders.order.items[i], reference = holders_reference(&holders, object);
        uint32_t route = 0;
        if (reference != NO_ROW) {
            route = route_of[holders_owner(&holders, object) - holders.first];
            FieldRole role = field_role(&roles, reference);
            if (role == FIELD_APP || (route == 0 && role != FIELD_CONTAINER))
                route = extend(&router, route, heap_names_field(model, reference));
        }
        route_of[object - holders.first] = route;
        int64_t size = wrapping_add(heap_graph_object_self_size(model, object),
                                    heap_graph_object_native_size(model, object));
        router.sizes.items[route].bytes = wrapping_add(router.sizes.items[route].bytes, size);
    }
    arena_free(scratch);
    return router.sizes;
}
