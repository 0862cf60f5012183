/* A treap of the addresses at which the mapping changes. Nodes that a fork left shared are
 * copied before they are changed. */
#include "symbols/address_space.h"

#include "base/hash.h"

typedef struct Boundary {
    struct Boundary *lower, *higher;
    uint64_t address;
    void *map; /* From here to the next boundary; NULL for a gap. */
    uint32_t priority, owner;
} Boundary;

typedef struct {
    Arena *arena;
    uint32_t owner;
} Editor;

static Boundary *own(Editor editor, Boundary *node)
{
    if (node->owner == editor.owner)
        return node;
    Boundary *copy = ARENA_NEW(editor.arena, Boundary);
    *copy = *node;
    copy->owner = editor.owner;
    return copy;
}

/* Parts a tree into the boundaries below `address` and the rest. */
static void split(Editor editor, Boundary *node, uint64_t address, Boundary **below,
                  Boundary **rest)
{
    while (node) {
        node = own(editor, node);
        if (node->address < address) {
            *below = node;
            below = &node->higher;
            node = node->higher;
        } else {
            *rest = node;
            rest = &node->lower;
            node = node->lower;
        }
    }
    *below = *rest = NULL;
}

static Boundary *join(Editor editor, Boundary *lower, Boundary *higher)
{
    Boundary *root = NULL;
    Boundary **link = &root;
    while (lower && higher) {
        if (lower->priority > higher->priority) {
            *link = own(editor, lower);
            link = &(*link)->higher;
            lower = *link;
        } else {
            *link = own(editor, higher);
            link = &(*link)->lower;
            higher = *link;
        }
    }
    *link = lower ? lower : higher;
    return root;
}

static Boundary *new_boundary(Editor editor, uint32_t version, uint64_t address, void *map)
{
    Boundary *node = ARENA_NEW(editor.arena, Boundary);
    *node = (Boundary){.address = address, .map = map, .owner = editor.owner};
    node->priority = (uint32_t)hash_combine(version, address);
    return node;
}

void space_insert(SpacePool *pool, AddressSpace *space, uint64_t start, uint64_t end, void *map)
{
    end = MIN_OF(end, UINT64_MAX - 1);
    if (start >= end)
        return;
    space->version = ++pool->last_version;
    if (space->owner == 0)
        space->owner = space->version;
    Editor editor = {pool->arena, space->owner};

    Boundary *first = new_boundary(editor, space->version, start, map);
    Boundary *last = new_boundary(editor, space->version, end, space_find(space, end));
    Boundary *below, *hidden, *above;
    split(editor, space->root, start, &below, &above);
    split(editor, above, end + 1, &hidden, &above);
    space->root = join(editor, join(editor, below, first), join(editor, last, above));
}

AddressSpace space_copy(AddressSpace *space)
{
    space->owner = 0;
    return *space;
}

void *space_find(const AddressSpace *space, uint64_t address)
{
    void *found = NULL;
    for (const Boundary *node = space->root; node;) {
        if (node->address <= address) {
            found = node->map;
            node = node->higher;
        } else {
            node = node->lower;
        }
    }
    return found;
}
