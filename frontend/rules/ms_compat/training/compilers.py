"""TorchScript, torch.fx, torch.compile, ONNX export and the profiler, as code sees them when it runs eagerly."""

import typing
from collections.abc import Callable, Iterable
from typing import Any

import mindspore as ms
from mindspore import Tensor

from ..core.kinds import Indices, View
from ..core.registry import constant, rule
from ..modules.module import Module


@ms.jit_class
class NoEffect:
    """A context manager and decorator that changes nothing."""

    def __enter__(self) -> Any:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        return None

    def __call__(self, function: Any) -> Any:
        return function


@rule("torch.jit.script")
def script(obj: Any, optimize: Any = None, _frames_up: int = 0, _rcb: Any = None, example_inputs: Any = None) -> Any:
    return obj


@rule(
    "torch.jit.export",
    "torch.jit.unused",
    "torch.jit.script_method",
    "torch.jit.script_if_tracing",
    "torch.jit._script_if_tracing",
    "torch.jit._overload",
    "torch.jit._overload_method",
    "torch._jit_internal._overload",
    "torch._jit_internal._overload_method",
    "torch._jit_internal._copy_to_script_wrapper",
    "torch._jit_internal.unused",
    "torch._jit_internal.export",
    "torch.compiler.allow_in_graph",
    "torch.compiler.assume_constant_result",
    "torch._dynamo.allow_in_graph",
)
def unchanged(fn: Any) -> Any:
    return fn


@rule("torch.jit.interface")
def script_interface(obj: Any) -> Any:
    return obj


@rule("torch.fx.wrap")
def fx_wrap(fn_or_name: Any) -> Any:
    return fn_or_name


@rule("torch.jit.ignore", "torch._jit_internal.ignore")
def script_ignore(drop: Any = False, *, drop_on_export: Any = None) -> Any:
    return drop if callable(drop) else unchanged


@rule("torch.jit.annotate")
def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


@rule("torch.jit._unwrap_optional")
def unwrap_optional(x: Any) -> Any:
    if x is None:
        raise AssertionError("the optional value is None")
    return x


@rule("torch.jit.isinstance")
def script_isinstance(obj: Any, target_type: Any) -> bool:
    """Unlike `isinstance`, it looks at the elements of a container."""
    if isinstance(target_type, tuple):
        return any(script_isinstance(obj, kind) for kind in target_type)
    origin, inner = typing.get_origin(target_type), typing.get_args(target_type)
    if origin is None:
        return isinstance(obj, target_type)
    if origin not in (list, tuple, dict):
        return script_isinstance(obj, inner)
    if not isinstance(obj, origin):
        return False
    if origin is dict:
        return all(script_isinstance(k, inner[0]) and script_isinstance(v, inner[1]) for k, v in obj.items())
    kinds = inner * len(obj) if origin is list else inner
    return len(kinds) == len(obj) and all(map(script_isinstance, obj, kinds))


@rule("torch.jit.fork", "torch.jit._fork")
def script_fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return func(*args, **kwargs)


@rule("torch.jit.wait", "torch.jit._wait")
def script_wait(future: Any) -> Any:
    return future


@rule("torch.jit.ScriptModule")
class ScriptModule(Module):
    """A base class. Nothing is compiled, so a scripted module is not an instance of it."""

    def __init__(self) -> None:
        super().__init__()


@rule("torch.jit.TracerWarning")
class TracerWarning(Warning):
    """Named in warning filters."""


@rule("torch.compile")
def torch_compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: Any = "inductor",
    mode: str | None = None,
    options: Any = None,
    disable: bool = False,
) -> Any:
    if model is None:
        return unchanged
    return model


@rule("torch.compiler.disable", "torch._dynamo.disable")
def compiler_disable(fn: Any = None, recursive: bool = True, *, reason: str | None = None) -> Any:
    if fn is None:
        return unchanged
    return fn


@rule(
    "torch.compiler.reset",
    "torch.compiler.cudagraph_mark_step_begin",
    "torch._dynamo.reset",
    "torch._dynamo.graph_break",
)
def compiler_hint() -> None:
    return None


@rule(
    "torch.jit.is_scripting",
    "torch.jit.is_tracing",
    "torch._jit_internal.is_scripting",
    "torch.onnx.is_in_onnx_export",
    "torch.compiler.is_compiling",
    "torch.compiler.is_dynamo_compiling",
    "torch.compiler.is_exporting",
    "torch._dynamo.is_compiling",
    "torch._utils.is_compiling",
    "torch.fx._symbolic_trace.is_fx_tracing",
    "torch._C._is_tracing",
)
def is_compiling() -> bool:
    return False


@rule("torch._C._get_tracing_state")
def get_tracing_state() -> None:
    return None


@rule("torch._C._log_api_usage_once")
def log_api_usage_once(event: str, /) -> None:
    return None


@rule("torch.onnx.operators.shape_as_tensor", "torch._shape_as_tensor")
def shape_as_tensor(x: Tensor) -> Indices:
    return Tensor(x.shape, ms.int64)


@rule("torch.onnx.operators.reshape_from_tensor_shape")
def reshape_from_tensor_shape(x: Tensor, shape: Tensor) -> View:
    return x.reshape(shape.tolist())


@rule("torch._assert")
def torch_assert(condition: Any, message: str) -> None:
    assert condition, message


@rule("torch.overrides.has_torch_function")
def has_torch_function(relevant_args: Iterable[Any], /) -> bool:
    """Converted operators never dispatch to `__torch_function__`."""
    return False


@rule("torch.overrides.has_torch_function_unary", "torch.overrides.has_torch_function_variadic")
def has_torch_function_variadic(*args: Any) -> bool:
    return False


@rule("torch.autograd.profiler.record_function", "torch.profiler.record_function")
def record_function(name: str, args: str | None = None) -> NoEffect:
    return NoEffect()


@rule("torch.autograd.set_detect_anomaly", "torch.autograd.detect_anomaly")
def set_detect_anomaly(mode: bool = True, check_nan: bool = True) -> NoEffect:
    """A debugging aid, which changes no result."""
    return NoEffect()


class _BroadcastingList:
    """An annotation for one number or a list of them."""

    def __getitem__(self, element: Any) -> Any:
        return element | list[element]


@constant(
    "torch.jit.annotations.BroadcastingList1",
    "torch.jit.annotations.BroadcastingList2",
    "torch.jit.annotations.BroadcastingList3",
    "torch._jit_internal.BroadcastingList1",
    "torch._jit_internal.BroadcastingList2",
    "torch._jit_internal.BroadcastingList3",
)
def broadcasting_list_type() -> Any:
    return _BroadcastingList()


@constant("torch.jit.Final", "torch._jit_internal.Final")
def final_type() -> Any:
    return typing.Final


@constant("torch.jit.annotations.List", "torch._jit_internal.List")
def list_type() -> Any:
    return list


@constant("torch.jit.annotations.Dict", "torch._jit_internal.Dict")
def dict_type() -> Any:
    return dict


@constant("torch.jit.annotations.Tuple", "torch._jit_internal.Tuple")
def tuple_type() -> Any:
    return tuple


@constant("torch.jit.annotations.Optional", "torch._jit_internal.Optional")
def optional_type() -> Any:
    return typing.Optional


@constant("torch.jit.annotations.Union", "torch._jit_internal.Union")
def union_type() -> Any:
    return typing.Union


@constant("torch.jit.annotations.Any", "torch._jit_internal.Any")
def any_type() -> Any:
    return Any
