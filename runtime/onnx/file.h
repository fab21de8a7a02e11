/* ONNX's messages, from files. */
#ifndef RUNTIME_ONNX_FILE_H
#define RUNTIME_ONNX_FILE_H

#include "runtime/onnx/model.h"

#include <onnx.pb-c.h>

/* Protocol Buffers' own limit for a message. It also holds for a tensor in a file of its own. */
#define RT_MAX_FILE_BYTES INT32_MAX

/* The caller frees it with protobuf_c_message_free_unpacked. `what` it must be, as "model". */
void *rt_read_message(const char *path, const ProtobufCMessageDescriptor *type, const char *what,
                      struct rt_error *error);

/* Each fails on what the runtime cannot hold, and names that. */
bool rt_convert_dtype(int64_t onnx_type, enum rt_dtype *dtype, struct rt_error *error);
bool rt_convert_shape(const int64_t dims[], size_t rank, struct rt_shape *shape,
                      struct rt_error *error);

/* `model_path` is where external data is looked for. If `*is_owned` becomes true the caller frees
 * the data, and otherwise it lies in `proto`. */
bool rt_convert_tensor(const Onnx__TensorProto *proto, const char *model_path,
                       struct rt_host_tensor *tensor, bool *is_owned, struct rt_error *error);

#endif
