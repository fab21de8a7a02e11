/* The strategies that --scheduler names, for the library and for the command. */
#ifndef RB_STRATEGY_LIST_H
#define RB_STRATEGY_LIST_H

/* X(identifier, name, summary) */
#define RB_FOR_EACH_STRATEGY(X)                                                                    \
    X(auto, "auto", "a weighted mix of the random strategies; the default")                        \
    X(random, "random", "any runnable thread, at every point")                                     \
    X(pct, "pct", "thread priorities, changed at a few random points")                             \
    X(pos, "pos", "event priorities, drawn again after a conflict")                                \
    X(surw, "surw", "the orders of the events on one object, each equally likely")                 \
    X(reads_from, "reads-from", "steers reads towards writes that they have not yet seen")         \
    X(exhaustive, "exhaustive", "every order that differs, within --preemptions")

#endif
