#include "scheduler/report/names.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/family.h"
#include "scheduler/core/now.h"
#include "scheduler/report/observe.h"

#include <stdio.h>

/* Older names are forgotten. */
enum { MAX_BUFFERS = 1024 };

static RB_TABLE struct buffer {
    uintptr_t start;
    size_t size;
    char name[RB_NAME_SIZE];
} buffers[MAX_BUFFERS];
static size_t buffer_count;

static void copy_name(char to[RB_NAME_SIZE], const char *name) {
    size_t length = strnlen(name, RB_NAME_SIZE - 1);
    memcpy(to, name, length);
    to[length] = '\0';
}

struct rb_name rb_thread_name(const struct rb_thread *thread) {
    struct rb_name name = {""};
    if (!thread)
        copy_name(name.text, "a thread");
    else if (thread->life.name[0])
        copy_name(name.text, thread->life.name);
    else if (thread == rb_threads.kernel)
        copy_name(name.text, "the kernel");
    else if (thread->life.id == 0)
        copy_name(name.text, "main");
    else if (thread == rb_threads.main)
        snprintf(name.text, sizeof name.text, "child %u", rb_own_member);
    else
        snprintf(name.text, sizeof name.text, "thread %u", thread->life.id);
    return name;
}

void rb_observe_thread_name(const struct rb_thread *thread) {
    rb_observe_name(RB_THREAD_OBJECT(thread->life.id), 1, rb_thread_name(thread).text);
}

void rb_set_thread_name(struct rb_thread *thread, const char *name) {
    copy_name(thread->life.name, name);
    memcpy(thread->settings.name, thread->life.name, sizeof thread->settings.name - 1);
    thread->settings.is_named = true;
    if (rb_carrier->rename)
        rb_carrier->rename(&thread->carrier, thread->life.name);
    rb_observe_thread_name(thread);
}

const char *rb_buffer_name(uintptr_t address) {
    for (size_t age = 1; age <= RB_MIN(buffer_count, MAX_BUFFERS); age++) {
        const struct buffer *buffer = &buffers[(buffer_count - age) % MAX_BUFFERS];
        if (address - buffer->start < buffer->size)
            return buffer->name;
    }
    return NULL;
}

void rb_set_buffer_name(uintptr_t address, size_t size, const char *name) {
    struct buffer *buffer = &buffers[buffer_count++ % MAX_BUFFERS];
    buffer->start = address;
    buffer->size = size;
    copy_name(buffer->name, name);
    rb_observe_name(address, size, buffer->name);
}

enum { TASK_NAME_SIZE = 88 };

static struct tasks {
    struct task {
        uint32_t thread;
        uint32_t after_event;
        char name[TASK_NAME_SIZE];
    } * list;
    size_t count;
} tasks;

void rb_begin_task(const struct rb_thread *thread, const char *name) {
    tasks.list = rb_arena_grow(tasks.list, tasks.count, sizeof *tasks.list);
    struct task *task = &tasks.list[tasks.count++];
    *task = (struct task){rb_number(thread), .after_event = rb_now.events};
    memcpy(task->name, name, strnlen(name, sizeof task->name - 1));
}

const char *rb_task_at(const struct rb_thread *thread, uint32_t event) {
    for (size_t i = tasks.count; thread && i-- > 0;)
        if (tasks.list[i].thread == rb_number(thread) && tasks.list[i].after_event < event)
            return tasks.list[i].name;
    return "";
}

void rb_tasks_forget(void) {
    tasks = (struct tasks){0};
}

/* Only the addresses matter, so they lie where no memory does: below the first thread's stack. */
enum { DESCRIPTOR_BYTES = 1 << 20, DESCRIPTOR_STRIDE = 8 };
#define FIRST_DESCRIPTOR_BYTE (RB_SLOTS_BASE - DESCRIPTOR_BYTES)

uintptr_t rb_descriptor_byte(int fd) {
    return FIRST_DESCRIPTOR_BYTE + (uintptr_t)fd * DESCRIPTOR_STRIDE;
}

int rb_descriptor_at(uintptr_t address) {
    uintptr_t offset = address - FIRST_DESCRIPTOR_BYTE;
    return offset < DESCRIPTOR_BYTES ? (int)(offset / DESCRIPTOR_STRIDE) : -1;
}

void rb_send_names(void) {
    if (rb_threads.all[0]->life.name[0])
        rb_observe_name(RB_THREAD_OBJECT(0), 1, rb_threads.all[0]->life.name);
    for (size_t i = buffer_count - RB_MIN(buffer_count, MAX_BUFFERS); i < buffer_count; i++) {
        const struct buffer *buffer = &buffers[i % MAX_BUFFERS];
        rb_observe_name(buffer->start, buffer->size, buffer->name);
    }
}
