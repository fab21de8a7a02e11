# A live process pauses where it is told to. It goes back by starting again, since it does the same
# things each time.

set exec-wrapper /bin/sh "${RACEBENCH_REQUESTS%/*}/start.sh"

break rb_debug_pause
commands
  silent
end

define rb-restart
  rb-leave-child
  tbreak __libc_start_main
  commands
    silent
  end
  run
end

# Continues to event $arg0, or with $arg1 to the next switch. Signals before event $arg2 are the
# program's own affair.
define rb-resume
  set $rb_going = 1
  while $rb_going
    set *(unsigned *) &rb_debug_event = $arg0
    set *(unsigned *) &rb_debug_switches = $arg1
    rb-continue-in-family
    set $rb_going = 0
    if $_thread != 0
      set *(unsigned *) &rb_debug_event = 0
      set *(unsigned *) &rb_debug_switches = 0
      rb-locate
      # 2 is Ctrl-C, and 5 a breakpoint.
      set $rb_signalled = $_siginfo.si_signo != 2 && $_siginfo.si_signo != 5
      set $rb_going = $rb_hook != 0 || ($rb_signalled && $rb_now < $arg2)
    end
  end
end

define rb-go-to-event
  rb-locate
  rb-aim-at-event $arg0
  if $_thread == 0 || $rb_now >= $arg0 || $rb_elsewhere
    rb-restart
  end
  disable $rb_finding
  rb-resume $arg0 0 $arg0
  enable $rb_finding
end

define rb-go-to-switch
  rb-locate
  rb-find-run $rb_now
  set $rb_switch = $rb_run_ends[$rb_run] + 1
  rb-aim-at-event $rb_switch
  if $rb_elsewhere
    rb-go-to-event $rb_switch
  else
    rb-resume 0 1 $rb_crash_event
  end
end

define rb-go-to-finding
  set $rb_wanted = $rb_failing_thread
  rb-restart
  rb-resume 0 0 $rb_crash_event
end
