# A live process pauses where it is told to. It goes back by starting again, since it does the same
# things each time.

set exec-wrapper /bin/sh -c 'exec "$0" "$@" </dev/null'

break rb_debug_pause
commands
  silent
end

define rb-restart
  tbreak __libc_start_main
  commands
    silent
  end
  run
end

define rb-resume
  set *(unsigned *) &rb_debug_event = $arg0
  set *(unsigned *) &rb_debug_switches = $arg1
  continue
  if $_thread != 0
    set *(unsigned *) &rb_debug_event = 0
    set *(unsigned *) &rb_debug_switches = 0
  end
end

define rb-go-to-event
  rb-locate
  if $_thread == 0 || $rb_now >= $arg0
    rb-restart
  end
  disable $rb_finding
  rb-resume $arg0 0
  enable $rb_finding
end

define rb-go-to-switch
  rb-resume 0 1
end

define rb-go-to-finding
  rb-restart
  continue
end
