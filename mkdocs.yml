site_name: Foreseal
strict: true
use_directory_urls: false  # so that the pages open from a folder, with no server
hooks: [docs/site.py, docs/site_search.py]
watch: [README.md]

theme:
  name: readthedocs
  custom_dir: docs/theme
  highlightjs: false  # it would be fetched from a CDN
  navigation_depth: 3
extra_css: [docs/site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            show_signature_annotations: true
            show_if_no_docstring: true
            docstring_section_style: list
            docstring_options: {warnings: false}
            filters: ["!^_"]

# Paths are those of the repository, so that a link works both there and in the site.
nav:
  - README.md
  - Tutorials:
      - A hidden test set: docs/tutorials/benchmark.md
      - Run a round: docs/tutorials/maintainer.md
      - Check a download: docs/tutorials/downloader.md
      - Forecast, and prove when: docs/tutorials/forecaster.md
  - Concepts:
      - docs/glossary.md
      - docs/trust.md
  - Release a benchmark:
      - docs/questions.md
      - docs/benchmarks.md
      - docs/hidden.md
      - docs/documents.md
      - docs/convert.md
      - docs/datasets.md
      - docs/hub.md
      - docs/amend.md
      - docs/protocols.md
  - Run a contest:
      - docs/maintainer.md
      - docs/schedule.md
      - docs/forecast-hub.md
      - docs/leaderboard.md
      - docs/page.md
  - Take part:
      - docs/plain-entries.md
      - docs/forecasting.md
      - docs/agents.md
      - docs/notebooks.md
  - Check someone's work:
      - docs/verify.md
      - docs/auditor.md
      - docs/deciding-code.md
  - Benchmarks made from papers:
      - docs/papers/building.md
      - docs/papers/sources.md
      - docs/papers/terms.md
      - docs/papers/calibration.md
      - docs/papers/attention.md
      - docs/papers/forecasting.md
      - docs/papers/ideas.md
      - docs/papers/mdf.md
      - docs/papers/models.md
      - docs/papers/rounds.md
  - Reference:
      - docs/commands.md
      - docs/api.md
      - docs/format.md
      - docs/files.md
      - docs/performance.md
  - Project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs/development.md
      - SECURITY.md
