SYNC = "/syncs/people"
HUB_FIELDS = ("email", "firstname", "lastname", "phone")
FORCE_FIELDS = ("Email", "FirstName", "LastName", "Phone")


async def dry_run(world):
    await world.api("POST", f"{SYNC}/test", expect=202)
    await world.engine.settle()
    return await world.api("GET", f"{SYNC}/test")


async def start(world, *, settle=True):
    await dry_run(world)
    await world.api("POST", f"{SYNC}/start")
    if settle:
        await world.engine.settle()


async def listed(world, what, **query):
    return (await world.api("GET", f"{SYNC}/{what}", **query))["data"]


def contents(hub, force):
    return [
        sorted(tuple(fields.get(name) or "" for name in names) for fields in crm.every("contact"))
        for crm, names in ((hub, HUB_FIELDS), (force, FORCE_FIELDS))
    ]


def agreed(hub, force):
    left, right = contents(hub, force)
    assert left == right
    return left


def writes(hub, force):
    return len(hub.writes) + len(force.writes)


async def with_ann(world, hub, force):
    """Starts with one contact on both sides, and gives her two ids."""
    ann = hub.add("contact", email="ann@example.com", firstname="Ann", lastname="Lee", phone="1")
    await start(world)
    [copy] = force.records["contact"]
    return ann, copy
