# The programs behind 'racebench model'. Those that it explores lie among the scenarios, as the
# variants of one named `model`, so that a trace finds its program in any installation.

pkg_check_modules(MODEL_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL glib-2.0 jansson)
add_executable(model_native compare.c native.c)
rb_plain_target(model_native)
target_link_libraries(model_native PRIVATE rt_runtime PkgConfig::MODEL_LIBRARIES m)
set_target_properties(model_native PROPERTIES
  OUTPUT_NAME native RUNTIME_OUTPUT_DIRECTORY $<1:${RB_LIB_DIR}/scenarios/model>)

add_library(workload_model OBJECT compare.c explored.c)
rb_target(workload_model)
racebench_instrument(workload_model)
target_link_libraries(workload_model PRIVATE rt_runtime_instrumented)

set(programs model_native)
_racebench_scenario_programs(model_fixed ${RB_LIB_DIR}/scenarios/model/fixed workload_model)
get_property(variants GLOBAL PROPERTY RB_VARIANTS)
foreach(variant IN LISTS variants)
  string(REGEX REPLACE ^variant_ "" name ${variant})
  _racebench_scenario_programs(model_${name} ${RB_LIB_DIR}/scenarios/model/${name}
                               workload_model ${variant})
endforeach()
rb_install_scenario(model ${programs})
