"""Extracts the main content of the pages that are named, with trafilatura's default settings."""

import json
import sys
import time

import trafilatura

out, *paths = sys.argv[1:]
pages = [open(path, "rb").read() for path in paths]
start, usage = time.perf_counter(), time.process_time()
texts = [trafilatura.extract(page) or "" for page in pages]
times = {"seconds": time.perf_counter() - start, "processorSeconds": time.process_time() - usage}
with open(out, "w") as file:
    json.dump({**times, "texts": texts}, file)
