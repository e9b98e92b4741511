"""The Inbox view: one key a decision."""
