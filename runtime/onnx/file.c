#include "runtime/onnx/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Files ---- */

static bool read_bytes(int fd, off_t offset, void *bytes, size_t size) {
    for (ssize_t got = 1; size > 0; size -= (size_t)got, offset += got, bytes = (char *)bytes + got)
        if ((got = pread(fd, bytes, size, offset)) <= 0)
            return false;
    return true;
}

/* Reads `*size` bytes from `offset`, or if that is SIZE_MAX the whole file. */
static void *read_file(const char *path, uint64_t offset, size_t *size, struct rt_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    void *bytes = NULL;
    if (fd < 0 || fstat(fd, &status) != 0)
        rt_error_set(error, "cannot read it: %s", strerror(errno));
    else if (!S_ISREG(status.st_mode))
        rt_error_set(error, "it is not a file");
    else if ((*size = *size == SIZE_MAX ? (size_t)status.st_size : *size) > RT_MAX_FILE_BYTES)
        rt_error_set(error, "it has %zu bytes, and the limit is %d", *size, RT_MAX_FILE_BYTES);
    else if (offset > (uint64_t)status.st_size || *size > (uint64_t)status.st_size - offset)
        rt_error_set(error, "it is cut short");
    else
        bytes = rt_reallocate(NULL, *size, 1);
    if (bytes && !read_bytes(fd, (off_t)offset, bytes, *size)) {
        rt_error_set(error, "cannot read all of it");
        free(bytes);
        bytes = NULL;
    }
    if (fd >= 0)
        close(fd);
    return bytes;
}

void *rt_read_message(const char *path, const ProtobufCMessageDescriptor *type, const char *what,
                      struct rt_error *error) {
    size_t size = SIZE_MAX;
    void *bytes = read_file(path, 0, &size, error);
    void *message = bytes ? protobuf_c_message_unpack(type, NULL, size, bytes) : NULL;
    if (bytes && !message)
        rt_error_set(error, "it is not an ONNX %s, or it is cut short", what);
    free(bytes);
    return message;
}

/* ---- Tensors ---- */

bool rt_convert_dtype(int64_t onnx_type, enum rt_dtype *dtype, struct rt_error *error) {
    static const int onnx_types[] = {[RT_F32] = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT,
                                     [RT_S32] = ONNX__TENSOR_PROTO__DATA_TYPE__INT32,
                                     [RT_S8] = ONNX__TENSOR_PROTO__DATA_TYPE__INT8,
                                     [RT_U8] = ONNX__TENSOR_PROTO__DATA_TYPE__UINT8,
                                     [RT_S64] = ONNX__TENSOR_PROTO__DATA_TYPE__INT64,
                                     [RT_BOOL] = ONNX__TENSOR_PROTO__DATA_TYPE__BOOL};
    for (*dtype = RT_F32; *dtype < RT_COUNT(onnx_types); ++*dtype)
        if (onnx_types[*dtype] == onnx_type)
            return true;
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value(&onnx__tensor_proto__data_type__descriptor,
                                             onnx_type == (int)onnx_type ? (int)onnx_type : -1);
    return known ? rt_fail(error, "the type %s is not supported", known->name)
                 : rt_fail(error, "type number %" PRId64 " is not supported", onnx_type);
}

bool rt_convert_shape(const int64_t dims[], size_t rank, struct rt_shape *shape,
                      struct rt_error *error) {
    if (rank > RT_MAX_RANK)
        return rt_fail(error, "a tensor has %zu dimensions, and the limit is %d", rank,
                       RT_MAX_RANK);
    *shape = (struct rt_shape){.rank = (int)rank};
    for (int64_t axis = 0, elements = 1; axis < shape->rank; axis++) {
        if (dims[axis] < 0)
            return rt_fail(error, "a tensor has a dimension of %" PRId64, dims[axis]);
        if (dims[axis] > RT_MAX_ELEMENTS || (elements *= dims[axis] ?: 1) > RT_MAX_ELEMENTS)
            return rt_fail(error, "a tensor has more than the limit of %d elements",
                           RT_MAX_ELEMENTS);
        shape->dims[axis] = (int)dims[axis];
    }
    return true;
}

size_t rt_host_tensor_bytes(const struct rt_host_tensor *tensor) {
    return rt_shape_elements(&tensor->shape) * rt_dtype_size(tensor->dtype);
}

static const char *external_entry(const Onnx__TensorProto *proto, const char *key) {
    for (size_t i = 0; i < proto->n_external_data; i++)
        if (proto->external_data[i]->key && strcmp(proto->external_data[i]->key, key) == 0)
            return proto->external_data[i]->value;
    return NULL;
}

/* A model may come from anyone, so its data must lie in its own folder or below. */
static void *read_external(const Onnx__TensorProto *proto, const char *model_path, size_t size,
                           struct rt_error *error) {
    const char *location = external_entry(proto, "location") ?: "";
    if (!*location || *location == '/' || strncmp(location, "../", 3) == 0 ||
        strstr(location, "/../")) {
        rt_error_set(error, "its data must lie in the model's folder, and not at '%s'", location);
        return NULL;
    }
    const char *slash = strrchr(model_path, '/');
    char *path = NULL;
    if (asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - model_path) : 0, model_path, location) <
        0)
        rt_die("out of memory");
    void *data =
        read_file(path, strtoull(external_entry(proto, "offset") ?: "0", NULL, 10), &size, error);
    free(path);
    if (!data)
        rt_blame(error, location);
    return data;
}

bool rt_convert_tensor(const Onnx__TensorProto *proto, const char *model_path,
                       struct rt_host_tensor *tensor, bool *is_owned, struct rt_error *error) {
    if (!rt_convert_dtype(proto->data_type, &tensor->dtype, error) ||
        !rt_convert_shape(proto->dims, proto->n_dims, &tensor->shape, error))
        return false;
    size_t count = rt_shape_elements(&tensor->shape), size = rt_dtype_size(tensor->dtype);
    *is_owned = proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    if (*is_owned)
        return (tensor->data = read_external(proto, model_path, count * size, error)) != NULL;

    size_t held = proto->has_raw_data       ? proto->raw_data.len / size
                  : tensor->dtype == RT_F32 ? proto->n_float_data
                  : tensor->dtype == RT_S64 ? proto->n_int64_data
                                            : proto->n_int32_data;
    if (held != count)
        return rt_fail(error, "it has %zu values where its shape has %zu", held, count);
    tensor->data = proto->has_raw_data       ? (void *)proto->raw_data.data
                   : tensor->dtype == RT_F32 ? (void *)proto->float_data
                   : tensor->dtype == RT_S64 ? (void *)proto->int64_data
                                             : (void *)proto->int32_data;
    *is_owned = count == 0 || (size == 1 && !proto->has_raw_data);
    if (*is_owned) { /* each byte has come as an int32 */
        uint8_t *bytes = tensor->data = rt_allocate(count, 1);
        for (size_t i = 0; i < count; i++)
            bytes[i] = (uint8_t)proto->int32_data[i];
    }
    return true;
}

bool rt_host_tensor_load(const char *path, struct rt_host_tensor *tensor, struct rt_error *error) {
    Onnx__TensorProto *proto =
        rt_read_message(path, &onnx__tensor_proto__descriptor, "tensor", error);
    bool is_owned = false,
         loaded = proto && rt_convert_tensor(proto, path, tensor, &is_owned, error);
    size_t size = loaded ? rt_host_tensor_bytes(tensor) : 0;
    if (loaded && !is_owned)
        tensor->data = memcpy(rt_reallocate(NULL, size, 1), tensor->data, size);
    onnx__tensor_proto__free_unpacked(proto, NULL);
    return loaded;
}
