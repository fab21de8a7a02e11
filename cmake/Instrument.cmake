# racebench_instrument and racebench_add_test, for this project, a parent project and an installed
# package alike. The global property RACEBENCH_PREFIX names the installation or the build folder.

cmake_policy(VERSION 3.22)

# Sets `name` to that of the plug-in for this clang. It holds the clang's own folder, `resources`,
# which tells its version and its build. tools/driver/driver.c forms the same name.
function(_racebench_plugin_of clang name resources)
  execute_process(COMMAND ${clang} -print-resource-dir OUTPUT_VARIABLE folder
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REGEX REPLACE "[^A-Za-z0-9]" "_" flat "${folder}")
  set(${name} plugin${flat}.so PARENT_SCOPE)
  set(${resources} ${folder} PARENT_SCOPE)
endfunction()

# Adds the plug-in for each of the target's languages whose compiler has one.
function(_racebench_add_plugin target)
  get_property(prefix GLOBAL PROPERTY RACEBENCH_PREFIX)
  get_property(being_built GLOBAL PROPERTY RACEBENCH_PLUGIN)
  foreach(language C CXX)
    if(NOT CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
      continue()
    endif()
    _racebench_plugin_of(${CMAKE_${language}_COMPILER} name resources)
    if(name STREQUAL being_built)
      add_dependencies(${target} racebench_plugin)
    elseif(NOT EXISTS ${prefix}/lib/racebench/${name})
      continue()
    endif()
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:${language}>:-fpass-plugin=${prefix}/lib/racebench/${name}>")
  endforeach()
endfunction()

# Sets `out` to the entries of the named rows of Flags.cmake, as CMake's options for C and C++.
function(_racebench_options out expression)
  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Flags.cmake)
  get_property(prefix GLOBAL PROPERTY RACEBENCH_PREFIX)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX)$")
  set(options)
  foreach(language IN LISTS languages)
    foreach(row IN LISTS ARGN)
      foreach(entry IN LISTS RB_FLAGS_${row} RB_FLAGS_${row}_${CMAKE_${language}_COMPILER_ID})
        string(REPLACE %prefix% "\"${prefix}\"" entry "${entry}")
        list(APPEND options "$<$<${expression}:${language}>:SHELL:${entry}>")
      endforeach()
    endforeach()
  endforeach()
  set(${out} "${options}" PARENT_SCOPE)
endfunction()

# racebench_instrument(TARGET [TSAN]) builds TARGET as 'racebench cc [--tsan]' would. Call it for
# the executable, and for each library whose memory accesses racebench should see.
function(racebench_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 arg TSAN "" "")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "racebench_instrument takes one target and TSAN, "
                        "not '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  set(mode "")
  set(library libracebench.a)
  set(library_target racebench_library)
  if(arg_TSAN)
    set(mode TSAN_)
    set(library libracebench-tsan.a)
    set(library_target racebench_tsan_library)
  endif()

  _racebench_options(options COMPILE_LANGUAGE DEFAULT COMPILE)
  target_compile_options(${target} PRIVATE ${options})
  _racebench_add_plugin(${target})
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF
                                             RACEBENCH_INSTRUMENTED ON)

  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    _racebench_options(options LINK_LANGUAGE ${mode}LIBRARY ${mode}LINK ${mode}EXECUTABLE)
    target_link_options(${target} PRIVATE ${options})
    get_property(prefix GLOBAL PROPERTY RACEBENCH_PREFIX)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${prefix}/lib/racebench/${library})
    if(TARGET ${library_target})
      add_dependencies(${target} ${library_target})
    endif()
  elseif(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
    _racebench_options(options LINK_LANGUAGE ${mode}LINK ${mode}SHARED)
    target_link_options(${target} PRIVATE ${options})
  endif()
endfunction()

# Sets `out` to the arguments that the program had in `trace`, which select its case.
function(_racebench_traced_arguments out trace)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${trace})
  file(READ ${trace} json)
  string(JSON count ERROR_VARIABLE error LENGTH "${json}" command)
  if(error OR count LESS 2)
    message(FATAL_ERROR "${trace} is not the trace of one case of a suite")
  endif()
  math(EXPR last "${count} - 1")
  set(words "")
  foreach(index RANGE 1 ${last})
    string(JSON word GET "${json}" command ${index})
    string(REPLACE "$<" "$<1:$><" word "${word}")
    string(APPEND words " [=====[${word}]=====]")
  endforeach()
  set(${out} "${words}" PARENT_SCOPE)
endfunction()

# Has ctest ask the program for its cases, which are not known before it is built.
function(_racebench_add_cases name racebench options command)
  string(MD5 hash "${name}")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/racebench-cases-${hash})
  file(GENERATE OUTPUT ${script}-$<LOWER_CASE:$<CONFIG>>.cmake CONTENT
       "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Cases.cmake]==])
racebench_add_cases([==[${name}]==] [==[${racebench}]==] [==[${options}]==] [==[${command}]==])")
  get_property(has_several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(configuration "${CMAKE_BUILD_TYPE}")
  if(has_several)
    set(configuration "\${CTEST_CONFIGURATION_TYPE}")
  endif()
  file(WRITE ${script}.cmake "string(TOLOWER \"${configuration}\" configuration)
include(\"${script}-\${configuration}.cmake\")")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script}.cmake)
endfunction()

# racebench_add_test(TARGET [NAME name] [SEEDS n] [TRACES file...] [OPTIONS option...]
#                    [ARGS argument...] [CASES | CRITERION])
# Adds a test that explores TARGET, and one that searches near each trace. Each passes when nothing
# is found. OPTIONS go to racebench and ARGS to the program. With CASES, each of its framework's
# cases is a test. With CRITERION, the target starts racebench itself, through rb_explore.
function(racebench_add_test target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CASES;CRITERION" "NAME;SEEDS" "TRACES;OPTIONS;ARGS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "racebench_add_test does not know '${arg_UNPARSED_ARGUMENTS}'; "
                        "it takes NAME, SEEDS, TRACES, OPTIONS, ARGS, CASES and CRITERION")
  endif()
  get_target_property(instrumented ${target} RACEBENCH_INSTRUMENTED)
  if(NOT instrumented)
    racebench_instrument(${target})
  endif()
  if(TARGET racebench)
    add_dependencies(${target} racebench)
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME ${target})
  endif()
  set(options --out ${CMAKE_BINARY_DIR}/racebench-out ${arg_OPTIONS})
  if(DEFINED arg_SEEDS)
    list(APPEND options --seeds ${arg_SEEDS})
  endif()
  get_property(prefix GLOBAL PROPERTY RACEBENCH_PREFIX)
  set(racebench ${prefix}/bin/racebench)
  set(program $<TARGET_FILE:${target}>)

  if(arg_CASES)
    set(command ${program} ${arg_ARGS})
    _racebench_add_cases("${arg_NAME}" "${racebench}" "${options}" "${command}")
  elseif(arg_CRITERION)
    # Quoted for wordexp, and ahead of any options that ctest's own environment gives.
    list(TRANSFORM options REPLACE "'" "'\"'\"'" OUTPUT_VARIABLE quoted)
    list(JOIN quoted "' '" quoted)
    add_test(NAME ${arg_NAME} COMMAND ${program} ${arg_ARGS})
    set_property(TEST ${arg_NAME} PROPERTY ENVIRONMENT_MODIFICATION RACEBENCH=set:${racebench}
                 "RACEBENCH_OPTIONS=string_prepend:'${quoted}' ")
  else()
    add_test(NAME ${arg_NAME} COMMAND ${racebench} run ${options} -- ${program} ${arg_ARGS})
  endif()
  if(NOT arg_CASES)
    set_tests_properties(${arg_NAME} PROPERTIES LABELS racebench)
  endif()

  foreach(trace IN LISTS arg_TRACES)
    cmake_path(ABSOLUTE_PATH trace)
    cmake_path(GET trace FILENAME file)
    set(arguments "\${arg_ARGS}")
    if(arg_CASES OR arg_CRITERION)
      _racebench_traced_arguments(arguments ${trace})
    endif()
    # A list cannot hold a case's name that has a semicolon or an odd bracket.
    cmake_language(EVAL CODE "add_test(NAME \${arg_NAME}/near/\${file} COMMAND \${racebench} run
                              \${options} --near \${trace} -- \${program} ${arguments})")
    set_tests_properties(${arg_NAME}/near/${file} PROPERTIES LABELS racebench)
  endforeach()
endfunction()
