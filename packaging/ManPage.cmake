# Writes racebench.1 from racebench.1.in and the help of each command, so that the two agree.
# usage: cmake -DRACEBENCH=path -DVERSION=version -P ManPage.cmake

set(ENV{ARGP_HELP_FMT} rmargin=72)

function(help_of out)
  execute_process(COMMAND ${RACEBENCH} ${ARGN} --help OUTPUT_VARIABLE text
                  COMMAND_ERROR_IS_FATAL ANY)
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

function(escape_for_roff out text)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "\n." "\n\\&." text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

help_of(overview)
string(REGEX MATCHALL "\n  [a-z+]+ " commands "${overview}")
list(TRANSFORM commands STRIP)
# These two pass --help on to the compiler, and have a section of their own.
list(REMOVE_ITEM commands cc c++)

set(COMMANDS "")
foreach(command IN LISTS commands)
  help_of(text ${command})
  escape_for_roff(text "${text}")
  string(APPEND COMMANDS ".SS ${command}\n.nf\n${text}.fi\n")
endforeach()
string(STRIP "${COMMANDS}" COMMANDS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/racebench.1.in racebench.1 @ONLY)
file(TOUCH racebench.1)
