"""The servers beside the embedded default: quality, scale, and the loss of a node.

    eval "$(make -s servers | tail -1)"
    python -m benchmarks.servers --work /tmp/work [--beir FOLDER] [--cards 200000] [--failover]

It starts its own servers on loopback, and stops them. The work folder keeps the bases.
"""

import argparse
import multiprocessing
import resource
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, quantiles

from benchmarks import beir
from benchmarks import servers_corpus as corpus
from kbtui import KnowledgeBase
from tests.servers.launch import Chroma, OpenSearch, Server

_WARMING_QUESTIONS = 300
_QUESTIONS = 400


def started(stack: ExitStack, *servers: Server) -> tuple[Server, ...]:
    for server in servers:
        stack.callback(server.remove)
        server.start()
    return tuple(server.wait() for server in servers)


def publish(root: Path, settings: dict) -> None:
    with KnowledgeBase.open(root, settings=settings) as base:
        for each in base.servers.publish(force=True):
            if each.outcome == "failed":
                raise SystemExit(each.message)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def quality(folder: Path, work: Path, setups: dict[str, dict]) -> None:
    root, cases = work / folder.name, beir.judged_cases(folder)
    beir.write_base(folder, root)
    print(f"| {folder.name}, nDCG@10 | hybrid | keyword | vector |\n| --- | --- | --- | --- |")
    for name in ("embedded", "both servers"):
        settings = setups[name] | {"index.collection": "quality"}
        if setups[name]:
            publish(root, settings)
        with KnowledgeBase.open(root, settings=settings) as base:
            reports = [base.evaluation.run(cases, mode=m) for m in ("hybrid", "keyword", "vector")]
            if notes := base.search.query(cases[0].query).notes or base.met_outage:
                raise SystemExit(f"not measured: {notes}")
        print(f"| {name} |", " | ".join(f"{e.summary['ndcg_at_10']:.4f}" for e in reports), "|")


def client(root: Path, settings: dict, questions: list[str], together, results) -> None:
    """One process, as each curator's app is."""
    with KnowledgeBase.open(root, settings=settings) as base:
        base._core.embedder.embed_query = corpus.vector_of
        first = timed(lambda: base.search.query(corpus.questions(1, -1)[0], sync=False))
        for question in corpus.questions(_WARMING_QUESTIONS // together.parties, -2):
            base.search.query(question, sync=False)
        together.wait()
        times, hits = [], {}
        for question in questions:
            start = time.perf_counter()
            result = base.search.query(question, k=10, sync=False)
            times.append(1000 * (time.perf_counter() - start))
            hits[question] = None if result.notes else {hit.card.chunk_id for hit in result.hits}
    results.put((first, times, hits, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))


def clients(root: Path, settings: dict, count: int) -> tuple[str, list]:
    context, questions = (
        multiprocessing.get_context("forkserver"),
        corpus.questions(_QUESTIONS, count),
    )
    together, results = context.Barrier(count), context.Queue()
    for at in range(count):
        own = (root, settings, questions[at::count], together, results)
        context.Process(target=client, args=own, daemon=True).start()
    done = [results.get(timeout=1800) for _ in range(count)]
    if any(None in hits.values() for _, _, hits, _ in done):
        raise SystemExit("not measured: a search did without its server")
    cuts = quantiles([each for _, times, _, _ in done for each in times], n=20)
    return f"{cuts[9]:.0f} / {cuts[18]:.0f} ms", done


def scale(cards: int, work: Path, setups: dict[str, dict], servers: dict[str, Server]) -> None:
    root = work / f"synthetic-{cards}"
    corpus.write_base(root, cards)
    shutil.rmtree(root / ".kbtui", ignore_errors=True)
    print(f"| {cards:,} cards, synthetic text and vectors | cards/s | MB |\n| --- | --- | --- |")

    def report(name: str, seconds: float, folder: Path) -> None:
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        print(f"| {name} | {cards / seconds:,.0f} | {size / 1e6:,.0f} |", flush=True)

    with KnowledgeBase.open(root) as base:
        seconds = timed(base.index.sync_keywords) + timed(lambda: corpus.give_vectors(base))
    report("files into the checkout's own index", seconds, root / ".kbtui")
    for name, server in servers.items():
        seconds = timed(lambda name=name: publish(root, setups[name]))
        report(f"from there into {name}", seconds, server.folder / "data")

    print("\n| hybrid search | 1 client, p50 / p95 | 8 clients | first search | client's memory "
          "| same top 10 |\n" + "| --- " * 6 + "|")  # fmt: skip
    expected = None
    for name, settings in setups.items():
        alone, [(first, _, hits, memory)] = clients(root, settings, 1)
        expected = expected or hits
        same = fmean(len(hits[each] & expected[each]) / 10 for each in hits)
        crowd = clients(root, settings, 8)[0]
        print(
            f"| {name} | {alone} | {crowd} | {first:.1f} s | {memory:.0f} MB | {same:.0%} |",
            flush=True,
        )

    with KnowledgeBase.open(root, settings=setups["Chroma"]) as base:
        with base._core.store.writing():
            base._core.store.passages.clear()
        seconds = timed(base._core.indexer.vectors.fill_from_cache)
        taken = cards - base._core.indexer.vectors.waiting_count()
    print(f"\nA clone took {taken:,} cards' vectors from Chroma, {taken / seconds:,.0f} a second.")


def failover(work: Path) -> None:
    nodes = [OpenSearch(), OpenSearch()]
    for number, node in enumerate(nodes):
        node.settings |= {
            "node.name": f"n{number}",
            "discovery.type": "zen",
            "discovery.seed_hosts": [f"127.0.0.1:{each.transport_port}" for each in nodes],
            "cluster.initial_cluster_manager_nodes": ["n0", "n1"],
        }
    root = work / "synthetic-10000"
    corpus.write_base(root, 10_000)
    settings = {
        "opensearch.url": [e.url for e in nodes],
        "opensearch.shards": 2,
        "opensearch.replicas": 1,
    }
    with ExitStack() as stack:
        started(stack, *nodes)
        publish(root, settings)
        for victim in nodes:
            nodes[0].call(
                "GET", "/_cluster/health?wait_for_status=green&wait_for_nodes=2&timeout=100s"
            )
            [manager] = nodes[0].call("GET", "/_cat/cluster_manager?format=json")
            role = (
                "the manager"
                if manager["node"] == victim.settings["node.name"]
                else "the other node"
            )
            with KnowledgeBase.open(root, settings=settings) as base:
                before = keyword_searches(base)
                victim.stop()
                after = keyword_searches(base)
            with KnowledgeBase.open(root, settings=settings) as base:
                anew = keyword_searches(base)
            same = sum(
                a[:2] == b[:2] == c[:2] and not a[1]
                for a, b, c in zip(before, after, anew, strict=True)
            )
            slowest = max(each[2] for each in after + anew)
            print(
                f"Killed {role}: {same} of {len(before)} searches answered by OpenSearch with "
                f"the same hits, in an open client and a new one; the slowest took {slowest:.2f} s.",
                flush=True,
            )
            victim.start().wait()


def keyword_searches(base: KnowledgeBase) -> list[tuple]:
    """The hits, the notes and the seconds of each."""
    found = []
    for question in corpus.questions(200, 0):
        start = time.perf_counter()
        result = base.search.query(question, mode="keyword", sync=False)
        found.append((result.hits, result.notes, time.perf_counter() - start))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--work", type=Path, required=True, help="where the bases are kept")
    parser.add_argument("--beir", type=Path, help="compare nDCG@10 on this folder in BEIR's layout")
    parser.add_argument("--cards", type=int, help="load and search this many synthetic cards")
    parser.add_argument("--failover", action="store_true", help="kill each of two nodes in turn")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        if options.beir or options.cards:
            words, vectors = started(stack, OpenSearch("1g", quick_start=False), Chroma())
            setups = {
                "embedded": {},
                "OpenSearch": {"opensearch.url": words.url},
                "Chroma": {"chroma.url": vectors.url},
                "both servers": {"opensearch.url": words.url, "chroma.url": vectors.url},
            }
        if options.cards:
            scale(options.cards, options.work, setups, {"OpenSearch": words, "Chroma": vectors})
        if options.beir:
            quality(options.beir, options.work, setups)
    if options.failover:
        failover(options.work)


if __name__ == "__main__":
    main()
