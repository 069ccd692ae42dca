"""The static site: precomputed scenes, and the pages that play them. See `docs/publishing.md`."""
