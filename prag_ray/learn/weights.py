"""Stores a model's weights as safetensors."""

import safetensors.torch
from torch import nn

from prag_ray.data.storage.location import Location


def save_weights(model: nn.Module, file: Location) -> None:
    """Tied weights are stored once."""
    weights = {name: weight.detach().cpu() for name, weight in model.named_parameters()}
    buffers = {name: t.cpu() for name, t in model.named_buffers() if name in model.state_dict()}
    file.write_bytes(safetensors.torch.save(weights | buffers))


def load_weights(model: nn.Module, file: Location) -> None:
    safetensors.torch.load_model(model, file.local())
    model.eval()
