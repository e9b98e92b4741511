"""The tables of the index."""

#: Raise this with any change below. An index in another version is rebuilt.
VERSION = 2

_QUEUE = "INSERT OR REPLACE INTO unpublished (row_id)"

TABLES = (
    "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE files (
        path TEXT PRIMARY KEY,
        signature TEXT NOT NULL,
        kb_id TEXT,
        is_owner INTEGER NOT NULL,
        summary TEXT NOT NULL
    ) WITHOUT ROWID""",
    "CREATE INDEX files_by_id ON files (kb_id)",
    # The wide columns are in a table of their own, so that scans of this one stay quick.
    """CREATE TABLE cards (
        id INTEGER PRIMARY KEY,
        chunk_id TEXT NOT NULL UNIQUE,
        parent_id TEXT NOT NULL,
        position_start INTEGER NOT NULL,
        language TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        meaning_key TEXT NOT NULL,
        is_embedded INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX cards_by_parent ON cards (parent_id, position_start)",
    "CREATE INDEX cards_by_language ON cards (language)",
    "CREATE INDEX cards_waiting ON cards (id) WHERE NOT is_embedded",
    "CREATE TABLE contents (card INTEGER PRIMARY KEY, facets TEXT NOT NULL, json TEXT NOT NULL)",
    """CREATE TABLE facets (
        key TEXT, value TEXT, card INTEGER, PRIMARY KEY (key, value, card)
    ) WITHOUT ROWID""",
    # The tokens come ready made, so FTS5 only has to part them at spaces.
    "CREATE VIRTUAL TABLE keywords USING fts5 (title, heading, text, labels, tokenize = 'ascii')",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab (keywords, row)",
    """CREATE TABLE passages (
        id INTEGER PRIMARY KEY,
        card INTEGER NOT NULL,
        number INTEGER NOT NULL,
        row_id TEXT NOT NULL UNIQUE,
        vector BLOB NOT NULL,
        text TEXT NOT NULL
    )""",
    "CREATE INDEX passages_by_card ON passages (card, number)",
    "CREATE TABLE unpublished (place INTEGER PRIMARY KEY AUTOINCREMENT, row_id TEXT UNIQUE)",
    f"""CREATE TRIGGER passage_added AFTER INSERT ON passages
        BEGIN {_QUEUE} VALUES (new.row_id); END""",
    f"""CREATE TRIGGER passage_removed AFTER DELETE ON passages
        BEGIN {_QUEUE} VALUES (old.row_id); END""",
    f"""CREATE TRIGGER card_changed AFTER UPDATE OF fingerprint ON cards
        BEGIN {_QUEUE} SELECT row_id FROM passages WHERE card = new.id; END""",
    """CREATE TRIGGER meaning_changed AFTER UPDATE OF meaning_key ON cards
        WHEN old.meaning_key != new.meaning_key BEGIN
            DELETE FROM passages WHERE card = new.id;
            UPDATE cards SET is_embedded = 0 WHERE id = new.id;
        END""",
)
