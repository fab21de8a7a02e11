#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/sockets/sockets.h"

/* The latest that have been set on TCP sockets. */
static RB_TABLE struct option {
    uint32_t conduit;
    uint8_t side;
    int level, name;
    socklen_t size;
    char value[16];
} options[256];
static size_t option_count;

#define FOR_EACH(option)                                                                           \
    for (struct option * (option) = options;                                                       \
         (option) < options + RB_MIN(option_count, RB_COUNT(options)); (option)++)

static struct option *find(struct rb_end end, int level, int name) {
    FOR_EACH(option) {
        if (option->conduit == end.conduit && option->side == end.side && option->level == level &&
            option->name == name)
            return option;
    }
    return NULL;
}

static void remember(struct rb_end end, struct option option) {
    option.conduit = end.conduit;
    option.side = end.side;
    *(find(end, option.level, option.name) ?: &options[option_count++ % RB_COUNT(options)]) =
        option;
}

static bool means_something_to_unix(int level, int name) {
    return level == SOL_SOCKET && name != SO_DOMAIN && name != SO_PROTOCOL && name != SO_REUSEPORT;
}

/* Makes the call on a real TCP socket, which knows what is valid and what is usual. */
static long ask_real_socket(const struct rb_system_call *call) {
    struct rb_address real = rb_real_address_of((int)call->a[0], SYS_getsockname);
    const struct rb_socket_name *name = rb_name_behind(&real);
    struct rb_system_call asked = *call;
    asked.a[0] = rb_syscall(SYS_socket, name ? name->seen.any.sa_family : AF_INET, SOCK_STREAM, 0);
    long result = rb_pass_on(&asked);
    rb_syscall(SYS_close, asked.a[0]);
    return result;
}

long rb_set_socket_option(const struct rb_system_call *call) {
    struct rb_end end = rb_end_of((int)call->a[0]);
    struct option option = {
        .level = (int)call->a[1], .name = (int)call->a[2], .size = (socklen_t)call->a[4]};
    rb_access_for(call->caller, (const void *)call->a[3], option.size, 0);
    bool is_kept_here =
        end.traits & RB_IS_TCP && !means_something_to_unix(option.level, option.name);
    long result = is_kept_here ? ask_real_socket(call) : rb_pass_on(call);
    if (result == 0 && (end.kind == RB_SOCKET || end.traits & RB_IS_TCP) &&
        option.size <= sizeof option.value && call->a[3]) {
        memcpy(option.value, (const void *)call->a[3], option.size);
        remember(end, option);
    }
    return result;
}

long rb_get_socket_option(const struct rb_system_call *call) {
    struct rb_end end = rb_end_of((int)call->a[0]);
    int level = (int)call->a[1], name = (int)call->a[2];
    socklen_t *size = (socklen_t *)call->a[4];
    bool is_kept_here = end.traits & RB_IS_TCP && !means_something_to_unix(level, name);
    const struct option *option = is_kept_here ? find(end, level, name) : NULL;
    long result = is_kept_here ? ask_real_socket(call) : rb_pass_on(call);
    if (result < 0)
        return result;
    rb_access_for(call->caller, (void *)call->a[3], *size, RB_WRITES);
    rb_access_for(call->caller, size, sizeof *size, RB_WRITES);
    if (level == SOL_SOCKET && name == SO_PEERCRED && *size == sizeof(struct ucred))
        ((struct ucred *)call->a[3])->pid = rb_visible_id(((struct ucred *)call->a[3])->pid);
    if (option)
        memcpy((void *)call->a[3], option->value, RB_MIN(*size, option->size));
    return result;
}

static void apply(const struct option *option, long fd) {
    rb_syscall(SYS_setsockopt, fd, option->level, option->name, option->value, option->size);
}

void rb_apply_socket_options(uint32_t conduit, long fresh, bool is_real) {
    FOR_EACH(option) {
        if (option->conduit == conduit &&
            (is_real || means_something_to_unix(option->level, option->name)))
            apply(option, fresh);
    }
}

void rb_inherit_socket_options(struct rb_end listener, int fd) {
    rb_apply_socket_options(listener.conduit, fd, false);
    FOR_EACH(option) {
        if (option->conduit == listener.conduit && option->level != SOL_SOCKET)
            remember(rb_end_of(fd), *option);
    }
}

int rb_socket_option(int fd, int level, int option) {
    int value = 0;
    rb_syscall(SYS_getsockopt, fd, level, option, &value, &(socklen_t){sizeof value});
    return value;
}
