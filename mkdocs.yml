site_name: stas-suite
site_dir: build/site
strict: true
use_directory_urls: false  # so that the site also opens from disk
hooks: [docs/site/hooks.py]
watch: [README.md, CONTRIBUTING.md]
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
theme: {name: mkdocs, highlightjs: false, color_mode: auto, navigation_depth: 3}
nav:
  - Home: README.md
  - Tutorials:
      - docs/tutorials/check-a-claim.md
      - docs/tutorials/train-and-extend.md
      - docs/tutorials/summarize-and-score.md
  - Guides:
      - docs/guides/gpus.md
      - docs/guides/data.md
      - docs/guides/wandb.md
  - Methods:
      - docs/methods/stas.md
      - docs/methods/fiction.md
      - docs/methods/ours.md
  - Reference:
      - Commands and settings: docs/reference/settings.md
      - Python interface: docs/reference/python.md
      - docs/reference/rouge.md
      - docs/reference/results.md
      - Our results: results/README.md
      - docs/reference/glossary.md
  - CONTRIBUTING.md
