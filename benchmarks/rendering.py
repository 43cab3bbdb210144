"""What the benchmarks of rendered pages share."""

import time
from collections.abc import Iterable

from pipelines.generation.page_generator import PageGenerator, get_shared_generator
from pipelines.generation.plan import resolve_settings
from pipelines.generation.settings import GenerateSettings
from render.renderer import Renderer, encode_page
from render.settings import RenderSettings


def create_page_generator(model: str, settings: RenderSettings) -> PageGenerator:
    return PageGenerator(resolve_settings(GenerateSettings(models={model: 1}, render=settings)).plan)


def measure_rendering(models: Iterable[str], page_count: int, settings: RenderSettings) -> float:
    """Return the CPU milliseconds a page from a layout to a PNG, in the faster of two passes.

    Any `settings` get the same layouts and seeds.
    """
    generator = get_shared_generator(resolve_settings(GenerateSettings(models=dict.fromkeys(models, 1))).plan)
    plans = [document.plan for document in generator.list_documents(range(page_count))]
    renderer = Renderer(settings)
    durations = []
    for _ in range(2):
        start = time.process_time()
        for page in renderer.render_documents(plans, range(page_count)).pages:
            encode_page(page)
        durations.append(time.process_time() - start)
    return 1000 * min(durations) / page_count
