"""Short ways to write steps. A call goes to the test's receiver, at the path of its own key."""

RECEIVER = "http://receiver.invalid"  # `World.apply` puts the real address in


def step(key, kind, config=None, **more):
    return {"key": key, "type": kind, "config": config or {}, **more}


def trigger(event_name="go", key="start", **config):
    return step(key, "trigger", {"event_name": event_name, **config})


def schedule(spec, key="start", **config):
    return step(key, "trigger", {"schedule": spec, **config})


def call(key, body=None, config=None, **more):
    return step(key, "send_webhook", {"url": f"{RECEIVER}/{key}", "body": body or {}, **(config or {})}, **more)


def mail(key, **config):
    return step(key, "send_email", {"from": "hello@example.com", "subject": key, "text": "Hello", **config})


def delay(key, duration):
    return step(key, "delay", {"duration": duration})


def when(key, condition, then=(), otherwise=(), **more):
    return step(key, "condition", {"condition": condition}, then=list(then), **{"else": list(otherwise)}, **more)


def wait(key, event_name, received=(), timed_out=(), **config):
    config = {"event_name": event_name, **config}
    return step(key, "wait_for_event", config, received=list(received), timed_out=list(timed_out))


def each(key, items, *steps, on_error="stop", **config):
    return step(key, "for_each", {"items": items, **config}, steps=list(steps), on_error=on_error)
