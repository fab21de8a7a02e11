/* A client and an echo server, each with a libuv loop in its own thread, talk over TCP on a fixed
 * port. With -DFAULTY the client takes its first read for the whole reply. */
#include <assert.h>
#include <string.h>
#include <uv.h>

static char message[] = "hello, server";
static struct sockaddr_in address;

static struct side {
    uv_loop_t loop;
    uv_tcp_t stream;
    char text[sizeof message + 1];
    size_t size;
} server, client;

static void offer_room(uv_handle_t *stream, size_t wanted, uv_buf_t *room) {
    struct side *side = stream->loop->data;
    *room = uv_buf_init(side->text + side->size, sizeof side->text - side->size);
}

static void on_echo_request(uv_stream_t *stream, ssize_t size, const uv_buf_t *room) {
    if (size < 0) {
        assert(size == UV_EOF);
        uv_close((uv_handle_t *)stream, NULL);
    } else if (size > 0) {
        uv_buf_t part = uv_buf_init(room->base, size);
        assert(uv_try_write(stream, &part, 1) == size);
    }
}

static void on_connection(uv_stream_t *listener, int status) {
    uv_stream_t *stream = (uv_stream_t *)&server.stream;
    assert(status == 0 && uv_tcp_init(&server.loop, &server.stream) == 0);
    assert(uv_accept(listener, stream) == 0);
    assert(uv_read_start(stream, offer_room, on_echo_request) == 0);
    uv_close((uv_handle_t *)listener, NULL);
}

static void on_reply(uv_stream_t *stream, ssize_t size, const uv_buf_t *room) {
    assert(size >= 0);
    client.size += size;
#ifndef FAULTY
    if (client.size < sizeof message)
        return;
#endif
    assert(strcmp(client.text, message) == 0);
    uv_close((uv_handle_t *)stream, NULL);
}

static void on_written(uv_write_t *request, int status) {
    assert(status == 0);
}

static void on_connected(uv_connect_t *request, int status) {
    static uv_write_t writing;
    uv_buf_t whole = uv_buf_init(message, sizeof message);
    assert(status == 0 && uv_write(&writing, request->handle, &whole, 1, on_written) == 0);
    assert(uv_read_start(request->handle, offer_room, on_reply) == 0);
}

static void prepare(struct side *side, uv_tcp_t *first) {
    assert(uv_loop_init(&side->loop) == 0 && uv_tcp_init(&side->loop, first) == 0);
    side->loop.data = side;
}

static void run(void *loop) {
    assert(uv_run(loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(loop) == 0);
}

int main(void) {
    uv_tcp_t listener;
    uv_connect_t connecting;
    uv_thread_t thread;
    const struct sockaddr *where = (const struct sockaddr *)&address;
    assert(uv_ip4_addr("127.0.0.1", 28414, &address) == 0);
    prepare(&server, &listener);
    assert(uv_tcp_bind(&listener, where, 0) == 0);
    assert(uv_listen((uv_stream_t *)&listener, 1, on_connection) == 0);
    assert(uv_thread_create(&thread, run, &server.loop) == 0);
    prepare(&client, &client.stream);
    assert(uv_tcp_connect(&connecting, &client.stream, where, on_connected) == 0);
    run(&client.loop);
    assert(uv_thread_join(&thread) == 0 && client.size == sizeof message);
}
