"""`ensue serve` as a real process, on the real clock."""

import json
import subprocess
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import httpx
import pytest

import ensue
from tests.support.server import Server, document, environment, eventually, run_command
from tests.support.steps import call, delay, mail, trigger

ROOT = Path(__file__).parents[2]


def is_listening(server):
    try:
        server.get("/healthz")
    except httpx.TransportError:
        return False
    return True


def test_the_readmes_first_screen(tmp_path, database_url):
    with Server(tmp_path, database_url=database_url) as server:
        assert "version 1 active, on" in server.command("apply", ROOT / "src/ensue/recipes/welcome.yaml", "--on").stdout
        sent = server.command("send", "user.signed_up", "--email", "ana@example.com", "--payload", '{"plan": "pro"}')
        assert "welcome: started run_" in sent.stdout
        eventually(lambda: json.loads(server.command("runs", "--status", "success", "--json").stdout)["data"])
        assert 'was false because trigger.plan was "pro"' in server.command("runs", "last").stdout
        assert "You are on the pro plan." in server.command("inbox").stdout
        refused = server.command("send", "go", "--email", "nope")
        assert (refused.returncode, "Traceback" in refused.stderr, "'email'" in refused.stderr) == (1, False, True)
    assert "Is 'ensue serve' running?" in server.command("runs").stderr


def test_real_events_make_real_calls_and_mail_and_a_stop_is_clean(tmp_path, database_url, receiver, mailserver):
    with Server(tmp_path, database_url=database_url, smtp_url=mailserver.url, api_key="chosen") as server:
        with server.client() as client:
            client.apply(document(receiver, trigger(), call("act", {"n": "{{trigger.n}}"}), mail("hello")), on=True)
            client.send("go", {"n": Decimal("0.10")}, email="ana@example.com")
            assert receiver.wait_for(1, timeout=60)[0].body == b'{"n":0.10}'
            assert mailserver.wait_for(1, timeout=60)[0].recipients == ["ana@example.com"]
            with pytest.raises(ensue.ClientError, match="no run 'nothing'") as refusal:
                client.run("nothing")
        server.process.terminate()
        assert (refusal.value.status, server.process.wait(30)) == (404, 0)


@pytest.mark.slow
def test_two_thousand_runs_survive_three_kills(tmp_path, database_url, receiver):
    count, body = 2000, {"n": "{{trigger.n}}"}
    with Server(tmp_path, database_url=database_url, heartbeat_seconds=2) as server, server.client() as client:
        client.apply(
            document(receiver, trigger(), call("first", body), delay("pause", "1 second"), call("second", body)),
            on=True,
        )
        receiver.hold()
        for start in range(0, count, 500):
            client.send_batch({"name": "go", "payload": {"n": n}} for n in range(start, start + 500))
        for arrivals in (50, 1200, 2800):  # first with every call unanswered, then twice in full flow
            receiver.wait_for(arrivals, timeout=60)
            server.kill()
            receiver.release()
            server.start()
        receiver.wait_for(2 * count, timeout=60)
        eventually(lambda: not any(client.runs(status="snoozed")) and not any(client.runs(status="running")))
        eventually(lambda: sum(1 for _ in client.runs(status="success")) == count)

    ids = defaultdict(set)
    for request in receiver.requests:
        ids[request.path, request.json["n"]].add(request.headers["webhook-id"])
    assert len(receiver.requests) > len(ids) == len(set().union(*ids.values())) == 2 * count


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"smtp_url": "mail.example.com"}, "ENSUE_SMTP_URL"),
        ({"database_url": "mysql://db"}, "ENSUE_DATABASE_URL"),
        ({"database_url": "postgresql://me:pass@word@127.0.0.1/x"}, "%40"),
        ({"database_url": "postgresql://127.0.0.1/x?ssl=true"}, "invalid connection option"),
        ({"allow_hosts": "10.0.0.0/99"}, "ENSUE_ALLOW_HOSTS"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, cause):
    result = run_command(environment(tmp_path, **settings), "serve", "--port", 0)
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (1, True, False)


def test_a_second_engine_on_one_sqlite_file_is_refused(tmp_path):
    with Server(tmp_path) as server:
        assert "already using" in server.command("serve", "--port", 0).stderr
        assert "already using" in server.command("worker").stderr


def test_a_stop_waits_for_the_mail_under_way(tmp_path, database_url, receiver, mailserver):
    with Server(tmp_path, database_url=database_url, smtp_url=mailserver.url) as server, server.client() as client:
        client.apply(document(receiver, trigger(), mail("hello"), call("after")), on=True)
        mailserver.hold()
        client.send("go", email="ana@example.com")
        mailserver.wait_for(1, timeout=60)
        server.process.terminate()
        eventually(lambda: not is_listening(server))  # until the stop has begun, the next step could still start
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(1)
        mailserver.release()
        assert (server.process.wait(30), receiver.requests) == (0, [])
        server.start()
        [run] = eventually(lambda: list(client.runs(status="success")))
        assert (run["unknown_outcomes"], len(mailserver.messages), len(receiver.requests)) == (0, 1, 1)


def test_health_metrics_and_logs(tmp_path, database_url, receiver):
    expected = {
        "ensue_backlog 0.0",
        "ensue_timer_lateness_seconds_count 1.0",
        'ensue_attempts_total{action="send_webhook",outcome="permanent"} 1.0',
        'ensue_runs_finished_total{status="error"} 1.0',
        'ensue_decisions_total{outcome="started"} 1.0',
    }
    receiver.answer("/act", 400)
    with Server(tmp_path, database_url=database_url) as server, server.client() as client:
        client.apply(document(receiver, trigger(), delay("pause", "1 second"), call("act")), on=True)
        client.send("go")
        [run] = eventually(lambda: list(client.runs(status="error")))
        [line] = eventually(lambda: server.log)
        assert line.items() >= {"level": "WARNING", "message": "a run failed", "run": run["id"], "step": "act"}.items()
        assert [server.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
        # They are counted after the commit that shows the run as failed.
        eventually(lambda: expected <= set(server.get("/metrics").text.splitlines()))
