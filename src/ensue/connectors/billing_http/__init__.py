"""The wire format of Ensue's contract for any billing system, as in docs/billing-contract.openapi.yaml."""
