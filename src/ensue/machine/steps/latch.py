"""`wait_for_latch`: listens on the latch's key, and goes on when none of its runs is live."""

from ensue.definition.plan import WaitForLatch
from ensue.machine.correlation import latch_key
from ensue.machine.messages import Arrived, Elapsed, Listen, StrandSignal
from ensue.machine.state import LIVE, Strand, Watch
from ensue.machine.turn import StepError, Turn


def enter(turn: Turn, strand: Strand, step: WaitForLatch) -> None:
    inputs = turn.open(strand, step)
    key = latch_key(turn.plan, turn.state, inputs["latch"], inputs["scope"])
    if turn.forced(step) or not turn.state.history.is_latched(key):
        _leave(turn, strand, step, key)
        return
    strand.watch = Watch([key], strand.mark.seq)
    turn.park(strand, "event", turn.after(inputs["timeout"], turn.now), f"waiting for the latch '{inputs['latch']}'")
    turn.commands.append(Listen(strand))


def resume(turn: Turn, strand: Strand, step: WaitForLatch, signal: StrandSignal) -> None:
    assert strand.watch is not None
    [key] = strand.watch.keys
    if isinstance(signal, Arrived):
        strand.watch.seq = signal.event.seq
    if isinstance(signal, Elapsed) or not turn.state.history.is_latched(key):
        strand.mark = strand.mark.at_timer(turn.now)
        _leave(turn, strand, step, key)


def _leave(turn: Turn, strand: Strand, step: WaitForLatch, key: str) -> None:
    results = turn.state.history.latched_runs(key)
    pending = sum(result["status"] in LIVE for result in results)
    failed = [result for result in results if result["status"] not in (*LIVE, "success")]
    branch = turn.forced(step) or ("timed_out" if pending else "received")
    if failed and branch == "received" and not turn.state.inputs(strand.place)["allow_failures"]:
        raise StepError(f"{len(failed):,} of its {len(results):,} runs did not succeed, such as {failed[0]['run_id']}")
    counts = {"total": len(results), "succeeded": len(results) - pending - len(failed), "failed": len(failed)}
    outputs = {"received": branch == "received", **counts, "pending": pending, "results": results}
    turn.complete(strand, step, outputs, by="received" if branch == "received" else "timed_out")
