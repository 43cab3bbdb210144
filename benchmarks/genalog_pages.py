"""Times genalog, the fastest peer. `benchmarks.speed` runs this file in genalog's own environment.

python genalog_pages.py PAGE_COUNT RESULT_FILE
"""

import random
import sys
import time
from pathlib import Path

import cv2
from genalog.degradation.degrader import Degrader
from genalog.generation.content import CompositeContent, ContentType
from genalog.generation.document import DocumentGenerator

WORDS = "the of and results method table value market report annual growth sample with from between analysis".split()
EFFECTS = [("blur", {"radius": 3}), ("bleed_through", {"alpha": 0.8}), ("morphology", {"operation": "open"})]


def render_page(generator: DocumentGenerator) -> None:
    paragraphs = [" ".join(random.choices(WORDS, k=70)) for _ in range(7)]
    content = CompositeContent(paragraphs, [ContentType.PARAGRAPH] * len(paragraphs))
    document = next(generator.create_generator(content, ["columns.html.jinja"]))
    cv2.imencode(".png", Degrader(EFFECTS).apply_effects(document.render_array(resolution=150)))


def main() -> None:
    """Write the CPU milliseconds a page, after one page that loads the fonts."""
    page_count = int(sys.argv[1])
    cv2.setNumThreads(1)
    generator = DocumentGenerator()
    render_page(generator)
    start = time.process_time()
    for _ in range(page_count):
        render_page(generator)
    Path(sys.argv[2]).write_text(str(1000 * (time.process_time() - start) / page_count))


if __name__ == "__main__":
    main()
