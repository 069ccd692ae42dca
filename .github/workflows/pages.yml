# Publishes the lessons and the Playground on GitHub Pages. See docs/publishing.md.
name: Publish

# Only by hand, since the site is public. To publish on every change, add `push: { branches: [main] }`.
on:
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency:
  group: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    env:
      # Directories of the repository with a course's own lessons and tables, if it has any.
      LOGREG_LESSONS: ${{ vars.LOGREG_LESSONS }}
      LOGREG_DATA: ${{ vars.LOGREG_DATA }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: pip install --only-binary :all: -c requirements.lock .
      - run: logreg publish "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site
      - id: deployment
        uses: actions/deploy-pages@v5
