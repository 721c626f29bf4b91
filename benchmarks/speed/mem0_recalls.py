"""Times mem0's search in its fastest form: in process, vectors only, and with no LLM.

It runs in mem0's own environment. It reads notes and queries as JSON, and prints milliseconds.
"""

import json
import os
import socket
import sys
import tempfile
import time


def main(folder: str, unused_port: int) -> None:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder, HF_HUB_DISABLE_TELEMETRY="1")
    from mem0 import Memory

    no_llm = {"api_key": "unused", "openai_base_url": f"http://127.0.0.1:{unused_port}/v1"}
    embedder = {"model": "sentence-transformers/all-MiniLM-L6-v2"}
    store = {"path": f"{folder}/vectors", "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "llm": {"provider": "openai", "config": no_llm},
            "embedder": {"provider": "huggingface", "config": embedder},
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": f"{folder}/history.db",
        }
    )
    data = json.load(sys.stdin)
    for note in data["notes"]:
        memory.add(note["body"], user_id=note["space"], infer=False)

    times = []
    for space, query in [(data["notes"][0]["space"], "warm up"), *data["queries"]]:
        start = time.perf_counter()
        found = memory.search(query, filters={"user_id": space}, top_k=10)
        times.append((time.perf_counter() - start) * 1000)
        if not found["results"]:
            sys.exit(f"mem0 found nothing for {query!r}, so its time would mean nothing.")
    print(json.dumps(times[1:]))


if __name__ == "__main__":
    # Bound but never listening, so that nothing can answer there.
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        main(scratch, closed.getsockname()[1])
