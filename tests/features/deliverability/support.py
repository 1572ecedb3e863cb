from ensue.features.audience.tables import Suppression
from tests.support.steps import mail, trigger

ANA = "ana@example.com"
REPORTED = ("email.delivered", "email.bounced", "email.complained")


async def verify(world, nameserver, name="shop.example"):
    return await world.api("POST", f"/domains/{name}/verify", {"nameserver": nameserver.address})


async def verified(world, nameserver, name="shop.example"):
    nameserver.publish_key(await world.api("POST", "/domains", {"name": name}))
    return await verify(world, nameserver, name)


async def in_workspace(world, function, *arguments):
    return await world.engine.read(lambda tx: function(tx, world.engine.services, 1, *arguments))


async def suppressed(world):
    return {row.email: row.origin for row in await world.engine.read(lambda tx: tx.fetch(Suppression, [(1,)]))}


async def send_mail(world, smtp, to=ANA):
    """Gives the Message-ID as the server received it."""
    await world.apply(trigger(), mail("hello"))
    await world.send(email=to)
    return str(smtp.messages[-1].parsed["Message-ID"])


async def reported(world):
    await world.engine.settle()
    names = [event["name"] for event in await world.listed("/events")]
    return [name for name in names if name in REPORTED]
