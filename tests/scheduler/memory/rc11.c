/* Tries every choice of what each read reads, and every order of the stores to each object. */
#include "tests/scheduler/memory/rc11.h"

#include <stdbool.h>

/* A step is an event, and so is each object's initial store. An update is one event. */
enum { EVENTS = LITMUS_STEPS + LITMUS_OBJECTS };

typedef uint16_t set;
typedef struct {
    set from[EVENTS];
} relation;

/* ---- The algebra of relations ---- */

#define foreach(event, events)                                                                     \
    for (int(event) = 0; (event) < EVENTS; (event)++)                                              \
        if ((events) >> (event)&1)

static relation identity(set events) {
    relation result = {{0}};
    foreach (event, events)
        result.from[event] = (set)(1 << event);
    return result;
}

static relation either(relation a, relation b) {
    for (int event = 0; event < EVENTS; event++)
        a.from[event] |= b.from[event];
    return a;
}

static relation both(relation a, relation b) {
    for (int event = 0; event < EVENTS; event++)
        a.from[event] &= b.from[event];
    return a;
}

static relation minus(relation a, relation b) {
    for (int event = 0; event < EVENTS; event++)
        a.from[event] &= (set)~b.from[event];
    return a;
}

static relation then(relation a, relation b) {
    relation result = {{0}};
    for (int event = 0; event < EVENTS; event++)
        for (unsigned rest = a.from[event]; rest; rest &= rest - 1)
            result.from[event] |= b.from[__builtin_ctz(rest)];
    return result;
}

static relation chain(const relation *relations, size_t count) {
    return count == 1 ? *relations : then(*relations, chain(relations + 1, count - 1));
}
#define CHAIN(...) chain((relation[]){__VA_ARGS__}, G_N_ELEMENTS(((relation[]){__VA_ARGS__})))

static relation maybe(relation a) {
    return either(a, identity(UINT16_MAX));
}

static relation inverse(relation a) {
    relation result = {{0}};
    for (int event = 0; event < EVENTS; event++)
        foreach (other, a.from[event])
            result.from[other] |= (set)(1 << event);
    return result;
}

static relation closure(relation a) {
    for (int via = 0; via < EVENTS; via++)
        for (int event = 0; event < EVENTS; event++)
            a.from[event] |= a.from[event] >> via & 1 ? a.from[via] : 0;
    return a;
}

static bool is_irreflexive(relation a) {
    for (int event = 0; event < EVENTS; event++)
        if (a.from[event] >> event & 1)
            return false;
    return true;
}

static bool is_acyclic(relation a) {
    return is_irreflexive(closure(a));
}

/* ---- The axioms, in the paper's names ---- */

struct execution {
    const struct litmus *test;
    set reads, writes, fences, releases, acquires, seq_cst;
    relation sb, rf, mo, same_object;
    relation hb;
    uint64_t outcome;
    GHashTable *outcomes;
};

static relation happens_before(const struct execution *x) {
    relation fence = identity(x->fences), write = identity(x->writes);
    relation through_updates = maybe(closure(then(x->rf, write)));
    relation rs = CHAIN(write, maybe(both(x->sb, x->same_object)), write, through_updates);
    relation sw = CHAIN(identity(x->releases), maybe(then(fence, x->sb)), rs, x->rf,
                        maybe(then(x->sb, fence)), identity(x->acquires));
    return closure(either(x->sb, sw));
}

/* `coherence` is mo and rb for RC11, and all of eco for C++20. */
static relation psc(const struct execution *x, relation coherence, relation eco) {
    relation sc = identity(x->seq_cst), sc_fence = identity(x->seq_cst & x->fences);
    relation elsewhere = minus(x->sb, x->same_object);
    relation scb = either(either(x->sb, CHAIN(elsewhere, x->hb, elsewhere)),
                          either(both(x->hb, x->same_object), coherence));
    return either(CHAIN(either(sc, then(sc_fence, maybe(x->hb))), scb,
                        either(sc, then(maybe(x->hb), sc_fence))),
                  CHAIN(sc_fence, either(x->hb, CHAIN(x->hb, eco, x->hb)), sc_fence));
}

static enum rc11_class classify(const struct execution *x) {
    relation rb = minus(then(inverse(x->rf), x->mo), identity(UINT16_MAX));
    relation eco = closure(either(x->rf, either(x->mo, rb)));
    /* With an update as one event, a cycle in eco is a breach of atomicity. */
    if (!is_irreflexive(eco) || !is_irreflexive(then(x->hb, maybe(eco))) ||
        !is_acyclic(psc(x, either(x->mo, rb), eco)))
        return RC11_FORBIDDEN;
    relation as_run = either(either(x->sb, x->rf), x->mo);
    if (!is_acyclic(as_run))
        return RC11_REORDERS_STORES;
    if (!is_acyclic(either(as_run, psc(x, eco, eco))))
        return RC11_REORDERS_SEQ_CST;
    return is_acyclic(either(as_run, rb)) ? RC11_SEQUENTIAL : RC11_NEEDS_STALE_LOAD;
}

/* ---- Every execution ---- */

static int value_of(int store) {
    return store < LITMUS_STEPS ? store + 1 : 0;
}

static set stores_to(const struct execution *x, int object) {
    return x->writes & x->same_object.from[LITMUS_STEPS + object];
}

/* `placed` are the object's stores that have their place, and `last` the last of those. */
static void order_stores(struct execution x, int object, set placed, int last) {
    if (object >= LITMUS_OBJECTS) {
        void *key = GSIZE_TO_POINTER(x.outcome);
        size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(x.outcomes, key)), found = classify(&x);
        if (found > known)
            g_hash_table_insert(x.outcomes, key, GSIZE_TO_POINTER(found));
    } else if (placed == stores_to(&x, object)) {
        x.outcome |= litmus_final(object, value_of(last));
        order_stores(x, object + 1, (set)(2 << (LITMUS_STEPS + object)), LITMUS_STEPS + object + 1);
    } else {
        foreach (next, stores_to(&x, object) & ~placed) {
            struct execution longer = x;
            foreach (earlier, placed)
                longer.mo.from[earlier] |= (set)(1 << next);
            order_stores(longer, object, placed | (set)(1 << next), next);
        }
    }
}

static void add_event(struct execution *x, int event, int order, bool reads, bool writes) {
    set bit = (set)(1 << event);
    bool is_fence = !reads && !writes;
    x->reads |= reads ? bit : 0;
    x->writes |= writes ? bit : 0;
    x->fences |= is_fence ? bit : 0;
    x->seq_cst |= order == __ATOMIC_SEQ_CST ? bit : 0;
    x->releases |= (writes || is_fence) && order >= __ATOMIC_RELEASE ? bit : 0;
    x->acquires |=
        (reads || is_fence) && order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE ? bit : 0;
}

static bool reads_only_stores(const struct execution *x) {
    foreach (event, ~x->writes)
        if (x->rf.from[event])
            return false;
    return true;
}

static void choose_reads(struct execution x, int event) {
    if (event == x.test->step_count) {
        if (!reads_only_stores(&x) || !is_acyclic(either(x.sb, x.rf)))
            return;
        x.hb = happens_before(&x);
        order_stores(x, 0, 1 << LITMUS_STEPS, LITMUS_STEPS);
        return;
    }
    const struct litmus_step *step = &x.test->steps[event];
    if (step->action == STORE || step->action == FENCE) {
        add_event(&x, event, step->order, false, step->action == STORE);
        choose_reads(x, event + 1);
        return;
    }
    foreach (source, x.same_object.from[event] & ~(1 << event)) {
        if (source < LITMUS_STEPS && x.test->steps[source].action == LOAD)
            continue;
        struct execution next = x;
        bool fails = step->action == SWAP_IF_EQUAL && value_of(source) != step->expected;
        add_event(&next, event, fails ? step->failure_order : step->order, true,
                  step->action != LOAD && !fails);
        next.rf.from[source] |= (set)(1 << event);
        next.outcome |= litmus_read(event, value_of(source));
        choose_reads(next, event + 1);
    }
}

/* -1 for a fence, and for a step that the test lacks. */
static int object_of(const struct litmus *test, int event) {
    if (event >= LITMUS_STEPS)
        return event - LITMUS_STEPS;
    return event < test->step_count && test->steps[event].action != FENCE
               ? test->steps[event].object
               : -1;
}

GHashTable *rc11_outcomes(const struct litmus *test) {
    struct execution x = {test, .outcomes = g_hash_table_new(NULL, NULL)};
    for (int a = 0; a < EVENTS; a++) {
        if (a >= LITMUS_STEPS)
            add_event(&x, a, __ATOMIC_RELAXED, false, true);
        for (int b = 0; b < EVENTS; b++) {
            bool precedes =
                b < test->step_count &&
                (a >= LITMUS_STEPS || (a < b && test->steps[a].thread == test->steps[b].thread));
            x.sb.from[a] |= (set)(precedes << b);
            x.same_object.from[a] |=
                (set)((object_of(test, a) >= 0 && object_of(test, a) == object_of(test, b)) << b);
        }
    }
    choose_reads(x, 0);
    return x.outcomes;
}
