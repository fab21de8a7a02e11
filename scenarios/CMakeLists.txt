# rb_scenario(NAME) builds the folder NAME: scenario.c once for each variant in scenario.json. Every
# variant but `fixed` adds VARIANT.c, which takes the place of one file of the runtime.

add_custom_target(scenarios)

add_library(scenario_support STATIC support/residual.c support/support.c)
rb_target(scenario_support)
racebench_instrument(scenario_support)
target_link_libraries(scenario_support PUBLIC rt_runtime_instrumented)

# The same objects serve libracebench and, given TSAN, ThreadSanitizer.
function(rb_scenario_executable name variant file)
  set(target scenario_${name}_${file})
  add_executable(${target} $<TARGET_OBJECTS:workload_${name}>)
  if(NOT variant STREQUAL "fixed")
    target_sources(${target} PRIVATE ${name}/${variant}.c)
  endif()
  rb_target(${target})
  racebench_instrument(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE scenario_support)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} RUNTIME_OUTPUT_DIRECTORY ${RB_LIB_DIR}/scenarios/${name}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION lib/racebench/scenarios/${name})
  add_dependencies(scenarios ${target})
endfunction()

function(rb_scenario name)
  configure_file(${name}/scenario.json ${RB_LIB_DIR}/scenarios/${name}/scenario.json COPYONLY)
  install(FILES ${name}/scenario.json DESTINATION lib/racebench/scenarios/${name})
  add_library(workload_${name} OBJECT ${name}/scenario.c)
  rb_target(workload_${name})
  racebench_instrument(workload_${name})
  target_link_libraries(workload_${name} PRIVATE scenario_support)

  file(READ ${name}/scenario.json manifest)
  string(JSON count LENGTH "${manifest}" variants)
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON variant GET "${manifest}" variants ${index} name)
    rb_scenario_executable(${name} ${variant} ${variant})
    if(RB_HAVE_TSAN)
      rb_scenario_executable(${name} ${variant} ${variant}.tsan TSAN)
    endif()
  endforeach()
endfunction()

rb_scenario(ndarray_layout)
rb_scenario(fused_op_infer)
rb_scenario(concat_padding)
rb_scenario(primitive_cache)
rb_scenario(primitive_sharing)
rb_scenario(engine_push_order)
rb_scenario(engine_wakeup)
rb_scenario(openmp_workspace)
rb_scenario(model_inference)
rb_scenario(random_graphs)
