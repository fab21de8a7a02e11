// Has oneDNN 2 add two tensors in each blocked layout, with a relu afterwards. Version 2.6.3 writes
// past the output where the block is not the CPU's vector width. With an argument there is room for
// that, and the program prints how many bytes it was, in the first layout that has any.
#include <racebench/annotate.h>

#include <dnnl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM = 4096, UNTOUCHED = 0x55 };

#if DNNL_VERSION_MAJOR == 2

static size_t overrun_in(dnnl_format_tag_t layout, size_t room) {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_memory_desc_t shape;
    dnnl_binary_desc_t sum;
    dnnl_post_ops_t relu;
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive;
    rb_opaque_begin("set-up", NULL, 0);
    dnnl_engine_create(&engine, dnnl_cpu, 0);
    dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
    dnnl_memory_desc_init_by_tag(&shape, 4, (dnnl_dims_t){2, 5, 3, 3}, dnnl_f32, layout);
    dnnl_binary_desc_init(&sum, dnnl_binary_add, &shape, &shape, &shape);
    dnnl_post_ops_create(&relu);
    dnnl_post_ops_append_eltwise(relu, 1, dnnl_eltwise_relu, 0, 0);
    dnnl_primitive_attr_create(&attributes);
    dnnl_primitive_attr_set_post_ops(attributes, relu);
    dnnl_primitive_desc_create(&description, &sum, attributes, engine, NULL);
    dnnl_primitive_create(&primitive, description);
    rb_opaque_end();

    size_t size = dnnl_memory_desc_get_size(&shape);
    char *input = calloc(1, size + ROOM),
         *output = memset(malloc(size + room), UNTOUCHED, size + room);
    rb_name_buffer(output, size, "the sum");
    struct rb_range ranges[] = {{input, size, false}, {output, size, true}};
    rb_opaque_begin("binary_add", ranges, 2);
    dnnl_memory_t from, to;
    dnnl_memory_create(&from, &shape, engine, input);
    dnnl_memory_create(&to, &shape, engine, output);
    dnnl_exec_arg_t arguments[] = {
        {DNNL_ARG_SRC_0, from}, {DNNL_ARG_SRC_1, from}, {DNNL_ARG_DST, to}};
    if (dnnl_primitive_execute(primitive, stream, 3, arguments) != dnnl_success)
        abort();
    rb_opaque_end();

    while (room && output[size + room - 1] == UNTOUCHED)
        room--;
    return room;
}

#else

static size_t overrun_in(dnnl_format_tag_t layout, size_t room) {
    return 0;
}

#endif

static void *work(void *room) {
    printf("%zu", overrun_in(dnnl_nChw8c, (size_t)room) ?: overrun_in(dnnl_nChw16c, (size_t)room));
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, argc > 1 ? (void *)ROOM : NULL);
    return pthread_join(worker, NULL);
}
