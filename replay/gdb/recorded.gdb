# A recording cannot be told where to pause, but rr can test a condition at every event, and can
# run backwards.

# Runs $arg0, continue or reverse-continue, to an event at which $arg1 $arg2 $arg3.
define rb-run-until
  eval "break *rb_debug_step if *(unsigned *) &$arg1 $arg2 %u", $arg3
  set $rb_step = $bpnum
  commands
    silent
  end
  $arg0
  delete $rb_step
end

define rb-go-to-event
  rb-locate
  disable $rb_finding
  if $rb_now < $arg0
    rb-run-until continue rb_debug_now == $arg0
  else
    if $rb_now > $arg0 || $pc != &rb_debug_step
      rb-run-until reverse-continue rb_debug_now == $arg0
    end
  end
  enable $rb_finding
end

define rb-go-to-switch
  set $rb_current = *(unsigned *) &rb_debug_thread
  rb-run-until continue rb_debug_thread != $rb_current
end

define rb-go-to-finding
  rb-locate
  if !$rb_failed
    continue
  end
end
