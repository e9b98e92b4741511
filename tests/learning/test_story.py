import shutil

from tests.builders import write_files
from tests.office import FILES, QUESTION, RESET, RESET_AGAIN


def test_a_declined_question_becomes_a_cited_document(cli, root):
    write_files(root / "knowledge", FILES)
    assert cli("rebuild").status == 0
    wordings = {"ana": QUESTION, "ben": "when does a password reset link stop being valid"}
    asked = {
        user: cli("ask", text, "--user", user, "--json").json for user, text in wordings.items()
    }
    assert all(each["abstained"] for each in asked.values())
    [gap] = cli("insights", "--json").json["gaps"]
    assert (gap["demand"], set(gap["questions"])) == (2, set(wordings.values()))

    ids = {
        cli(
            "feedback",
            asked[user]["suggestion_id"],
            "accept",
            "--text",
            text,
            "--user",
            user,
            "--json",
        ).json["candidate_id"]
        for user, text in (("ana", f"Hi Tom, {RESET} Hope that helps!"), ("ben", RESET_AGAIN))
    }
    [candidate] = cli("candidates", "list", "--json").json
    assert ids == {candidate["id"]}
    assert candidate["content"] == RESET
    assert (candidate["acceptance_count"], candidate["unique_users_count"]) == (2, 2)

    approved = cli(
        "candidates", "approve", candidate["id"], "--to", "it", "--user", "cat", "--json"
    ).json
    kb_id = approved["published_document_id"]
    assert (approved["status"], approved["reviewed_by"]) == ("approved", "cat")
    assert approved["changed"] == [f"knowledge/it/{kb_id}.md"]
    assert cli("validate", "--json").json == {"problems": []}

    answer = cli("ask", QUESTION, "--no-sync", "--json").json
    assert "30 minutes" in answer["answer"]
    assert {each["kb_id"] for each in answer["citations"]} == {kb_id}
    assert cli("feedback", answer["suggestion_id"], "accept", "--json").json["candidate_id"] is None

    before = cli("insights", "--json").json
    [used] = before["documents"]
    assert (used["kb_id"], used["times_used"], used["acceptance_rate"]) == (kb_id, 1, 1.0)
    assert (before["gaps"], before["most_helpful"]) == ([], [kb_id])
    assert sum(week["approved"] for week in before["candidates"]) == 1

    journal = (root / ".kbtui/journal.db").read_bytes()
    shutil.rmtree(root / ".kbtui/index")
    assert cli("rebuild", "--full").status == 0
    assert (root / ".kbtui/journal.db").read_bytes() == journal
    assert cli("insights", "--json").json == before
    assert (
        cli("candidates", "list", "--status", "approved", "--json").json[0]["id"] == candidate["id"]
    )
    assert cli("ask", QUESTION, "--json").json["answer"] == answer["answer"]
    for command in (["insights"], ["log"], ["candidates", "list"]):
        assert "password reset link" in cli(*command).out
