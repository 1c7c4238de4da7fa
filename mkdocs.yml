site_name: Counterplay
site_dir: out/site
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
extra_css: [manual.css]
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.highlight: {noclasses: true, pygments_style: friendly}
  - toc: {permalink: true}
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn}
nav:
  - Home: index.md
  - Concepts: concepts.md
  - Guides:
      - guide/explore.md
      - guide/first-game.md
      - guide/compile.md
      - guide/what-if.md
      - guide/validate.md
      - guide/learn.md
      - guide/rl.md
      - guide/agent.md
      - guide/study.md
  - Games:
      - vgdl.md
      - dialects.md
      - vgdl-python.md
      - mechanisms.md
      - diagnostics.md
      - episodes.md
      - explorer.md
      - validate.md
      - repair.md
      - player.md
      - compare.md
  - Causes:
      - compile.md
      - what-if.md
      - why.md
      - blame.md
  - Learning:
      - learn.md
      - rl.md
      - training.md
      - datasets.md
  - Language models:
      - language-models.md
      - agent.md
      - textworld.md
      - memory.md
      - study.md
      - twins.md
  - Evidence and internals:
      - measurements.md
      - fidelity.md
      - performance.md
      - architecture.md
      - api.md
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
            show_if_no_docstring: true
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            inherited_members: true
