"""Extracts the main content of the pages that are named, with trafilatura's default settings."""

import json
import sys
import time

import trafilatura

out, *paths = sys.argv[1:]
pages = [open(path, "rb").read() for path in paths]
start = time.process_time()
texts = [trafilatura.extract(page) or "" for page in pages]
seconds = time.process_time() - start
with open(out, "w") as file:
    json.dump({"seconds": seconds, "texts": texts}, file)
