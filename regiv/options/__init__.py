"""The named options: finding their YAML files, composing them with Hydra, and building their objects."""
