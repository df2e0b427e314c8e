"""Sentence encoders, and the runtime that all pretrained models share."""
