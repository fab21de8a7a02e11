if(NOT TARGET rt_onnx_messages)
  add_test(NAME onnx COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED ONNX: this build has no protobuf-c")
  return()
endif()

add_library(onnx_builder STATIC builder.c)
rb_plain_target(onnx_builder)
target_link_libraries(onnx_builder PUBLIC rt_runtime PkgConfig::CRITERION PkgConfig::MODEL_LIBRARIES m)
target_include_directories(onnx_builder SYSTEM PUBLIC
                           $<TARGET_PROPERTY:rt_onnx_messages,INTERFACE_INCLUDE_DIRECTORIES>)

rb_test(onnx SOURCES loading.c merging.c support.c ../reference.c ../support.c ../tsan.c
        LIBRARIES onnx_builder LABELS runtime)
set_tests_properties(onnx PROPERTIES FAIL_REGULAR_EXPRESSION "${unreported_failures}")

find_path(ONNX_TEST_DATA pytorch-operator PATH_SUFFIXES share/libonnx-testdata/data)
rb_test(model SOURCES command.c LIBRARIES onnx_builder test_support)
target_compile_definitions(test_model PRIVATE ONNX_TEST_DATA="${ONNX_TEST_DATA}")
# It links the system's libstdc++, and a oneDNN from elsewhere may bring a newer one to run with.
target_link_options(test_model PRIVATE LINKER:--allow-shlib-undefined)
add_dependencies(test_model scenarios)
