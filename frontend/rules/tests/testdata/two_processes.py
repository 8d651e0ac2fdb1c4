"""Trains in two processes, and writes what each saw. Arguments: a port on this machine, and a folder."""

import json
import sys

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch import nn
from torch.distributed.nn.functional import all_gather
from torch.nn.parallel import DistributedDataParallel


def collectives(rank):
    total, count = torch.arange(3.0) + rank, torch.tensor(2**40 + rank)
    dist.all_reduce(total)
    dist.all_reduce(count, op=dist.ReduceOp.MAX)
    single, flags = torch.tensor(rank + 1.0), torch.tensor([rank == 0, rank == 1, False])
    dist.all_reduce(single.data)
    dist.broadcast(flags, src=1)
    part = torch.ones(2) * (rank + 2)
    dist.reduce(part, 1, dist.ReduceOp.PRODUCT)
    parts, whole = [torch.zeros(2) for _ in range(2)], torch.zeros(4)
    dist.all_gather(parts, torch.ones(2) * rank)
    dist.all_gather_into_tensor(whole, torch.arange(2.0) - rank)
    sizes, first = [None, None], [10 + rank]
    dist.all_gather_object(sizes, "x" * 9 * rank)
    dist.broadcast_object_list(first)
    dist.barrier()
    own, listed, swapped = torch.zeros(2), torch.zeros(2), torch.zeros(2 + 2 * rank)
    group = dist.distributed_c10d._get_default_group()
    dist.reduce_scatter_tensor(own, torch.arange(4.0) + rank, group=group)
    dist.reduce_scatter(listed, [torch.ones(2) * rank, torch.arange(2.0) - rank])
    dist.all_to_all_single(swapped, torch.arange(3.0) + 5 * rank, [1 + rank] * 2, [1, 2])
    leaf = torch.full((2,), rank + 1.0, requires_grad=True)
    (torch.cat(all_gather(leaf)).square() * (rank + 2)).sum().backward()
    tensors = [total, count - 2**40, single, flags.int(), part * rank, *parts, whole, own, listed, swapped, leaf.grad]
    return [value for tensor in tensors for value in tensor.flatten().tolist()] + [len(sizes[1]), first[0]]


def train(rank):
    model = nn.Sequential(nn.Linear(3, 4, bias=False), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))
    for weight in model.parameters():
        weight.data.copy_(torch.arange(float(weight.numel())).reshape(weight.shape).cos() + rank)
    parallel = DistributedDataParallel(model)
    optimizer = torch.optim.SGD(parallel.parameters(), 0.1)
    data = torch.arange(48.0).reshape(16, 3).sin()
    sampler = torch.utils.data.DistributedSampler(data, shuffle=False)
    for batch in torch.utils.data.DataLoader(data, 4, sampler=sampler):
        optimizer.zero_grad()
        with parallel.no_sync():
            parallel(batch * batch).square().mean().backward()
        parallel(batch).square().mean().backward()
        optimizer.step()
    model(batch).square().mean().backward()
    for weight in model.parameters():
        dist.all_reduce(weight.grad.data)
    tensors = [*model.parameters(), model[0].weight.grad, model.state_dict()["1.running_mean"]]
    return [value for tensor in tensors for value in tensor.flatten().tolist()]


def work(rank, port, folder):
    dist.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=rank, world_size=2)
    seen = [dist.get_rank(), dist.get_world_size(), *collectives(rank), *train(rank)]
    with open(f"{folder}/{rank}.json", "w") as file:
        json.dump(seen, file)
    dist.destroy_process_group()


if __name__ == "__main__":
    mp.spawn(work, args=tuple(sys.argv[1:]), nprocs=2)
