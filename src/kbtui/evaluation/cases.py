"""Reads a file of test queries: a list of cases, bare or under `queries:`."""

from kbtui.markup.yaml.read import read_yaml
from kbtui.model.errors import MarkupError
from kbtui.model.evaluation import DEFAULT_K, QueryCase
from kbtui.model.fields import FieldPath, Located, Value
from kbtui.model.spelling import nearest_word

_KEYS = ("id", "query", "expected_kb_ids", "expected_topics", "k")


def read_cases(text: str) -> list[QueryCase]:
    """Raises `MarkupError`."""
    located = read_yaml(text)
    path, items = case_list(located)
    cases: dict[str, QueryCase] = {}
    for number, item in enumerate(items):
        case = _case(item, located, (*path, number), number + 1)
        if case.id in cases:
            message = f"the id '{case.id}' is also on line {cases[case.id].line}"
            raise MarkupError(case.line, "bad-case", message)
        cases[case.id] = case
    return list(cases.values())


def case_list(located: Located) -> tuple[FieldPath, list[Value]]:
    """Where the cases are in the file, and the cases."""
    top = located.value
    if isinstance(top, list):
        return (), top
    items = top.get("queries", top) if isinstance(top, dict) else top
    if not isinstance(items, list | None):
        raise MarkupError(1, "bad-case", "the cases must be a list, bare or under 'queries:'")
    return ("queries",), items or []


def _case(item: Value, located: Located, path: FieldPath, number: int) -> QueryCase:
    def fault(key: str, message: str) -> MarkupError:
        return MarkupError(located.line_of((*path, key)), "bad-case", message)

    def texts(key: str) -> tuple[str, ...]:
        given = fields.get(key) or []
        items = given.split(",") if isinstance(given, str) else given
        if not isinstance(items, list) or not all(isinstance(each, str) for each in items):
            raise fault(key, f"{key} must be a list of plain values")
        return tuple(dict.fromkeys(filter(None, (str(each).strip() for each in items))))

    fields = item if isinstance(item, dict) else {}
    for key in fields.keys() - set(_KEYS):
        if (meant := nearest_word(key, _KEYS)) and meant not in fields:
            raise fault(key, f"a case has no '{key}'; did you mean '{meant}'?")
    query, k = fields.get("query"), str(fields.get("k") or DEFAULT_K)
    if not isinstance(query, str) or not query.strip():
        raise fault("query", "a case needs a query")
    if not (k.isdecimal() and len(k) < 7 and int(k) > 0):
        raise fault("k", f"k must be a whole number from 1, not '{k}'")
    kb_ids, topics = texts("expected_kb_ids"), texts("expected_topics")
    if not kb_ids and not topics:
        raise fault("query", "a case needs expected_kb_ids or expected_topics")
    case_id = str(fields.get("id") or f"case-{number}")
    return QueryCase(case_id, query.strip(), kb_ids, topics, int(k), located.line_of(path))
