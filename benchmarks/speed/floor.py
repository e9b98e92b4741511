"""The int8 ONNX model alone, storing nothing: `floor.py WAY TEXTS.json`.

WAY is `threads` (all cores on one text at a time), `batches` (all cores on texts of like length,
2,048 tokens at a time) or `instances` (a text on each core, as kbtui does).
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

way, texts = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
model, definition = (
    hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_files_only=True)
    for name in ("onnx/model_quantized.onnx", "tokenizer.json")
)
tokenizer = Tokenizer.from_file(definition)
tokenizer.no_padding()
tokenizer.enable_truncation(256)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1 if way == "instances" else os.cpu_count()
session = onnxruntime.InferenceSession(model, options)


def embed(batch):
    ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
    for row, tokens in zip(ids, batch, strict=True):
        row[: len(tokens)] = tokens
    mask = (ids > 0).astype(np.int64)
    feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    sums = (session.run(None, feed)[0] * mask[..., None].astype(np.float32)).sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


batches = []
for tokens in sorted((each.ids for each in tokenizer.encode_batch(texts)), key=len):
    if way == "batches" and batches and len(tokens) * (len(batches[-1]) + 1) <= 2048:
        batches[-1].append(tokens)
    else:
        batches.append([tokens])
with ThreadPoolExecutor(os.cpu_count() if way == "instances" else 1) as pool:
    print(sum(map(len, pool.map(embed, batches))))
