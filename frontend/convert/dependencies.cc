#include "frontend/convert/dependencies.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/name.h"
#include "frontend/python/module_tree.h"
#include "frontend/python/torch_libraries.h"
#include "frontend/rules/catalog.h"

namespace sporeport::convert {
namespace {

using python::Kind;
using python::NodeId;
using rewrite::Finding;

// A handler that raises or exits only words the failure better.
bool GoesOnWithout(const python::Tree& tree, NodeId statement) {
  if (!python::IsOptionalImport(tree, statement)) return false;
  const NodeId handler = tree.group(tree.parent(tree.parent(statement)), 1).front();
  const NodeId last = tree.group(handler, 2).back();
  return tree.kind(last) != Kind::kRaise && !absl::StrContains(tree.text(last), "exit(");
}

std::vector<LibraryImport> ImportsIn(const python::ModuleTree& modules, python::FileId id,
                                     const python::File& file) {
  const python::Tree& tree = file.tree;
  std::vector<LibraryImport> imports;
  for (NodeId node = 1; node < tree.size(); ++node) {
    if (tree.kind(node) != Kind::kAlias) continue;
    const NodeId statement = tree.parent(node);
    const Name module = tree[tree.kind(statement) == Kind::kImport ? node : statement].name;
    const std::string_view library = python::LibraryOf(module.text());
    if (!python::NeedsTorch(library) || rules::IsTorchPath(module) ||
        modules.Find(id, module.text())) {
      continue;
    }
    LibraryImport found{std::string(library), file.source->PositionOf(tree[statement].begin),
                        GoesOnWithout(tree, statement)};
    const auto earlier = std::ranges::find(imports, library, &LibraryImport::library);
    if (earlier == imports.end()) {
      imports.push_back(std::move(found));
    } else if (earlier->is_optional) {
      *earlier = std::move(found);
    }
  }
  return imports;
}

std::string Advice(std::string_view library, const Result& result) {
  std::string flag = "--include_package=";
  for (const Package& package : result.packages) absl::StrAppend(&flag, package.request, ",");
  flag += library;
  if (rules::IsTorchPath(Name(library))) {
    return absl::StrCat("Only part of ", library, " has rules. Add ", flag,
                        " to convert its own source too.");
  }
  if (library == "functorch") return "It is a part of PyTorch that has no rules.";
  if (library == "transformers" || library == "diffusers" || library == "peft") {
    return absl::StrCat(
        "Its models need PyTorch. The mindone package has MindSpore ports of many, "
        "in mindone.",
        library, ". Or add ", flag, " to convert its source too.");
  }
  if (absl::StrContains(library, "lightning") || library == "accelerate" || library == "ignite" ||
      library == "deepspeed") {
    return "It runs the training loop on PyTorch. Write that loop in plain PyTorch, on a "
           "torch.nn.Module, and convert again.";
  }
  return absl::StrCat("It needs PyTorch. Add ", flag,
                      " to convert its source too, or use a MindSpore library",
                      library == "timm" ? " such as mindcv." : ".");
}

}  // namespace

std::vector<std::vector<LibraryImport>> FindLibraryImports(
    std::string_view root_name, std::span<const std::unique_ptr<python::File>> files) {
  const python::ModuleTree modules(root_name, files);
  std::vector<std::vector<LibraryImport>> imports;
  for (python::FileId id = 0; id < files.size(); ++id) {
    imports.push_back(ImportsIn(modules, id, *files[id]));
  }
  return imports;
}

void ReportLibraryImports(std::span<const LibraryImport> imports, FileResult& file,
                          Result& result) {
  std::vector<Finding>& findings = file.conversion.findings;
  for (const LibraryImport& import : imports) {
    if (import.is_optional) {
      const Remark note = {import.library, "needs PyTorch. Where its import is optional, it stays"};
      if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
      continue;
    }
    const auto later = std::ranges::find_if(findings, [&](const Finding& finding) {
      return finding.position.line >= import.position.line;
    });
    findings.insert(later, {Finding::Outcome::kUnconverted, import.position, import.library});
  }
}

void AdviseOnDependencies(Result& result) {
  std::map<std::string, Dependency> by_name;
  for (FileResult& file : result.files) {
    for (Finding& finding : file.conversion.findings) {
      if (finding.outcome != Finding::Outcome::kUnconverted) continue;
      const std::string library(python::LibraryOf(finding.api));
      const bool is_import = library == finding.api && finding.advice.empty();
      const bool has_no_rule = (library == "torchvision" || library == "torchaudio") &&
                               rules::Catalog::Get().Find(Name(finding.api)) == nullptr;
      if (!is_import && !has_no_rule) continue;
      Dependency& dependency = by_name[library];
      if (dependency.files.empty()) dependency = {library, Advice(library, result), {}, true};
      dependency.is_minor &= file.is_included && is_import;
      finding.advice = has_no_rule || dependency.files.empty()
                           ? dependency.advice
                           : absl::StrCat("See the report of ", dependency.files[0], ".");
      if (dependency.files.empty() || dependency.files.back() != file.path) {
        dependency.files.push_back(file.path);
      }
    }
  }
  for (auto& [name, dependency] : by_name) result.dependencies.push_back(std::move(dependency));
  std::erase_if(result.notes, [&](const Remark& note) {
    return by_name.contains(note.path) && note.message.starts_with("needs PyTorch");
  });
}

}  // namespace sporeport::convert
