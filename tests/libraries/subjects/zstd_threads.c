/* Compresses three jobs on libzstd's two workers. With -DFAULTY it expects the first job's output
 * once all input has been taken, though nothing has waited for a worker. */
#include <assert.h>
#include <string.h>
#include <zstd.h>

/* The smallest job is 512 KiB. */
static char text[(2 << 19) + 100] = "racebench", packed[1 << 16], unpacked[sizeof text];

int main(void) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    assert(!ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, 2)));
    ZSTD_CCtx_setParameter(context, ZSTD_c_jobSize, 1 << 19);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_inBuffer in = {text, sizeof text, 0};
    ZSTD_outBuffer out = {packed, sizeof packed, 0};
    while (in.pos < in.size)
        assert(!ZSTD_isError(ZSTD_compressStream2(context, &out, &in, ZSTD_e_continue)));
#ifdef FAULTY
    assert(out.pos > 0);
#endif
    size_t left;
    do {
        left = ZSTD_compressStream2(context, &out, &in, ZSTD_e_end);
        assert(!ZSTD_isError(left));
    } while (left);
    ZSTD_freeCCtx(context);
    assert(ZSTD_decompress(unpacked, sizeof unpacked, packed, out.pos) == sizeof text);
    assert(memcmp(text, unpacked, sizeof text) == 0);
}
