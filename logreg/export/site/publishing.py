"""Generation of the static site in an output directory."""

import multiprocessing
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlencode

from threadpoolctl import threadpool_limits

from logreg.config.data_settings import SOURCES, UPLOAD
from logreg.datasets import SAMPLES
from logreg.errors import DataError
from logreg.export.scene_bundle import Files, SceneBundle, Settings, build_single_scene_bundle
from logreg.export.site.contents import build_step_bundle, list_omission_notes
from logreg.frontend.assets import (
    SITE_STYLE_SHEETS,
    collect_modules,
    compress_plotly,
    read_style_sheets,
    to_script_json,
)
from logreg.lessons import LessonCatalog
from logreg.lessons.catalog import list_lesson_errors
from logreg.lessons.presentation import build_question_scene, serialize_catalog, serialize_step_card
from logreg.lessons.thumbnails import render_thumbnails
from logreg.paths import PACKAGE_DIRECTORY

PAGE_TEMPLATE = Template(Path(__file__).with_name("index.html").read_text("utf-8"))
MARKER_FILE_NAME = "logreg-site.txt"
MARKER_TEXT = "`logreg publish` made this directory. Publishing again replaces index.html and lab-*/.\n"
ASSET_DIRECTORY_PATTERN = "lab-" + "[0-9a-f]" * 8


@dataclass(frozen=True)
class PublishResult:
    run_count: int
    size_bytes: int


def list_published_course_files(catalog: LessonCatalog) -> dict[str, list[str]]:
    """Return the course files whose rows a site of `catalog` would contain, each with its lessons' titles."""
    titles_by_file: dict[str, list[str]] = {}
    for lesson in catalog.lessons.values():
        experiments = [experiment for step in lesson.steps for experiment in step.experiments.values()]
        files = [experiment.file for experiment in experiments if experiment.data == UPLOAD]
        for name in sorted({file.name for file in files if file}):
            titles_by_file.setdefault(name, []).append(lesson.title)
    return titles_by_file


def publish_site(
    output_directory: Path,
    catalog: LessonCatalog,
    playground: Sequence[SceneBundle],
    worker_count: int = 1,
    on_progress: Callable[[int, int], None] = lambda completed_count, run_count: None,
) -> PublishResult:
    """Write the site. A previous site in `output_directory` keeps working until the new one is complete."""
    _validate_output_directory(output_directory)
    if errors := list_lesson_errors(catalog):
        raise DataError("Nothing was published. Fix these first:\n" + "\n".join(errors))
    output_directory.mkdir(parents=True, exist_ok=True)
    _write_files(output_directory, {MARKER_FILE_NAME: MARKER_TEXT.encode(), ".nojekyll": b""})
    asset_directory = output_directory / f"lab-{secrets.token_hex(4)}"  # a unique name, for cache busting
    try:
        manifest, bundles = _write_lessons(asset_directory, catalog)
        manifest["playground"] = [
            {"data": data, "title": SOURCES[data], "bundles": [bundle.build_manifest() for bundle in group]}
            for data, group in groupby(playground, lambda bundle: bundle.experiment.data)
        ]
        bundles += playground
        run_count, completed_count = sum(bundle.run_count for bundle in bundles), 0
        for files in _build_bundle_files(bundles, worker_count):
            _write_files(asset_directory / "scenes", files)
            completed_count += sum(not name.startswith("chunks/") for name in files)
            on_progress(completed_count, run_count)
        _write_page(asset_directory, catalog, manifest)
    except BaseException:
        shutil.rmtree(asset_directory, ignore_errors=True)
        raise
    for old_directory in output_directory.glob(ASSET_DIRECTORY_PATTERN):
        if old_directory != asset_directory:
            shutil.rmtree(old_directory)
    paths = [output_directory / "index.html", *asset_directory.rglob("*.*")]
    return PublishResult(run_count, sum(path.stat().st_size for path in paths))


def _validate_output_directory(output_directory: Path) -> None:
    if not output_directory.exists() or (output_directory / MARKER_FILE_NAME).is_file():
        return
    if output_directory.is_file() or any(output_directory.iterdir()):
        raise DataError(
            f"{output_directory} is already there, and `logreg publish` did not make it. Name a new or empty directory."
        )


def _write_lessons(asset_directory: Path, catalog: LessonCatalog) -> tuple[dict[str, Any], list[SceneBundle]]:
    """Write the thumbnails and the question scenes. Return the site's manifest, and the bundles to compute."""
    thumbnails, thumbnail_urls, steps, bundles = render_thumbnails(catalog), {}, {}, []
    for number, lesson in enumerate(catalog.lessons.values(), 1):
        _write_files(asset_directory, {f"thumbnails/{number}.svg": thumbnails[lesson.name].encode()})
        thumbnail_urls[lesson.name] = f"{asset_directory.name}/thumbnails/{number}.svg"
        step_manifests = []
        for step_number, step in enumerate(lesson.steps, 1):
            bundle = build_step_bundle(f"step-{number}-{step_number}", step)
            question, files = build_single_scene_bundle(f"question-{number}-{step_number}", build_question_scene(step))
            _write_files(asset_directory / "scenes", files)
            card = serialize_step_card(lesson, step)
            if notes := list_omission_notes(step, bundle):
                card["notes"] += notes
                card["explore"] = step.explore and f"In the full lab: {step.explore}"
            step_manifests.append({"card": card, "question": question, "bundle": bundle.build_manifest()})
            bundles.append(bundle)
        steps[lesson.name] = step_manifests
    return {"catalog": serialize_catalog(catalog, thumbnail_urls), "steps": steps}, bundles


def _build_bundle_files(bundles: Sequence[SceneBundle], worker_count: int) -> Iterator[Files]:
    jobs = [(bundle, batch) for bundle in bundles for batch in bundle.list_batches()]
    if worker_count == 1:
        yield from map(_build_batch_files, jobs)
        return
    with ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), _limit_threads) as pool:
        yield from pool.map(_build_batch_files, jobs)


def _limit_threads() -> None:
    """Limit BLAS to one thread, since there is a worker process per core."""
    threadpool_limits(1)


def _build_batch_files(job: tuple[SceneBundle, Settings]) -> Files:
    bundle, batch = job
    return bundle.build_files(batch)


def _write_page(asset_directory: Path, catalog: LessonCatalog, manifest: dict[str, Any]) -> None:
    modules = {f"frontend/{path}": source.encode() for path, source in collect_modules("hosts/site/site.js").items()}
    _write_files(asset_directory, modules)
    _write_files(
        asset_directory,
        {"scenes/plotly.bin": compress_plotly(), "icon.svg": (PACKAGE_DIRECTORY / "ui" / "icon.svg").read_bytes()},
    )
    links = [
        f'<li><a href="?{urlencode({"lesson": name})}">{escape(lesson.title)}</a></li>'
        for name, lesson in catalog.lessons.items()
    ]
    page = PAGE_TEMPLATE.substitute(
        asset_directory=asset_directory.name,
        css=read_style_sheets(*SITE_STYLE_SHEETS, "lessons/lessons.css"),
        preloads="\n".join(f'<link rel="modulepreload" href="{asset_directory.name}/{name}">' for name in modules),
        links="\n".join(links),
        credits="\n".join(f"<li>{escape(sample.title)}: {escape(sample.credit)}</li>" for sample in SAMPLES.values()),
        manifest=to_script_json(manifest),
    )
    (asset_directory.parent / "index.html").write_text(page, "utf-8")


def _write_files(directory: Path, files: Files) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
