# oneDNN's own CMake package asks for C++ and, on Debian, for OpenCL. The C API needs neither.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl_version.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
file(STRINGS ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h dnnl_version
     REGEX "define DNNL_VERSION_(MAJOR|MINOR|PATCH)")
string(REGEX MATCHALL "[0-9]+" dnnl_version "${dnnl_version}")
list(GET dnnl_version 0 dnnl_api)
list(JOIN dnnl_version . dnnl_version)
if(dnnl_version VERSION_LESS 2.6 OR dnnl_api GREATER 3)
  message(FATAL_ERROR "The runtime needs oneDNN 2.6 to 3.x, but ${DNNL_LIBRARY} is ${dnnl_version}; "
                      "point CMAKE_PREFIX_PATH at another, or set RACEBENCH_SCENARIOS=OFF")
endif()
message(STATUS "oneDNN ${dnnl_version}: ${DNNL_LIBRARY}")

add_library(rt_dnnl SHARED IMPORTED GLOBAL)
set_target_properties(rt_dnnl PROPERTIES IMPORTED_LOCATION ${DNNL_LIBRARY}
                                         INTERFACE_INCLUDE_DIRECTORIES ${DNNL_INCLUDE_DIR})

# The runtime has pragmas and no omp.h, so any clang's libomp will do. Only a program that uses an
# operator with a team loads it; linked after oneDNN, it would stand in for that one's library too.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  find_library(RT_OPENMP_LIBRARY libgomp.so.1 REQUIRED)
else()
  find_library(RT_OPENMP_LIBRARY NAMES libomp.so.5 omp REQUIRED)
endif()
add_library(rt_openmp INTERFACE)
target_compile_options(rt_openmp INTERFACE -fopenmp)
target_link_libraries(rt_openmp INTERFACE -Wl,--push-state,--as-needed,${RT_OPENMP_LIBRARY},--pop-state)

include(onnx/Messages.cmake)

# A static library, so that a faulty variant can stand in for one of its files: the linker takes a
# file from an archive only for symbols that the program does not define itself.
function(rt_library target)
  add_library(${target} STATIC
    base/error.c base/tensor.c
    dnnl/api${dnnl_api}.c dnnl/cache.c dnnl/cpu.c dnnl/describe.c dnnl/kernel.c dnnl/primitive.c
    dnnl/thread_cache.c
    engine/announce.c engine/doorbell.c engine/engine.c engine/enqueue.c engine/naive.c
    engine/threaded.c engine/var.c
    graph/cached.c graph/fuse.c graph/fused.c graph/fused_infer.c graph/graph.c graph/infer.c
    graph/plan.c
    ndarray/access.c ndarray/array.c ndarray/chunk.c ndarray/open_plain.c ndarray/plain_later.c
    ndarray/pool.c ndarray/runtime.c ndarray/transfer.c
    ops/activation.c ops/apply.c ops/arithmetic.c ops/concat.c ops/concat_layout.c ops/convert.c
    ops/convolution.c ops/epilogue.c ops/formula.c ops/infer.c ops/launch.c ops/linear.c
    ops/median.c ops/normalize.c ops/parallel.c ops/pooling.c ops/rearrange.c ops/weights_key.c)
  target_include_directories(${target} INTERFACE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC Threads::Threads rt_openmp
                                  PRIVATE rt_dnnl m ${CMAKE_DL_LIBS})
  if(TARGET rt_onnx_messages)
    target_sources(${target} PRIVATE
      onnx/file.c onnx/import.c onnx/lower_matrices.c onnx/lower_pointwise.c
      onnx/lower_reductions.c onnx/lower_shapes.c onnx/lower_slices.c onnx/lower_windows.c
      onnx/merge.c onnx/model.c onnx/node.c onnx/value.c onnx/view.c)
    target_link_libraries(${target} PRIVATE rt_onnx_messages)
  endif()
  string(REPLACE rt_ "" name ${target})
  add_library(racebench::${name} ALIAS ${target})
endfunction()

set(loops loops/compute.c loops/move.c)

rt_library(rt_runtime)
rb_plain_target(rt_runtime)
target_sources(rt_runtime PRIVATE ${loops})

# The same sources for the scenarios, with their assertions on.
rt_library(rt_runtime_instrumented)
rb_target(rt_runtime_instrumented)
racebench_instrument(rt_runtime_instrumented)
target_compile_options(rt_runtime_instrumented PUBLIC -UNDEBUG)

add_library(rt_opaque_loops OBJECT ${loops})
rb_target(rt_opaque_loops)
target_link_libraries(rt_runtime_instrumented PRIVATE rt_opaque_loops)
set_target_properties(rt_runtime_instrumented rt_opaque_loops PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(bench_resnet EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tools/bench/resnet.c)
rb_plain_target(bench_resnet)
target_link_libraries(bench_resnet PRIVATE rt_runtime rt_dnnl m)

if(TARGET rt_onnx_messages)
  add_executable(bench_model EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tools/bench/models/time_model.c)
  rb_plain_target(bench_model)
  target_link_libraries(bench_model PRIVATE rt_runtime)
endif()
