#include "analysis/heap/class_tree.h"

#include "analysis/heap/loaders.h"
#include "model/heap_names.h"

typedef struct {
    Arena *arena;
    ClassTree tree;
    IntMap places;  /* Numbers each pair of a heap type and a root type. */
    IntMap loaded;  /* Numbers each pair of such a place and a kind of loader. */
    IntMap labels;  /* Numbers each pair of that number and a name. */
    IntMap nodes;   /* By parent and label. */
    IntMap loaders; /* By class. A table of all classes would be that of every dump. */
} Folder;

static uint32_t number_of(Arena *arena, IntMap *map, uint32_t first, uint32_t second)
{
    const uint64_t *known = intmap_find(map, intmap_pair(first, second));
    if (LIKELY(known))
        return (uint32_t)*known;
    uint32_t number = (uint32_t)(map->len + map->has_zero);
    intmap_put(arena, map, intmap_pair(first, second), number);
    return number;
}

static uint32_t find_node(Folder *folder, ClassNode node)
{
    Arena *arena = folder->arena;
    uint32_t place = number_of(arena, &folder->places, node.heap_type.index, node.root_type.index);
    uint32_t loaded = number_of(arena, &folder->loaded, place, node.loader.index);
    uint32_t label = number_of(arena, &folder->labels, loaded, node.name.index);
    const uint64_t *known = intmap_find(&folder->nodes, intmap_pair(node.parent, label));
    if (LIKELY(known))
        return (uint32_t)*known;
    intmap_put(arena, &folder->nodes, intmap_pair(node.parent, label), folder->tree.nodes.len);
    VEC_PUSH(arena, &folder->tree.nodes, node);
    return (uint32_t)folder->tree.nodes.len - 1;
}

static StrId loader_of(Folder *folder, const Model *model, RowId type)
{
    bool added;
    uint64_t *kind = intmap_slot(folder->arena, &folder->loaders, type, &added);
    if (added)
        *kind = loader_kind(model, type).index;
    return (StrId){(uint32_t)*kind};
}

ClassTree class_tree_fold(Arena *arena, const Model *model, const HeapGraph *graph,
                          const HeapTree *objects, FoldKey key)
{
    Folder folder = {arena, .tree.node_of = ARENA_ARRAY(arena, uint32_t, graph->count)};
    ClassTree *tree = &folder.tree;
    VEC_RESERVE(arena, &tree->nodes, 1);
    for (uint32_t i = 0; i < objects->count; i++) {
        uint32_t object = objects->order[i], parent = objects->parents[object];
        RowId row = graph->first + object;
        RowId type = heap_graph_object_type_id(model, row);
        StrId name = heap_names_class(model, type);
        StrId loader = key == FOLD_BY_LOADER_TOO ? loader_of(&folder, model, type) : NO_STR;
        uint32_t index = parent == HEAP_NO_PARENT ? parent : tree->node_of[parent];
        if (parent == HEAP_NO_PARENT || !str_same(tree->nodes.items[index].name, name) ||
            !str_same(tree->nodes.items[index].loader, loader))
            index = find_node(&folder,
                              (ClassNode){.parent = index,
                                          .name = name,
                                          .loader = loader,
                                          .heap_type = heap_graph_object_heap_type(model, row),
                                          .root_type = heap_graph_object_root_type(model, row)});
        tree->node_of[object] = index;
        int64_t native = heap_graph_object_native_size(model, row);
        ClassNode *node = &tree->nodes.items[index];
        retained_add(&node->own, (Retained){heap_graph_object_self_size(model, row), native, 1});
        node->native_objects += native > 0;
    }
    intmap_release(arena, &folder.nodes);
    return *tree;
}
