"""Operations with a backward pass of the user's own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex, is_floating, is_tensor
from ..core.registry import rule
from ..core.wrappers import wraps
from ..core.writes import write
from .compiled_function import GraphForward, apply_in_graph
from .grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled
from .gradients import during_pass


@rule("torch.autograd.function.FunctionCtx")
class FunctionCtx:
    """What the forward pass leaves for the backward pass."""

    needs_input_grad: tuple[bool, ...] = ()
    saved_tensors: tuple[Any, ...] = ()
    materialize_grads = True
    dirty_tensors: tuple[Tensor, ...] = ()
    non_differentiable: tuple[Tensor, ...] = ()

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        self.saved_tensors = tensors

    def save_for_forward(self, *tensors: Tensor) -> None:
        """Forward-mode differentiation is not converted, so nothing can read these."""

    def mark_dirty(self, *args: Tensor) -> None:
        self.dirty_tensors = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        self.non_differentiable = args

    def set_materialize_grads(self, value: bool) -> None:
        self.materialize_grads = value

    @property
    def saved_variables(self) -> tuple[Tensor, ...]:
        return self.saved_tensors


def _among(value: Any, group: Sequence[Any]) -> bool:
    return any(value is member for member in group)


def _zeros(shape: tuple[int, ...], dtype: Any) -> Tensor:
    return ops.zeros(shape or 1, dtype).reshape(shape)


def _fitted(gradient: Tensor | None, shape: tuple[int, ...], dtype: Any) -> Tensor | None:
    """A backward pass may return a gradient that is still broadcast, or of another dtype."""
    if gradient is None:
        return None
    if gradient.shape != shape:
        padded = (1,) * (gradient.ndim - len(shape)) + shape
        if len(padded) != gradient.ndim or any(size not in (1, got) for size, got in zip(padded, gradient.shape)):
            raise RuntimeError(f"backward returned a gradient of shape {gradient.shape} for an input of {shape}")
        axes = tuple(axis for axis, size in enumerate(padded) if size == 1)
        gradient = gradient.sum(axes).reshape(shape)
    return gradient.astype(dtype)


class _Call:
    """One recorded use of a Function. The tape's node holds it, so it must not hold the results in turn."""

    def __init__(self, function: type["Function"], args: tuple[Any, ...], needs: tuple[bool, ...]) -> None:
        self.function, self.ctx, self.needs = function, FunctionCtx(), needs
        self.ctx.needs_input_grad = needs
        self.inputs = [(arg.shape, arg.dtype) for arg, needed in zip(args, needs) if needed]

    def run(self, args: tuple[Any, ...]) -> Any:
        from . import tape

        result: Any = None
        results: list[Any] = []

        def forward(node: Any) -> tuple[Tensor, ...]:
            nonlocal result
            with tape.recording():
                result = self.function.run_forward(self.ctx, args)
            results.extend(result if isinstance(result, tuple) else [result])
            self.absent = [(out.shape, out.dtype) if is_tensor(out) else None for out in results]
            self.places = [place for place, out in enumerate(results) if self._is_differentiable(out)]
            self.holes = [tensor is None for tensor in self.ctx.saved_tensors]
            node.save_for_backward(*(tensor for tensor in self.ctx.saved_tensors if tensor is not None))
            node.set_materialize_grads(self.ctx.materialize_grads)
            outputs: list[Tensor] = []
            for out in (results[place] for place in self.places):
                is_new = not (tape.is_tracked(out) or _among(out, (*args, *outputs)))
                outputs.append(out if is_new else ops.stop_gradient(out))
            return tuple(outputs) or (Tensor(0.0),)

        # A write in the forward pass must not cut the node off from what made the input.
        edges = [arg.view(arg.shape) for arg, needed in zip(args, self.needs) if needed]
        recorded = tape.Custom.apply(forward, self.backward, *edges)
        for place, out in enumerate(results):
            if place in self.places:
                new = recorded[self.places.index(place)]
                results[place] = write(out, new) if _among(out, self.ctx.dirty_tensors) else new
            elif is_tensor(out):
                results[place] = ops.stop_gradient(out)
        self.ctx.saved_tensors = self.ctx.dirty_tensors = self.ctx.non_differentiable = ()
        return tuple(results) if isinstance(result, tuple) else results[0]

    def _is_differentiable(self, out: Any) -> bool:
        return is_tensor(out) and (is_floating(out) or is_complex(out)) and not _among(out, self.ctx.non_differentiable)

    def backward(self, node: Any, seeds: tuple[Tensor, ...]) -> list[Tensor | None]:
        from . import tape

        given = dict(zip(self.places, seeds))
        for place, layout in enumerate(self.absent):
            if place not in given:
                given[place] = _zeros(*layout) if layout and self.ctx.materialize_grads else None
        saved = iter(node.saved_tensors)
        self.ctx.saved_tensors = tuple(None if hole else next(saved) for hole in self.holes)
        functional, create_graph = not tape.is_recording(), tape.is_building()
        with enable_grad(), tape.recording(), set_grad_enabled(create_graph), during_pass(functional=functional):
            result = self.function.backward(self.ctx, *(given[place] for place in sorted(given)))
            self.ctx.saved_tensors = ()
            found = result if isinstance(result, tuple) else (result,)
            count = len(self.needs)
            if len(found) < count or any(extra is not None for extra in found[count:]):
                raise RuntimeError(f"{self.function.__name__}.backward gave {len(found)} gradients for {count} inputs")
            wanted = [gradient for gradient, needed in zip(found, self.needs) if needed]
            return [_fitted(gradient, *layout) for gradient, layout in zip(wanted, self.inputs)]


def _apply(function: type["Function"], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function.setup_context is not None:
        bound = inspect.signature(function.forward).bind(*args, **kwargs)
        bound.apply_defaults()
        args = bound.args
    elif kwargs:
        args = inspect.signature(function.forward).bind(None, *args, **kwargs).args[1:]
    if is_grad_enabled():
        from . import tape

        needs = tuple(is_tensor(arg) and tape.is_tracked(arg) for arg in args)
        if any(needs) and tape.is_recording():
            return _Call(function, args, needs).run(args)
    ctx = FunctionCtx()
    ctx.needs_input_grad = (False,) * len(args)
    return function.run_forward(ctx, args)


class _Apply:
    """A class method. The graph compiler calls a real one without its class."""

    def __get__(self, instance: Any, function: type["Function"]) -> Callable[..., Any]:
        if "_apply" not in vars(function):

            def apply(*args: Any, **kwargs: Any) -> Any:
                if compiling():
                    return apply_in_graph(function, args, kwargs)
                return _apply(function, args, kwargs)

            function._apply = apply
        return vars(function)["_apply"]


@rule("torch.autograd.Function", "torch.autograd.function.Function", "torch.autograd.function.InplaceFunction")
class Function:
    """Subclasses keep PyTorch's names: `forward`, `setup_context` and `backward`."""

    forward: Any
    setup_context: Any = None
    apply = _Apply()
    graph_forward = GraphForward()
    _apply: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Old code makes an instance, and then calls `apply` on it."""

    @classmethod
    def backward(cls, ctx: Any, *grad_outputs: Any) -> Any:
        if not hasattr(cls, "vjp"):
            raise NotImplementedError(f"{cls.__name__} defines no backward pass")
        return cls.vjp(ctx, *grad_outputs)

    @classmethod
    def run_forward(cls, ctx: FunctionCtx, args: tuple[Any, ...]) -> Any:
        with no_grad():
            if cls.setup_context is None:
                return cls.forward(ctx, *args)
            result = cls.forward(*args)
            cls.setup_context(ctx, args, result)
            return result


@rule("torch.autograd.function.once_differentiable")
def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(fn)
    def guarded(ctx: FunctionCtx, *args: Any) -> Any:
        if not is_grad_enabled():
            return fn(ctx, *args)
        return _Undifferentiable.apply(functools.partial(fn, ctx), *args)

    return guarded


class _Undifferentiable(Function):
    @staticmethod
    def forward(ctx: FunctionCtx, function: Callable[..., Any], *args: Any) -> Any:
        return function(*args)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise RuntimeError("a backward pass marked once_differentiable has no second derivative")
