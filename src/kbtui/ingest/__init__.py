"""Takes outside material into the inbox, and plans what triage and adoption change."""
