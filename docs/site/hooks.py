"""Lays the site out as the repository is, so that the same links work in both."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[2]
PATTERNS = (
    *("README.md", "CONTRIBUTING.md", "LICENSE", "NOTICE", "CITATION.cff"),
    *("docs/*.svg", "docs/*/*.md", "experiments/manifests/*.yaml"),
    *("results/README.md", "results/*.json", "results/**/*.png"),
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [path.relative_to(ROOT) for pattern in PATTERNS for path in sorted(ROOT.glob(pattern))]
    ours = [File(str(path), str(ROOT), config.site_dir, use_directory_urls=False) for path in paths]
    return Files([*of_theme, *ours])
