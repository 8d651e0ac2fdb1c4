"""Data sets, and MindSpore's loader under PyTorch's signature."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, Generic, TypeVar

import mindspore as ms
import numpy as np
from mindspore import Tensor

from ..arrays.joining import stack
from ..core.facts import is_number, is_numpy, is_tensor
from ..core.registry import rule
from ..tensors.seeds import numpy_source
from .samplers import RandomSampler

_Item = TypeVar("_Item")


@rule("torch.utils.data.Dataset", "torch.utils.data.dataset.Dataset")
class Dataset(Generic[_Item]):
    def __getitem__(self, index: Any) -> _Item:
        raise NotImplementedError(f"{type(self).__name__} defines no __getitem__")

    def __add__(self, other: Any) -> "Dataset[_Item]":
        return ConcatDataset([self, other])


@rule("torch.utils.data.IterableDataset", "torch.utils.data.dataset.IterableDataset")
class IterableDataset(Dataset[_Item], ms.dataset.dataloader.IterableDataset):
    def __add__(self, other: Any) -> "Dataset[_Item]":
        return ChainDataset([self, other])


@rule("torch.utils.data.TensorDataset", "torch.utils.data.dataset.TensorDataset")
class TensorDataset(Dataset[tuple[Tensor, ...]]):
    def __init__(self, *tensors: Tensor) -> None:
        if len({len(tensor) for tensor in tensors}) > 1:
            raise ValueError("the tensors differ in their first dimension")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


@rule("torch.utils.data.Subset", "torch.utils.data.dataset.Subset")
class Subset(Dataset[Any]):
    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: Any) -> Any:
        return self.dataset[[self.indices[place] for place in idx] if isinstance(idx, list) else self.indices[idx]]

    def __len__(self) -> int:
        return len(self.indices)


@rule("torch.utils.data.ConcatDataset", "torch.utils.data.dataset.ConcatDataset")
class ConcatDataset(Dataset[Any]):
    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        self.cumulative_sizes = list(accumulate(map(len, self.datasets)))

    def __getitem__(self, idx: int) -> Any:
        idx = range(len(self))[idx]
        part = bisect_right(self.cumulative_sizes, idx)
        return self.datasets[part][idx - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


@rule("torch.utils.data.ChainDataset", "torch.utils.data.dataset.ChainDataset")
class ChainDataset(IterableDataset[Any]):
    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


@rule("torch.utils.data.random_split", "torch.utils.data.dataset.random_split")
def random_split(dataset: Any, lengths: Sequence[Any], generator: Any = None) -> list[Subset]:
    size = len(dataset)
    if math.isclose(sum(lengths), 1) and sum(lengths) <= 1:
        lengths = [math.floor(size * fraction) for fraction in lengths]
        for extra in range(size - sum(lengths)):
            lengths[extra % len(lengths)] += 1
    if sum(lengths) != size:
        raise ValueError(f"the lengths add up to {sum(lengths)}, and the data set has {size} items")
    order = numpy_source(generator).permutation(size).tolist()
    return [Subset(dataset, order[end - length : end]) for end, length in zip(accumulate(lengths), lengths)]


@rule(
    "torch.utils.data.default_collate",
    "torch.utils.data.dataloader.default_collate",
    "torch.utils.data._utils.collate.default_collate",
)
def default_collate(batch: Sequence[Any]) -> Any:
    """MindSpore's own passes tensors through NumPy, which loses their gradients."""
    first = batch[0]
    if is_tensor(first):
        return stack(list(batch))
    if isinstance(first, (str, bytes)):
        return batch
    if is_number(first) or is_numpy(first):
        return Tensor(np.array(batch))
    if isinstance(first, Mapping):
        return {key: default_collate([item[key] for item in batch]) for key in first}
    if not isinstance(first, Sequence):
        raise TypeError(f"cannot make a batch of {type(first).__name__}: give the loader a collate_fn")
    columns = [default_collate(column) for column in zip(*batch, strict=True)]
    kind: Any = type(first)
    return kind(*columns) if hasattr(first, "_fields") else columns


@rule("torch.utils.data.default_convert", "torch.utils.data._utils.collate.default_convert")
def default_convert(data: Any) -> Any:
    return ms.dataset.dataloader.default_convert(data)


@rule("torch.utils.data.get_worker_info")
def get_worker_info() -> Any:
    return ms.dataset.dataloader.get_worker_info()


@rule("torch.utils.data.DataLoader", "torch.utils.data.dataloader.DataLoader")
class DataLoader(ms.dataset.dataloader.DataLoader):
    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        if shuffle and sampler is None and batch_sampler is None and not isinstance(dataset, IterableDataset):
            # MindSpore's own shuffling does not follow a seed that is set later, as on resuming.
            sampler, shuffle = RandomSampler(dataset, generator=generator), False
        if collate_fn is None:
            collate_fn = default_convert if batch_size is None and batch_sampler is None else default_collate
        super().__init__(
            dataset,
            batch_size,
            bool(shuffle),
            sampler,
            batch_sampler,
            num_workers,
            collate_fn,
            drop_last=bool(drop_last),
            timeout=timeout,
            worker_init_fn=worker_init_fn,
            multiprocessing_context=multiprocessing_context,
            prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers,
            in_order=in_order,
        )
        self._seed_source = generator

    def __iter__(self) -> Iterator[Any]:
        if self.num_workers:
            self.generator = numpy_source(self._seed_source)
        return super().__iter__()
