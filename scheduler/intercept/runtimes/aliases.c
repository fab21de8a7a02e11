/* glibc's other names for what we intercept, which code built long ago still imports. */
#include "scheduler/intercept/intercept.h"

#define UNDERSCORED(function) RB_ALIAS(__##function, function)

RB_ALIAS(pthread_yield, sched_yield);
UNDERSCORED(sched_yield);
UNDERSCORED(nanosleep);
UNDERSCORED(pthread_key_create);
UNDERSCORED(pthread_once);
UNDERSCORED(pthread_mutex_init);
UNDERSCORED(pthread_mutex_destroy);
UNDERSCORED(pthread_mutex_lock);
UNDERSCORED(pthread_mutex_trylock);
UNDERSCORED(pthread_mutex_unlock);
UNDERSCORED(pthread_rwlock_init);
UNDERSCORED(pthread_rwlock_destroy);
UNDERSCORED(pthread_rwlock_rdlock);
UNDERSCORED(pthread_rwlock_tryrdlock);
UNDERSCORED(pthread_rwlock_wrlock);
UNDERSCORED(pthread_rwlock_trywrlock);
UNDERSCORED(pthread_rwlock_unlock);
