/* Orders of locks that could deadlock, though in this schedule they did not overlap.
 *
 * An edge leads from each lock that a thread holds to one that it waits for. A cycle is a danger
 * unless two of its edges were made under one other lock, a *gate* (Havelund's Goodlock, 2000). */
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/report/stack.h"

/* A schedule is looked at until it has this many edges, or has shown a cycle. */
enum { MAX_EDGES = 1024 };

struct edge {
    struct edge *next;
    uint32_t to;
    uint64_t gates; /* a Bloom filter */
    struct rb_place_text place;
};

static struct {
    struct node {
        uintptr_t address;
        struct edge *edges;
        uint32_t last_search;
    } * nodes;
    uint32_t node_count;
    uint32_t edge_count;
    uint32_t searches;
} graph;

static uint32_t node_of(const struct rb_held *lock) {
    uint32_t index = *lock->node - 1;
    if (index < graph.node_count && graph.nodes[index].address == lock->address)
        return index;
    graph.nodes = rb_arena_grow(graph.nodes, graph.node_count, sizeof *graph.nodes);
    graph.nodes[graph.node_count] = (struct node){.address = lock->address};
    *lock->node = ++graph.node_count;
    return graph.node_count - 1;
}

/* The last edge of a path from `from` to `to` that shares no gate with `gates`, or NULL. */
static const struct edge *search(uint32_t from, uint32_t to, uint64_t gates) {
    graph.nodes[from].last_search = graph.searches;
    for (const struct edge *edge = graph.nodes[from].edges; edge; edge = edge->next) {
        if (edge->gates & gates || graph.nodes[edge->to].last_search == graph.searches)
            continue;
        const struct edge *last = edge->to == to ? edge : search(edge->to, to, gates | edge->gates);
        if (last)
            return last;
    }
    return NULL;
}

static void add_edge(uint32_t from, uint32_t to, uint64_t gates, rb_site site) {
    struct edge *edge = graph.nodes[from].edges;
    while (edge && edge->to != to)
        edge = edge->next;
    if (edge && !(edge->gates & ~gates))
        return;
    if (!edge) {
        edge = rb_arena_allocate(sizeof *edge);
        *edge = (struct edge){graph.nodes[from].edges, to, gates, rb_place_at(site, true)};
        graph.nodes[from].edges = edge;
        graph.edge_count++;
    }
    edge->gates &= gates;
    graph.searches++;
    const struct edge *back = search(to, from, edge->gates);
    if (back) {
        bool swaps = strcmp(edge->place.text, back->place.text) > 0;
        rb_warn(RB_LOCK_ORDER_WARNING
                ", at %s and %s; they did not overlap in these schedules, but "
                "take the locks in one order",
                (swaps ? back : edge)->place.text, (swaps ? edge : back)->place.text);
        graph.edge_count = MAX_EDGES;
    }
}

void rb_note_lock_order(struct rb_thread *self, const struct rb_held *taken) {
    const struct rb_held *first = self->locks.held, *end = first + self->locks.count;
    for (const struct rb_held *held = first; held < end && graph.edge_count < MAX_EDGES; held++) {
        uint64_t gates = 0;
        for (const struct rb_held *gate = first; gate < end; gate++)
            if (gate != held && gate->node)
                gates |= UINT64_C(1) << rb_hash(0, gate->address) % 64;
        if (held->node && held->address != taken->address)
            add_edge(node_of(held), node_of(taken), gates, taken->site);
    }
}
