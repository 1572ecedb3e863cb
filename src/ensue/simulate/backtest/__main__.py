"""A backtest's own process. It reads its order from standard input, and lives only as long as that stays open."""

import gc
import os
import pickle
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any


def _tell(**message: Any) -> None:
    from ensue.language.jsoncodec import dumps

    sys.stdout.buffer.write(dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()


def _end_with_server(folder: Path) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _beside(folder: Path, work: Callable[[], Any]) -> Callable[[], Any]:
    """Do the live version's replay on another core. That process ends with the server too."""
    if sys.platform != "linux":
        return work
    reading, writing = os.pipe()
    if os.fork() == 0:
        try:
            os.close(reading)
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # or the server would not notice the other's end
            threading.Thread(target=_end_with_server, args=(folder,), daemon=True).start()
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> Any:
        with os.fdopen(reading, "rb") as pipe:
            answer = pickle.load(pipe)
        os.wait()
        return answer

    return result


def main() -> None:
    if sys.platform != "win32":
        os.nice(19)  # before the imports, which are work too
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to the server as well, which ends this
    folder, given = Path(sys.argv[1]), sys.stdin.buffer.readline()
    threading.Thread(target=_end_with_server, args=(folder,), daemon=True).start()

    import msgspec

    from ensue.core.errors import Refused
    from ensue.definition.problems import InvalidDocument
    from ensue.settings import Settings
    from ensue.simulate.backtest.order import Order
    from ensue.simulate.backtest.service import backtest
    from ensue.store.dialect import StoreUnavailable

    settings, order = msgspec.json.decode(given, type=tuple[Settings, Order], dec_hook=lambda _, text: Path(text))
    gc.freeze()
    gc.set_threshold(20_000)
    try:
        _tell(
            report=backtest(settings, order, folder, lambda percent: _tell(percent=percent), partial(_beside, folder))
        )
    except (Refused, InvalidDocument) as refusal:
        _tell(error=str(refusal))
    except StoreUnavailable as outage:
        _tell(error=f"A database could not be used: {outage}")
    except BrokenPipeError:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
