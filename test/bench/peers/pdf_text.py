"""Reads the PDFs that are named with pymupdf4llm or pdftotext, at their default settings but no OCR."""

import json
import subprocess
import sys
import time

tool, out, *paths = sys.argv[1:]
if tool == "pymupdf4llm":
    import pymupdf4llm


def read(path):
    if tool == "pymupdf4llm":
        return pymupdf4llm.to_markdown(path, use_ocr=False)
    return subprocess.check_output(["pdftotext", "-q", path, "-"], encoding="utf8")


start = time.perf_counter()
texts = [read(path) for path in paths]
with open(out, "w") as file:
    json.dump({"seconds": time.perf_counter() - start, "texts": texts}, file)
