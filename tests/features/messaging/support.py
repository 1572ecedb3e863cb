from tests.support.steps import call, trigger

ANA = {"email": "ana@example.com"}


def subjects(smtp):
    return [message.subject for message in smtp.messages]


def unsubscribe_link(message):
    return message.parsed["List-Unsubscribe"].strip("<>")


async def listen(world, *names):
    """Each of these email events then calls the receiver at its own name, with its payload."""
    for name in names:
        await world.apply(trigger(f"email.{name}"), call(name, "{{trigger.inputs}}"), name=name)


async def refusal(world, *steps):
    document = {"name": "refused", "steps": [trigger(), *steps]}
    return (await world.api("POST", "/automations", document, on=True, expect=409))["detail"]
