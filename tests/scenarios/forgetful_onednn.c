/* Preloaded, this turns the installed oneDNN into one that forgets every post-op. It stays within
 * its buffers and gives the same wrong numbers in every thread, so only a reference can tell. */
#include <dnnl.h>

dnnl_status_t dnnl_primitive_attr_set_post_ops(dnnl_primitive_attr_t attr,
                                               const_dnnl_post_ops_t post_ops) {
    (void)attr, (void)post_ops;
    return dnnl_success;
}
