"""The script that anyone would write: `plain.py FOLDER index TEXTS.json`, or `FOLDER ask TEXT`."""

import json
import sys
from pathlib import Path

import chromadb
from sentence_transformers import SentenceTransformer

folder, action, argument = sys.argv[1:]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", local_files_only=True)
client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
collection = client.get_or_create_collection("plain", embedding_function=None)
if action == "index":
    texts = json.loads(Path(argument).read_text())
    vectors = model.encode(texts)
    for start in range(0, len(texts), 5000):
        part = slice(start, start + 5000)
        ids = list(map(str, range(len(texts))[part]))
        collection.add(ids=ids, embeddings=vectors[part], documents=texts[part])
else:
    print(collection.query(model.encode([argument]), n_results=5)["documents"])
