from dataclasses import replace

import pytest

from ensue.assembly.backups import back_up, restore
from ensue.assembly.engine import build_engine
from ensue.settings import Settings, SettingsError
from tests.support.steps import RECEIVER, call, delay, trigger, wait
from tests.support.world import World


@pytest.fixture(params=["to sqlite", "to postgresql"])
def target(request, tmp_path):
    if request.param == "to sqlite":
        yield Settings(tmp_path / "new")
    else:
        with request.getfixturevalue("shared_postgres").database() as url:
            yield Settings(tmp_path / "new", url)


async def test_a_restored_install_goes_on_where_the_backup_was_taken(world, target, tmp_path):
    await world.api(
        "PUT", "/connections/crm", {"kind": "http", "settings": {"base_url": RECEIVER, "token": "a-long-token"}}
    )
    thanks = call("thanks", "{{trigger.n}}", {"connection": "crm"})
    await world.apply(trigger(once_per="n"), wait("paid", "paid", [delay("pause", "1 day"), thanks]))
    await world.send("go", {"n": 10**25}, id="e1", email="ana@example.com")
    assert back_up(world.settings, tmp_path / "backup", with_keys=True)
    assert b"a-long-token" not in (tmp_path / "backup").read_bytes()
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
    restore(target, tmp_path / "backup")

    moved = World(target.home, target.database, world.receiver)
    assert await moved.run() == await world.run()
    assert (await moved.send(id="e1"))["duplicate"]
    await moved.send("go", {"n": 10**25})
    await moved.send("paid", email="ana@example.com")
    await moved.advance("1 day")
    assert (moved.bodies, await moved.outcomes()) == ([10**25], ["started", "already_handled"])
    assert moved.receiver.requests[0].headers["authorization"] == "Bearer a-long-token"
    await moved.engine.close()
    with pytest.raises(SettingsError, match="not empty"):
        restore(target, tmp_path / "backup")


async def test_a_restore_that_fails_leaves_the_database_empty(world, target, tmp_path):
    (tmp_path / "junk").write_text("not a database" * 100)
    assert not back_up(world.settings, tmp_path / "backup", with_keys=False)
    for file, cause in (("none", "no file"), ("junk", "not a database"), ("backup", "secret key")):
        with pytest.raises(SettingsError, match=cause):
            restore(target, tmp_path / file)
    restore(replace(target, secret_key=world.settings.secret_key_file.read_text().strip()), tmp_path / "backup")
    with pytest.raises(SettingsError, match="exists already"):
        back_up(world.settings, tmp_path / "backup", with_keys=True)


async def test_a_folder_with_the_wrong_key_makes_no_backup_and_a_refused_start_leaves_none(world, tmp_path):
    elsewhere = replace(world.settings, home=tmp_path / "elsewhere")
    await world.engine.close()
    with pytest.raises(SettingsError, match="another secret key"):
        build_engine(elsewhere)
    assert not elsewhere.secret_key_file.exists()
    elsewhere.secret_key_file.write_text("x" * 40)
    with pytest.raises(SettingsError, match="another secret key"):
        back_up(elsewhere, tmp_path / "backup", with_keys=True)
    assert not (tmp_path / "backup").exists()
