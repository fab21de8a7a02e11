# Installs the tensor runtime. It has all its headers, since a faulty variant replaces one of its
# files; they get a folder of their own, since programs include them as "runtime/runtime.h".

install(TARGETS rt_runtime rt_runtime_instrumented scenario_support DESTINATION lib/racebench)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime DESTINATION include/racebench-runtime
        FILES_MATCHING PATTERN "*.h")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios/support
        DESTINATION include/racebench-runtime/scenarios FILES_MATCHING PATTERN "*.h")

# The libraries are static, so a program links what they were built with.
cmake_path(GET DNNL_LIBRARY PARENT_PATH dnnl_folder)
set(RUNTIME_NEEDS -Wl,--push-state,--as-needed,${RT_OPENMP_LIBRARY},--pop-state ${DNNL_LIBRARY})
if(NOT dnnl_folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  list(APPEND RUNTIME_NEEDS -Wl,-rpath,${dnnl_folder})
endif()
if(TARGET rt_onnx_messages)
  list(APPEND RUNTIME_NEEDS ${PROTOBUF_C_LIBRARY})
endif()
list(APPEND RUNTIME_NEEDS -lm -ldl -pthread)

configure_file(racebenchRuntime.cmake.in racebenchRuntime.cmake @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/racebenchRuntime.cmake
              ${PROJECT_SOURCE_DIR}/cmake/Scenario.cmake DESTINATION lib/cmake/racebench)

list(JOIN RUNTIME_NEEDS " " RUNTIME_NEEDS)
function(rb_runtime_pkg_config name description libraries)
  configure_file(racebench-runtime.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()
rb_runtime_pkg_config(racebench-runtime "for a plain build" -lrt_runtime)
rb_runtime_pkg_config(racebench-runtime-instrumented "for a build with 'racebench cc'"
                      "-lscenario_support -lrt_runtime_instrumented")
