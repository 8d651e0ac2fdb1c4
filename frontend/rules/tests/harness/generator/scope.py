"""Which rules get generated calls. Runs in MindSpore's interpreter."""

import collections
import inspect
from typing import Any

import ms_compat

from .calls import Rule

# Files of ms_compat, or their beginnings, and why their rules get none.
_FILES_LEFT_OUT = {
    "training": "most keep state over several calls, and the rest apply other rules to lists or distributions",
    "modules": "they act on modules and their weights, and not on data",
    "layers.batch_norm_steps": "PyTorch has them only on a GPU",
    "vision.benchmark_sets vision.folder_sets vision.image_files": "they read and write files",
    "vision.policies vision.random_": "even the shape of the result can be random",
    "tensors.devices tensors.dtypes tensors.seeds": "they are settings",
    "layers.sizes networks.reductions patterns.plans": "they take no tensor",
    "layers.lazy_layers": "they have no weights to copy before the first call, and then are ordinary layers",
    "vision.regions": "PyTorch does not check a region's image index, and crashes on a generated one",
    "arrays.sparse": "a sparse tensor cannot be compared or generated",
}
# Rules, and why they get none.
_RULES_LEFT_OUT = {
    "AdaptiveAvgPoolNd AdaptiveMaxPoolNd AvgPoolNd BatchNormNd ConvNd ConvTransposeNd DropoutNd InstanceNormNd "
    "LPPoolNd Loss MaxPoolNd MaxUnpoolNd NormBase RNNBase RNNCellBase WeightedLoss": "they run as their subclasses",
    "Compose Lambda LambdaV2 applied ConvNormActivation": "they take a function or a class",
    "InterpolationMode activation_named allow_ops_in_compiled_graph flatten_parameters module_clones record_stream "
    "set_default_tensor_type assert_has_ops": "they compute nothing",
    "data_ptr stride is_contiguous": "they describe memory, which the frameworks lay out differently",
    "ExtraFPNBlock FeaturePyramidNetwork LastLevelMaxPool LastLevelP6P7 MultiScaleRoIAlign": "they take a pyramid of "
    "features, and only call other rules",
    "ToPILImage ToTensor PILToTensor pil_to_tensor to_pil_image to_tensor from_numpy frombuffer "
    "bytes_from_buffer": "they convert between tensors and other objects",
    "pad_packed_sequence unpack_sequence invert_permutation": "they take only what packing gives",
    "paired_ifft paired_irfft paired_rfft solve_with_factors symeig": "PyTorch has removed them",
    "deform_conv2d_operator": "it only reorders the arguments of deform_conv2d",
    "reflected_matmul": "no number can stand before `@`",
}
_SUBSCRIPTS = [Rule(name, "tensors", [f"Tensor.__{name}__"], [], {}) for name in ("getitem", "setitem")]


def _rule(definition: Any, apis: list[str]) -> Rule:
    is_class = inspect.isclass(definition)
    parameters = list(inspect.signature(definition.__init__ if is_class else definition).parameters.values())[is_class:]
    positional = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    defaults = {
        each.name: each.default if type(each.default) in (bool, int, float, str, tuple) else None
        for each in parameters
        if each.default is not each.empty
    }
    return Rule(definition.__name__, definition.__module__.split(".")[1], apis, positional, defaults)


def rules() -> list[Rule]:
    """Names that share one definition are one rule."""
    apis = collections.defaultdict(list)
    for api, definition in sorted((ms_compat.RULES | ms_compat.UPDATES).items()):
        apis[definition].append(api)
    files = tuple(f"ms_compat.{name}" for names in _FILES_LEFT_OUT for name in names.split())
    left_out = {name for names in _RULES_LEFT_OUT for name in names.split()}
    return _SUBSCRIPTS + [
        _rule(definition, names)
        for definition, names in apis.items()
        if not definition.__module__.startswith(files) and definition.__name__ not in left_out
    ]
