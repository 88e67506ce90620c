"""The files under a study's `cells/`. docs/format.md describes them."""
