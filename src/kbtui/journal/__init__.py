"""The only writer of the journal. `spool`, `entries` and `file` import no database library."""
