queries:
  - id: steep
    query: how long for a cuppa
    expected_kb_ids: [tea]
  - id: other-subject
    query: who won the chess final
    must_decline: true
