# racebench_add_scenario, for this project and an installed package alike.

cmake_policy(VERSION 3.22)

function(_racebench_scenario_objects target source)
  add_library(${target} OBJECT ${source})
  racebench_instrument(${target})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_link_libraries(${target} PRIVATE racebench::scenario_support)
endfunction()

# Links the object libraries that follow as `path`, and where the compiler can, as `path`.tsan too:
# the same objects serve libracebench and ThreadSanitizer. Appends both to `programs`.
function(_racebench_scenario_programs target path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME file)
  get_property(prefix GLOBAL PROPERTY RACEBENCH_PREFIX)
  set(modes PLAIN)
  if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND
     (TARGET racebench_tsan_library OR EXISTS ${prefix}/lib/racebench/libracebench-tsan.a))
    list(APPEND modes TSAN)
  endif()
  foreach(mode IN LISTS modes)
    string(REPLACE PLAIN "" mode ${mode})
    string(REPLACE TSAN .tsan suffix "${mode}")
    add_executable(${target}${suffix})
    racebench_instrument(${target}${suffix} ${mode})
    target_link_libraries(${target}${suffix} PRIVATE ${ARGN} racebench::scenario_support)
    set_target_properties(${target}${suffix} PROPERTIES
      OUTPUT_NAME ${file}${suffix} RUNTIME_OUTPUT_DIRECTORY $<1:${folder}>)
    list(APPEND programs ${target}${suffix})
  endforeach()
  set(programs ${programs} PARENT_SCOPE)
endfunction()

# racebench_add_scenario(FOLDER [INTO folder]) builds FOLDER/scenario.c once for each variant in
# FOLDER/scenario.json. Every variant but `fixed` adds VARIANT.c, which takes the place of one file
# of the runtime. The result is a folder of the same name within INTO, which is by default the
# build folder's `scenarios`; 'racebench scenario' takes its path.
#
# It sets scenario_objects and scenario_programs to the targets that it has made.
function(racebench_add_scenario folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" INTO "")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "racebench_add_scenario does not know '${arg_UNPARSED_ARGUMENTS}'; "
                        "it takes one folder and INTO")
  endif()
  if(NOT DEFINED arg_INTO)
    set(arg_INTO ${CMAKE_BINARY_DIR}/scenarios)
  endif()
  get_filename_component(folder ${folder} ABSOLUTE)
  cmake_path(GET folder FILENAME name)
  configure_file(${folder}/scenario.json ${arg_INTO}/${name}/scenario.json COPYONLY)
  _racebench_scenario_objects(workload_${name} ${folder}/scenario.c)

  set(objects workload_${name})
  set(programs "")
  file(READ ${folder}/scenario.json manifest)
  string(JSON count LENGTH "${manifest}" variants)
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON variant GET "${manifest}" variants ${index} name)
    set(replacement "")
    if(NOT variant STREQUAL "fixed")
      set(replacement variant_${name}-${variant})
      _racebench_scenario_objects(${replacement} ${folder}/${variant}.c)
    endif()
    list(APPEND objects ${replacement})
    _racebench_scenario_programs(scenario_${name}_${variant} ${arg_INTO}/${name}/${variant}
                                 workload_${name} ${replacement})
  endforeach()
  set(scenario_objects ${objects} PARENT_SCOPE)
  set(scenario_programs ${programs} PARENT_SCOPE)
endfunction()
