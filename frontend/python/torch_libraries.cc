#include "frontend/python/torch_libraries.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"

namespace sporeport::python {
namespace {

// clang-format off
constexpr std::string_view kLibraries[] = {
    "accelerate", "allennlp", "apex", "auto_gptq", "basicsr", "bitsandbytes", "botorch", "captum",
    "catalyst", "causal_conv1d", "colossalai", "compressai", "deepspeed", "detectron2", "diffusers",
    "e3nn", "espnet", "espnet2", "fairscale", "fairseq", "fastai", "flash_attn", "fvcore",
    "gpytorch", "ignite", "kornia", "lightning", "lightning_fabric", "lpips", "mamba_ssm", "mmcls",
    "mmcv", "mmdet", "mmdet3d", "mmengine", "mmpose", "mmpretrain", "mmseg", "monai", "opacus",
    "open_clip", "peft", "pretrainedmodels", "ptflops", "pyro", "sentence_transformers", "skorch",
    "spconv", "speechbrain", "stable_baselines3", "tensordict", "thop", "timm", "transformers",
    "trl", "ultralytics", "vllm", "xformers"
};
// clang-format on
static_assert(std::ranges::is_sorted(kLibraries));

}  // namespace

bool NeedsTorch(std::string_view library) {
  // This one reads Lua Torch's files with NumPy.
  if (library == "torchfile") return false;
  return library.starts_with("torch") || library.ends_with("_torch") || library == "functorch" ||
         absl::StrContains(library, "pytorch") || std::ranges::binary_search(kLibraries, library);
}

bool ImportsWithoutTorch(std::string_view path) {
  // At their top level, these two put classes that raise in place of those that need PyTorch.
  if (LibraryOf(path) != "transformers" && LibraryOf(path) != "diffusers") return false;
  constexpr std::array<std::string_view, 5> kFreeParts = {".utils.", ".file_utils.", "tokenization",
                                                          "configuration", ".hf_argparser."};
  return std::ranges::count(path, '.') <= 1 ||
         std::ranges::any_of(kFreeParts, [&](auto part) { return absl::StrContains(path, part); });
}

bool IsOptionalImport(const Tree& tree, NodeId statement) {
  const NodeId around = tree.parent(tree.parent(statement));
  return tree.kind(around) == Kind::kTry && tree.child(around, 0) == tree.parent(statement) &&
         tree.child(around, 1) != kNoNode;
}

}  // namespace sporeport::python
