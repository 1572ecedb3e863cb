"""All of them, for the application to mount."""

from ensue.resend.api import audience, automations, contacts, domains, emails, events, templates

ROUTERS = [module.router for module in (automations, events, contacts, audience, templates, domains, emails)]
