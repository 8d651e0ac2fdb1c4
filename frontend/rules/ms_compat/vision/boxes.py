"""Axis-aligned boxes: their formats, overlaps and losses, and non-maximum suppression."""

import math
from collections.abc import Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..arrays import reductions
from ..arrays.joining import stack
from ..arrays.sorting import argsort
from ..core.facts import is_empty, is_floating
from ..core.kinds import AnyDtype, Floats, Selection
from ..core.registry import rule
from ..core.writes import copy_of
from ..networks.class_losses import binary_cross_entropy_with_logits
from ..tensors.choosing import clamp, maximum, minimum
from ..tensors.promotion import floating

# The points (x, y) of least and of greatest coordinates.
_Corners = tuple[Tensor, Tensor]


def _check_format(name: str) -> None:
    if name not in ("xyxy", "xywh", "cxcywh"):
        raise ValueError(f"a box has the format xyxy, xywh or cxcywh, and '{name}' is not converted")


def _corners(boxes: Tensor, fmt: str = "xyxy") -> _Corners:
    _check_format(fmt)
    if boxes.shape[-1] != 4:
        raise ValueError(f"a box has 4 numbers, and the shape is {boxes.shape}")
    first, second = boxes[..., :2], boxes[..., 2:]
    if fmt == "cxcywh":
        return floating(first) - floating(second) / 2, floating(first) + floating(second) / 2
    return first, (first + second if fmt == "xywh" else second)


def _widened(boxes: Tensor) -> Tensor:
    """An area overflows the narrow dtypes."""
    if boxes.dtype in (ms.float32, ms.float64, ms.int32, ms.int64):
        return boxes
    return boxes.astype(ms.float32 if is_floating(boxes) else ms.int32)


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def _squared_length(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 0] + sides[..., 1] * sides[..., 1]


@rule("torchvision.ops.box_convert")
def box_convert(boxes: Tensor, in_fmt: str, out_fmt: str) -> AnyDtype:
    _check_format(out_fmt)
    if in_fmt == out_fmt:
        return copy_of(boxes)
    low, high = _corners(boxes, in_fmt)
    if out_fmt == "cxcywh":
        return ops.cat([floating(low + high) / 2, floating(high - low)], -1)
    return ops.cat([low, high - low if out_fmt == "xywh" else high], -1)


@rule("torchvision.ops.box_area")
def box_area(boxes: Tensor, fmt: str = "xyxy") -> Tensor:
    low, high = _corners(_widened(boxes), "xyxy")
    _check_format(fmt)
    return _area(high - low if fmt == "xyxy" else high)


@rule("torchvision.ops.clip_boxes_to_image")
def clip_boxes_to_image(boxes: Tensor, size: Sequence[Any]) -> Tensor:
    return stack([clamp(boxes[..., place], 0, size[1 - place % 2]) for place in range(4)], -1)


@rule("torchvision.ops.remove_small_boxes")
def remove_small_boxes(boxes: Tensor, min_size: float) -> Selection:
    low, high = _corners(boxes)
    sides = high - low
    return ((sides[:, 0] >= min_size) & (sides[:, 1] >= min_size)).nonzero()[:, 0]


@rule("torchvision.ops.masks_to_boxes")
def masks_to_boxes(masks: Tensor) -> Floats:
    boxes = np.zeros((masks.shape[0], 4), np.float32)
    for box, mask in zip(boxes, masks.asnumpy(), strict=True):
        rows, columns = np.nonzero(mask)
        if rows.size:
            box[:] = columns.min(), rows.min(), columns.max(), rows.max()
    return Tensor(boxes)


def _all_pairs(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> tuple[_Corners, _Corners]:
    return _corners(_widened(boxes1).unsqueeze(-2), fmt), _corners(_widened(boxes2).unsqueeze(-3), fmt)


def _overlap(a: _Corners, b: _Corners, for_loss: bool = False) -> tuple[Tensor, Tensor]:
    """The areas of the intersection and of the union. In a loss, boxes that only touch take no gradient from it."""
    sides = minimum(a[1], b[1]) - maximum(a[0], b[0])
    shared = _area(ops.where(sides > 0, sides, ops.zeros_like(sides)) if for_loss else clamp(sides, 0))
    return floating(shared), floating(_area(a[1] - a[0]) + _area(b[1] - b[0]) - shared)


def _hull(a: _Corners, b: _Corners) -> Tensor:
    """The sides of the smallest box around both."""
    return floating(maximum(a[1], b[1]) - minimum(a[0], b[0]))


def _distance_penalty(a: _Corners, b: _Corners, hull: Tensor, eps: float) -> Tensor:
    return _squared_length(floating(a[0] + a[1]) / 2 - floating(b[0] + b[1]) / 2) / (_squared_length(hull) + eps)


def _slant(box: _Corners) -> Tensor:
    sides = floating(box[1] - box[0])
    return ops.atan(sides[..., 0] / sides[..., 1])


def _aspect_penalty(a: _Corners, b: _Corners, iou: Tensor, eps: float) -> Tensor:
    mismatch = ops.square(_slant(a) - _slant(b)) * (4 / math.pi**2)
    return ops.stop_gradient(mismatch / (1 - iou + mismatch + eps)) * mismatch


@rule("torchvision.ops.boxes._box_inter_union")
def box_inter_union(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> tuple[Tensor, Tensor]:
    a, b = _all_pairs(boxes1, boxes2, fmt)
    shared, union = _overlap(a, b)
    return shared.astype(a[0].dtype), union.astype(a[0].dtype)


@rule("torchvision.ops.box_iou")
def box_iou(boxes1: Tensor, boxes2: Tensor, fmt: str = "xyxy") -> Floats:
    a, b = _all_pairs(boxes1, boxes2, fmt)
    shared, union = _overlap(a, b)
    return shared / union


@rule("torchvision.ops.generalized_box_iou")
def generalized_box_iou(boxes1: Tensor, boxes2: Tensor) -> Floats:
    a, b = _all_pairs(boxes1, boxes2)
    shared, union = _overlap(a, b)
    around = _area(clamp(_hull(a, b), 0))
    return shared / union - (around - union) / around


@rule("torchvision.ops.distance_box_iou")
def distance_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-07) -> Floats:
    a, b = _all_pairs(boxes1, boxes2)
    return box_iou(boxes1, boxes2) - _distance_penalty(a, b, clamp(_hull(a, b), 0), eps)


@rule("torchvision.ops.complete_box_iou")
def complete_box_iou(boxes1: Tensor, boxes2: Tensor, eps: float = 1e-07) -> Floats:
    a, b = _all_pairs(boxes1, boxes2)
    iou = box_iou(boxes1, boxes2)
    return iou - _distance_penalty(a, b, clamp(_hull(a, b), 0), eps) - _aspect_penalty(a, b, iou, eps)


def _matched(boxes1: Tensor, boxes2: Tensor) -> tuple[_Corners, _Corners]:
    return _corners(floating(_widened(boxes1))), _corners(floating(_widened(boxes2)))


def _reduced_terms(terms: Tensor, reduction: str, zero_if_empty: bool = True) -> Tensor:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"'{reduction}' is not a reduction")
    if reduction == "none":
        return terms
    if reduction == "sum" or (zero_if_empty and is_empty(terms)):
        return reductions.sum(terms)
    return reductions.mean(terms)


@rule("torchvision.ops.generalized_box_iou_loss")
def generalized_box_iou_loss(boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-07) -> Floats:
    a, b = _matched(boxes1, boxes2)
    shared, union = _overlap(a, b, True)
    around = _area(_hull(a, b))
    return _reduced_terms(1 - shared / (union + eps) + (around - union) / (around + eps), reduction)


def _distance_terms(a: _Corners, b: _Corners, eps: float) -> tuple[Tensor, Tensor]:
    shared, union = _overlap(a, b, True)
    iou = shared / (union + eps)
    return 1 - iou + _distance_penalty(a, b, _hull(a, b), eps), iou


@rule("torchvision.ops.distance_box_iou_loss")
def distance_box_iou_loss(boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-07) -> Floats:
    a, b = _matched(boxes1, boxes2)
    return _reduced_terms(_distance_terms(a, b, eps)[0], reduction)


@rule("torchvision.ops.complete_box_iou_loss")
def complete_box_iou_loss(boxes1: Tensor, boxes2: Tensor, reduction: str = "none", eps: float = 1e-07) -> Floats:
    """As in torchvision, `eps` reaches only the term for the aspect ratios."""
    a, b = _matched(boxes1, boxes2)
    terms, iou = _distance_terms(a, b, 1e-07)
    return _reduced_terms(terms + _aspect_penalty(a, b, iou, eps), reduction)


@rule("torchvision.ops.sigmoid_focal_loss")
def sigmoid_focal_loss(
    inputs: Tensor, targets: Tensor, alpha: float = 0.25, gamma: float = 2, reduction: str = "none"
) -> Floats:
    if alpha != -1 and not 0 <= alpha <= 1:
        raise ValueError(f"alpha is between 0 and 1, or -1 for no weighting, and not {alpha}")
    terms = binary_cross_entropy_with_logits(inputs, targets, None, None, None, "none")
    if gamma != 0:
        chance = ops.sigmoid(inputs)
        terms = terms * (1 - (chance * targets + (1 - chance) * (1 - targets))) ** gamma
    if alpha >= 0:
        terms = terms * (targets * alpha + (1 - targets) * (1 - alpha))
    return _reduced_terms(terms, reduction, False)


def _survivors(boxes: Tensor, scores: Tensor, groups: np.ndarray, iou_threshold: float) -> Tensor:
    """From the best score down, each box that is left removes those of its group that overlap it too much."""
    if boxes.ndim != 2 or boxes.shape[1] != 4 or not scores.shape == groups.shape == boxes.shape[:1]:
        raise RuntimeError(f"nms takes N boxes of 4 numbers and N scores, not {boxes.shape} and {scores.shape}")
    low, high = np.split(boxes.asnumpy(), 2, 1)
    areas = (high - low).prod(1)
    waiting, kept = argsort(scores, 0, True).asnumpy(), []
    while waiting.size:
        best, rest = waiting[0], waiting[1:]
        kept.append(best)
        shared = (np.minimum(high[best], high[rest]) - np.maximum(low[best], low[rest])).clip(0).prod(1)
        with np.errstate(invalid="ignore", divide="ignore"):
            iou = shared / (areas[best] + areas[rest] - shared)
        # The overlap is rounded to the boxes' dtype, and the threshold is not.
        waiting = rest[~(iou.astype(np.float64) > float(iou_threshold)) | (groups[rest] != groups[best])]
    return Tensor(np.array(kept, np.int64))


@rule("torchvision.ops.nms", "torch.ops.torchvision.nms")
def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Selection:
    return _survivors(boxes, scores, np.zeros(scores.shape, np.int64), iou_threshold)


@rule("torchvision.ops.batched_nms")
def batched_nms(boxes: Tensor, scores: Tensor, idxs: Tensor, iou_threshold: float) -> Selection:
    if is_empty(boxes):
        return ops.zeros(0, ms.int64)
    return _survivors(boxes, scores, idxs.asnumpy(), iou_threshold)
