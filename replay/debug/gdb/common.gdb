# racebench's commands for gdb. gdb_script.c writes a script of this file, then recorded.gdb or
# live.gdb and children.gdb, then what it knows of one trace. It needs no Python, and no debug
# information in libracebench.

set print thread-events off

break rb_debug_finding if *(unsigned long *) &rb_debug_key == $rb_key
set $rb_finding = $bpnum
commands
  silent
end

# Selects the frame at address $arg0 of its ELF file, and fails if there is none. The executable
# lies at the addresses of its file; a library moves by whole pages.
define rb-find-frame
  select-frame 0
  set $rb_mask = $arg0 < 0x40000000 ? -1L : 0xfff
  while (((long) $pc - $arg0) & $rb_mask | 1) != 1
    up-silently
  end
end

define rb-note-thread
  rb-find-frame $arg0
  set $rb_thread = $_thread
end

# Shows that frame, or the one $arg1 inlined calls further out, in this thread if it has it.
define rb-show-frame
  set $rb_thread = 0
  eval "thread apply %d -q -s rb-note-thread $arg0", $_thread
  if $rb_thread == 0
    thread apply all -q -s rb-note-thread $arg0
    if $rb_thread != 0
      thread $rb_thread
    end
  end
  if $rb_thread != 0
    rb-find-frame $arg0
    up-silently $arg1
  end
  frame
end

define rb-locate
  set $rb_now = $_thread != 0 ? *(unsigned *) &rb_debug_now : 0
  set $rb_failed = $_thread != 0 && *(unsigned long *) &rb_debug_key != 0
end

define rb-now
  rb-locate
  if $rb_failed
    printf "At the failure, after event %u.\n", $rb_now
  else
    printf "At event %u.\n", $rb_now
  end
end
document rb-now
Print the number of the latest event.
end

define rb-show-event
  if $_thread != 0
    rb-now
    if $rb_failed
      rb-show-failure
    else
      set $rb_site = *(unsigned *) &rb_debug_site
      rb-show-frame $rb_site 0
    end
  end
end

define rb-event
  if $argc != 1
    help rb-event
  else
    rb-go-to-event $arg0
    rb-show-event
  end
end
document rb-event
Run to just before an event, forwards or backwards: rb-event N.
'racebench explain' shows the events' numbers.
end

define rb-switch
  rb-go-to-switch
  rb-locate
  if $_thread != 0 && !$rb_failed
    # A thread's start has no frame of the program's yet, so go one further.
    set $rb_thread = 0
    eval "thread apply %d -q -s rb-note-thread %u", $_thread, *(unsigned *) &rb_debug_site
    if $rb_thread == 0
      set $rb_next = $rb_now + 1
      rb-go-to-event $rb_next
    end
  end
  rb-show-event
end
document rb-switch
Run to the first event after the next switch to another thread.
end

define rb-failure
  rb-go-to-finding
  if $_thread != 0
    rb-show-failure
  end
end
document rb-failure
Run to the failure.
end
