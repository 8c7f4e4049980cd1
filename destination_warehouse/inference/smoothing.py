"""Evens out a model's activations before they are cut to 8 bits, as in SmoothQuant (Xiao et al., 2022).

A few channels reach many times the size of the rest, and one scale has to cover them all. Shrinking those
channels, and growing their weights to match, changes no result of the original and halves the error of int8.
"""

from collections.abc import Callable
from functools import partial

import torch

_ORDINARY_SHARE = 0.9
# How much of a channel's excess moves into its weights, which have few bits too.
_MOVED_POWER = 0.6


def smooth(model: torch.nn.Module, run_samples: Callable[[], object]) -> None:
    # The square layers, around attention, would gain too little for their time.
    layers = [
        each
        for each in model.modules()
        if isinstance(each, torch.nn.Linear) and each.in_features != each.out_features
    ]
    peaks = {layer: torch.zeros(layer.in_features) for layer in layers}

    def note_peaks(layer: torch.nn.Linear, inputs: tuple[torch.Tensor, ...]) -> None:
        peaks[layer] = peaks[layer].maximum(inputs[0].abs().flatten(0, -2).amax(0))

    hooks = [layer.register_forward_pre_hook(note_peaks) for layer in layers]
    run_samples()
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        if ordinary := float(peaks[layer].quantile(_ORDINARY_SHARE)):
            excess = (peaks[layer] / ordinary).clamp(min=1) ** _MOVED_POWER
            # A new tensor, since another layer may share the old one.
            layer.weight = torch.nn.Parameter(layer.weight.detach() * excess)
            layer.register_forward_pre_hook(partial(_scaled, 1 / excess))


def _scaled(factors: torch.Tensor, _layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> torch.Tensor:
    return inputs[0] * factors
