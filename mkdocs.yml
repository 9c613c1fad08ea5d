site_name: leafgauge
site_description: Measure plant disease from photos.
strict: true
use_directory_urls: false # so that the built pages also open from a disk
exclude_docs: "*.py"
hooks: [docs/repository_pages.py]

theme:
  name: material
  font: false # The default fonts come from Google's servers.
  palette: { primary: teal }
  features: [content.code.copy, navigation.footer, navigation.sections]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - sane_lists
  - toc:
      permalink: true
      # These anchors are the ones that git hosts make, so a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            heading_level: 3
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start here: index.md
  - Measure:
      - install.md
      - photos.md
      - page.md
      - measure.md
      - models.md
  - Check and correct:
      - review.md
      - teach.md
      - agree.md
  - Use the results:
      - trial.md
      - diagrams.md
      - results.md
      - r.md
      - python.md
  - Go further:
      - labels.md
      - train.md
      - evaluate.md
      - cluster.md
  - Reference:
      - figures.md
      - reference/methods.md
      - reference/photo-files.md
      - reference/page-rules.md
      - reference/saving.md
      - reference/trial-tables.md
      - reference/trial-statistics.md
      - reference/agreement.md
      - reference/label-formats.md
      - reference/training.md
      - reference/scores.md
      - formats.md
      - reference/api.md
  - Published methods:
      - ds-detr.md
      - ablation.md
      - rdm.md
      - nwrd.md
  - The project:
      - Changelog: repository/CHANGELOG.md
      - architecture.md
      - reference/rebuild.md
