/* A variable: a fair readers-writer lock whose waiters are operations instead of threads. */
#include "runtime/engine/internal.h"

#include <stdlib.h>

struct rt_var *rt_var_create(void) {
    struct rt_var *var = rt_allocate(1, sizeof *var);
    pthread_mutex_init(&var->lock, NULL);
    return var;
}

void rt_var_free(struct rt_var *var) {
    pthread_mutex_destroy(&var->lock);
    free(var->error);
    free(var);
}

uint64_t rt_var_version(const struct rt_var *var) {
    return var->version;
}

void rt_var_written(struct rt_var *var, const struct rt_error *failure) {
    var->version++;
    if (failure) {
        var->error = rt_reallocate(var->error, 1, sizeof *failure);
        *var->error = *failure;
    } else if (var->error) {
        free(var->error);
        var->error = NULL;
    }
}

static bool try_grant(struct rt_var *var, const struct rt_dependency *dependency) {
    if (var->writing || (dependency->writes && var->readers > 0))
        return false;
    if (dependency->writes)
        var->writing = true;
    else
        var->readers++;
    return true;
}

bool rt_var_request(struct rt_dependency *dependency) {
    struct rt_var *var = dependency->var;
    pthread_mutex_lock(&var->lock);
    bool granted = !var->first && try_grant(var, dependency);
    if (!granted) {
        *(var->first ? &var->last->next : &var->first) = dependency;
        var->last = dependency;
    }
    pthread_mutex_unlock(&var->lock);
    return granted;
}

struct rt_dependency *rt_var_release(const struct rt_dependency *dependency) {
    struct rt_var *var = dependency->var;
    struct rt_dependency *granted = NULL;
    struct rt_dependency **end = &granted;
    pthread_mutex_lock(&var->lock);
    if (dependency->writes)
        var->writing = false;
    else
        var->readers--;
    while (var->first && try_grant(var, var->first)) {
        *end = var->first;
        end = &var->first->next;
        var->first = *end;
    }
    *end = NULL;
    pthread_mutex_unlock(&var->lock);
    return granted;
}
