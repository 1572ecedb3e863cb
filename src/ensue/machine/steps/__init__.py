"""One module for each kind of step, and the tables through which the machine finds them."""

from collections.abc import Callable
from typing import Any

from ensue.definition import plan
from ensue.machine.steps import (
    action,
    answer,
    bulk,
    call,
    condition,
    delay,
    digest,
    do_until,
    fan_out,
    latch,
    split,
    stop,
    variables,
    wait,
)

# A strand reaches the step.
ENTER: dict[type[plan.Step], Callable[..., None]] = {
    plan.ActionStep: action.enter,
    plan.Bulk: bulk.enter,
    plan.BulkItem: bulk.enter_item,
    plan.Call: call.enter,
    plan.ConditionStep: condition.enter,
    plan.Delay: delay.enter,
    plan.Digest: digest.enter,
    plan.DoUntil: do_until.enter,
    plan.ForEach: fan_out.enter_for_each,
    plan.Parallel: fan_out.enter_parallel,
    plan.Split: split.enter,
    plan.Stop: stop.enter,
    plan.SetVariable: variables.enter,
    plan.WaitForAnswer: answer.enter,
    plan.WaitForEvent: wait.enter,
    plan.WaitForLatch: latch.enter,
}

# A signal comes for a strand that waits at the step.
RESUME: dict[type[plan.Step], Callable[..., None]] = {
    plan.ActionStep: action.resume,
    plan.Bulk: bulk.resume,
    plan.BulkItem: action.resume,
    plan.Call: call.resume,
    plan.Delay: delay.resume,
    plan.Digest: digest.resume,
    plan.DoUntil: do_until.resume,
    plan.ForEach: fan_out.resume,
    plan.Parallel: fan_out.resume,
    plan.Split: split.resume,
    plan.WaitForAnswer: answer.resume,
    plan.WaitForEvent: wait.resume,
    plan.WaitForLatch: latch.resume,
}

# A strand in the step's body has ended. The answer is the error with which the step fails, if it does.
BODIES: dict[type[plan.Step], Callable[..., dict[str, Any] | None]] = {
    plan.Bulk: bulk.child_ended,
    plan.DoUntil: do_until.child_ended,
    plan.ForEach: fan_out.child_ended,
    plan.Parallel: fan_out.child_ended,
}
