#include "tools/suite/lanes.h"

#include "replay/base/spawn.h"
#include "tools/report/json.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_MILLISECONDS = 100 };

struct lane {
    pid_t process; /* 0 if there is none */
    int socket;
    bool is_busy;
    struct rb_grant grant;
};

struct rb_lanes {
    const GPtrArray *tests;
    const struct rb_search *search;
    struct lane each[];
};

/* A message is this, and then a report as JSON. */
struct heading {
    struct rb_grant grant;
    size_t size;
};

static bool send_all(int socket, const void *data, size_t size) {
    for (ssize_t sent = 0; size > 0; data = (const char *)data + sent, size -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(socket, data, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

static bool receive_all(int socket, void *data, size_t size) {
    for (ssize_t got = 0; size > 0; data = (char *)data + got, size -= (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(recv(socket, data, size, 0))) <= 0)
            return false;
    return true;
}

static bool send_report(int socket, const struct rb_grant *grant, const struct rb_report *report) {
    g_autoptr(json_t) json = rb_report_to_json(report, true);
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    struct heading heading = {*grant, strlen(text)};
    return send_all(socket, &heading, sizeof heading) && send_all(socket, text, heading.size);
}

/* NULL if the other end has gone. */
static struct rb_report *receive_report(int socket, struct rb_grant *grant) {
    struct heading heading;
    if (!receive_all(socket, &heading, sizeof heading))
        return NULL;
    *grant = heading.grant;
    g_autofree char *text = g_malloc(heading.size);
    g_autoptr(json_t) json =
        receive_all(socket, text, heading.size) ? json_loadb(text, heading.size, 0, NULL) : NULL;
    return json != NULL ? rb_report_from_json(json, "", NULL) : NULL;
}

static G_NORETURN void serve(const struct rb_lanes *lanes, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    rb_spawn_disown_all();
    for (unsigned i = 0; i < lanes->search->jobs; i++)
        if (lanes->each[i].process != 0)
            close(lanes->each[i].socket);
    struct rb_grant grant;
    for (struct rb_report *earlier; (earlier = receive_report(socket, &grant)) != NULL;) {
        RB_OWNED(rb_report)
        report = rb_visit_test(lanes->tests->pdata[grant.test], lanes->search, &grant, earlier);
        send_report(socket, &grant, report);
    }
    _exit(0);
}

static bool start(const struct rb_lanes *lanes, struct lane *lane, GError **error) {
    int ends[2] = {-1, -1};
    pid_t process = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (process < 0)
        rb_fail(error, RB_STATUS_UNABLE, "cannot start a worker: %s; lower --jobs",
                g_strerror(errno));
    if (process <= 0)
        close(ends[0]);
    if (process == 0)
        serve(lanes, ends[1]);
    close(ends[1]);
    *lane = (struct lane){.process = MAX(process, 0), .socket = ends[0]};
    return process > 0;
}

static void stop(struct lane *lane) {
    close(lane->socket);
    TEMP_FAILURE_RETRY(waitpid(lane->process, NULL, 0));
    *lane = (struct lane){0};
}

struct rb_lanes *rb_lanes_new(const GPtrArray *tests, const struct rb_search *search) {
    struct rb_lanes *lanes = g_malloc0(sizeof *lanes + search->jobs * sizeof *lanes->each);
    lanes->tests = tests;
    lanes->search = search;
    return lanes;
}

void rb_lanes_free(struct rb_lanes *lanes) {
    rb_lanes_interrupt(lanes);
    for (unsigned i = 0; i < lanes->search->jobs; i++)
        if (lanes->each[i].process != 0)
            stop(&lanes->each[i]);
    g_free(lanes);
}

bool rb_lanes_begin(struct rb_lanes *lanes, const struct rb_grant *grant,
                    const struct rb_report *earlier, GError **error) {
    struct lane *lane = lanes->each;
    while (lane->is_busy)
        lane++;
    if (lane->process == 0 && !start(lanes, lane, error))
        return false;
    lane->is_busy = true;
    lane->grant = *grant;
    send_report(lane->socket, grant, earlier); /* if it has died, the next wait tells */
    return true;
}

bool rb_lanes_are_busy(const struct rb_lanes *lanes) {
    for (unsigned i = 0; i < lanes->search->jobs; i++)
        if (lanes->each[i].is_busy)
            return true;
    return false;
}

bool rb_lanes_wait(struct rb_lanes *lanes, struct rb_grant *grant, struct rb_report **report) {
    unsigned count = lanes->search->jobs;
    struct pollfd *fds = g_newa(struct pollfd, count);
    for (unsigned i = 0; i < count; i++)
        fds[i] = (struct pollfd){lanes->each[i].is_busy ? lanes->each[i].socket : -1, POLLIN, 0};
    poll(fds, count, WAIT_MILLISECONDS);
    for (unsigned i = 0; i < count; i++) {
        struct lane *lane = &lanes->each[i];
        if (fds[i].revents == 0)
            continue;
        *grant = lane->grant;
        *report = receive_report(lane->socket, grant);
        lane->is_busy = false;
        if (*report == NULL)
            stop(lane);
        return true;
    }
    return false;
}

void rb_lanes_interrupt(const struct rb_lanes *lanes) {
    for (unsigned i = 0; i < lanes->search->jobs; i++)
        if (lanes->each[i].is_busy)
            kill(lanes->each[i].process, SIGTERM);
}
