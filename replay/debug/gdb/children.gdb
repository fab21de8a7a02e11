# gdb holds one process at a time, and the others run free. On the way to thread $rb_wanted it
# follows each fork that makes that thread or one of its ancestors. A process is known by the number
# of its first thread.
#
# gdb_script.c gives the schedule as arrays: $rb_creators by thread, and $rb_run_ends and
# $rb_run_threads by run. $rb_forked_in says of each thread in which start a fork made it.

set follow-exec-mode new
set print inferior-events off
set print symbol-loading off
set max-value-size unlimited

set $rb_start = 1
set $rb_process = 0
set $rb_steering = 0

# The hooks stop only racebench's own commands, and tell them which one it was.
define rb-watch-forks
  set breakpoint pending on
  break rb_debug_fork if ($rb_forked_in[*(unsigned *) &rb_debug_child] = $rb_start, \
                          $rb_hook = 1, $rb_steering)
  commands
    silent
  end
  break rb_debug_forked if ($rb_hook = 2, $rb_steering)
  commands
    silent
  end
  set breakpoint pending auto
end

# Sets $rb_run to the run that holds event $arg0.
define rb-find-run
  set $rb_run = 0
  set $rb_last_run = sizeof $rb_run_ends / sizeof $rb_run_ends[0] - 1
  while $rb_run < $rb_last_run
    set $rb_middle = ($rb_run + $rb_last_run) / 2
    if $rb_run_ends[$rb_middle] < $arg0
      set $rb_run = $rb_middle + 1
    else
      set $rb_last_run = $rb_middle
    end
  end
end

# Sets $rb_wanted to the event's thread, and $rb_elsewhere if going on cannot lead to its process.
define rb-aim-at-event
  rb-find-run $arg0
  set $rb_wanted = $rb_run_threads[$rb_run]
  set $rb_ancestor = $rb_wanted
  while $rb_ancestor != 0 && $rb_forked_in[$rb_ancestor] != $rb_start
    set $rb_ancestor = $rb_creators[$rb_ancestor]
  end
  set $rb_elsewhere = $rb_ancestor != $rb_process
end

define rb-choose-side
  set $rb_child = *(unsigned *) &rb_debug_child
  set $rb_ancestor = $rb_wanted
  while $rb_ancestor > $rb_child
    set $rb_ancestor = $rb_creators[$rb_ancestor]
  end
  if $rb_ancestor == $rb_child
    set $rb_process = $rb_child
    set follow-fork-mode child
  end
end

# Continues once. $rb_hook is 0 unless it stopped only to steer.
define rb-continue-in-family
  set $rb_hook = 0
  set $rb_steering = 1
  continue
  set $rb_steering = 0
  set follow-fork-mode parent
  if $rb_hook == 1
    rb-choose-side
  end
end

# Each process that gdb has followed is another inferior. Only the first can start the program.
define rb-leave-child
  if $_inferior != 1
    if $_thread != 0
      eval "kill inferiors %d", $_inferior
    end
    pipe inferior 1 | cat >/dev/null
  end
  set $rb_start = $rb_start + 1
  set $rb_process = 0
end
