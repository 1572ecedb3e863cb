"""The tables of people, their links and sign-ins, and the audit log."""

from ensue.store.schema import Row, index, stored_as


@stored_as("people", "workspace_id id", index("people_by_email", "email workspace_id", unique=True))
class Person(Row):
    """One workspace's own: nobody proves an address, so the same one elsewhere is a stranger with another password."""

    workspace_id: int
    id: str
    email: str
    name: str | None
    role: str
    locations: str | None  # a JSON list; None for all
    password: str | None  # its hash; None until the invitation is accepted
    created_at: int


@stored_as("invitations", "workspace_id digest", index("invitations_by_digest", "digest"))
class Invitation(Row):
    workspace_id: int
    digest: str
    person_id: str | None  # None for the link that creates the first owner
    expires_at: int


@stored_as("sign_ins", "workspace_id person_id digest", index("sign_ins_by_digest", "digest"))
class SignIn(Row):
    workspace_id: int
    person_id: str
    digest: str
    expires_at: int


@stored_as("password_tries", "bucket", index("password_tries_by_end", "ends_at"))
class Tries(Row):
    bucket: str  # a keyed hash of an address, a client or a person. A try comes before any workspace is known
    ends_at: int
    count: int


@stored_as(
    "audit_entries",
    "workspace_id id",
    index("audit_by_time", "workspace_id at id"),
    index("audit_by_actor", "workspace_id actor_id at id"),
    index("audit_by_name", "workspace_id actor_name at id"),
    index("audit_by_operation", "workspace_id operation at id"),
)
class AuditEntry(Row):
    workspace_id: int
    id: str
    at: int
    actor_id: str
    actor_name: str  # as it was then
    via: str | None
    operation: str
    targets: str


@stored_as("audit_targets", "workspace_id target at id")
class AuditTarget(Row):
    """An index of the entries by each of their targets."""

    workspace_id: int
    target: str
    at: int
    id: str
