/* Which test is visited next, and for how long.
 *
 * Every test first gets a *first look* of one schedule, which is all that one without threads
 * needs. Without --time, one more visit then runs its seeds. With --time, a first look that would
 * keep later tests from theirs is cut, and each further visit goes to the test that has had least
 * for what it promises: most if its last visit found new conflicting pairs, less if only new
 * orders, and least if nothing or if it has failed already. A visit that ends within a block loses
 * that part of it, so each is twice as long as the test's last. */
#ifndef RB_SUITE_BUDGET_H
#define RB_SUITE_BUDGET_H

#include "tools/suite/visit.h"

struct rb_budget_terms {
    unsigned jobs;
    gint64 deadline_us;   /* 0: none */
    uint64_t most_events; /* of one test */
};

struct rb_suite_budget;

/* It reads `reports`, one for each test, whenever it is asked. */
struct rb_suite_budget *rb_budget_new(const GPtrArray *reports,
                                      const struct rb_budget_terms *terms);
void rb_budget_free(struct rb_suite_budget *budget);
RB_DEFINE_OWNED(rb_suite_budget, rb_budget_free)

/* Returns false if no visit should begin before another has ended. */
bool rb_budget_grant(struct rb_suite_budget *budget, struct rb_grant *grant);

/* The visit has ended, and its report is in place. */
void rb_budget_settle(struct rb_suite_budget *budget, const struct rb_grant *grant);

/* Whether no test would gain from another visit. */
bool rb_budget_is_spent(const struct rb_suite_budget *budget);

#endif
