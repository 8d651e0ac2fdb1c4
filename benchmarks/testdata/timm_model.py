"""A network of timm's, by name."""

import timm


def build(name):
    return timm.create_model(name)
