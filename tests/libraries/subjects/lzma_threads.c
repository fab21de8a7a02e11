/* Compresses three blocks on liblzma's two workers. With -DFAULTY it calls lzma_code only once,
 * though the encoder's timeout lets that return before the workers are done. */
#include <assert.h>
#include <lzma.h>
#include <string.h>

static uint8_t text[3 * 4096] = "racebench", packed[4096], unpacked[sizeof text];

int main(void) {
    lzma_options_lzma small;
    lzma_lzma_preset(&small, 0);
    small.dict_size = LZMA_DICT_SIZE_MIN;
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &small}, {LZMA_VLI_UNKNOWN, NULL}};
    lzma_mt options = {.threads = 2, .block_size = 4096, .timeout = 100, .filters = filters};
    lzma_stream stream = {
        .next_in = text, .avail_in = sizeof text, .next_out = packed, .avail_out = sizeof packed};
    assert(lzma_stream_encoder_mt(&stream, &options) == LZMA_OK);
    lzma_ret result = lzma_code(&stream, LZMA_FINISH);
#ifndef FAULTY
    while (result == LZMA_OK)
        result = lzma_code(&stream, LZMA_FINISH);
#endif
    assert(result == LZMA_STREAM_END);
    size_t size = stream.total_out, read = 0, written = 0;
    lzma_end(&stream);
    uint64_t memory = UINT64_MAX;
    assert(lzma_stream_buffer_decode(&memory, 0, NULL, packed, &read, size, unpacked, &written,
                                     sizeof unpacked) == LZMA_OK);
    assert(written == sizeof text && memcmp(text, unpacked, sizeof text) == 0);
}
