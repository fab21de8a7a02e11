# A recording cannot be told where to pause, but rr can test a condition at every event. Testing one
# backwards is far slower than starting again.

# Continues to an event at which the variable $arg0 compares by $arg1 with $arg2.
define rb-continue-until
  eval "break *rb_debug_step if *(unsigned *) &$arg0 $arg1 %u", $arg2
  set $rb_step = $bpnum
  commands
    silent
  end
  continue
  delete $rb_step
end

define rb-go-to-event
  rb-locate
  if $rb_now >= $arg0
    run
  end
  disable $rb_finding
  rb-continue-until rb_debug_now == $arg0
  enable $rb_finding
end

define rb-go-to-switch
  set $rb_current = *(unsigned *) &rb_debug_thread
  rb-continue-until rb_debug_thread != $rb_current
end

define rb-go-to-finding
  rb-locate
  if !$rb_failed
    continue
  end
end
