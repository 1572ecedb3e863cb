"""Why an invoice is not charged again, in any billing system."""

from typing import Literal

Obstacle = Literal["invoice_settled", "provider_retry_planned", "do_not_retry", "payment_pending"]

# Card networks forbid retrying these, or no retry could succeed.
FINAL_DECLINES = (
    *("incorrect_number", "lost_card", "pickup_card", "stolen_card", "authentication_required", "highest_risk_level"),
    *("revocation_of_authorization", "revocation_of_all_authorizations", "transaction_not_allowed", "do_not_try_again"),
)
