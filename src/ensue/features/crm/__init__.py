"""HubSpot and Salesforce: their opportunities, and the quotes that are linked to them."""
