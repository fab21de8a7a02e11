# Makes the target rt_onnx_messages: ONNX's messages in C, from the system's onnx.proto.

find_path(ONNX_PROTO_DIR onnx.proto PATH_SUFFIXES onnx)
find_program(PROTOC_C NAMES protoc-c protoc)
find_path(PROTOBUF_C_INCLUDE_DIR protobuf-c/protobuf-c.h)
find_library(PROTOBUF_C_LIBRARY protobuf-c)
if(NOT (ONNX_PROTO_DIR AND PROTOC_C AND PROTOBUF_C_INCLUDE_DIR AND PROTOBUF_C_LIBRARY))
  message(STATUS "Leaving out ONNX, which needs onnx.proto, protobuf-c and its compiler")
  return()
endif()

# Now and not in the build, so that the linter finds the header in a folder that was never built.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ONNX_PROTO_DIR}/onnx.proto)
if(${ONNX_PROTO_DIR}/onnx.proto IS_NEWER_THAN ${generated}/onnx.pb-c.c)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${PROTOC_C} -I${ONNX_PROTO_DIR} --c_out=${generated} onnx.proto
                  COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(rt_onnx_messages OBJECT ${generated}/onnx.pb-c.c)
target_include_directories(rt_onnx_messages SYSTEM PUBLIC ${generated} ${PROTOBUF_C_INCLUDE_DIR})
target_link_libraries(rt_onnx_messages PUBLIC ${PROTOBUF_C_LIBRARY})
