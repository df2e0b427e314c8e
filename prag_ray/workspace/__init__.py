"""The folder that holds a model: its manifest, settings and stages. Nothing here imports Ray."""
