#include "frontend/rewrite/rewrite.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "core/parallel.h"
#include "frontend/flow/flow.h"
#include "frontend/graph_mode/checker.h"
#include "frontend/graph_mode/reach.h"
#include "frontend/python/parser.h"
#include "frontend/rewrite/code.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/survey.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using python::FileId;
using python::Kind;

bool TorchProvides(Name module, Name name) {
  if (!rules::IsTorchPath(module)) return false;
  const Name path(absl::StrCat(module, ".", name));
  return rules::Catalog::Get().Find(path) != nullptr ||
         !rules::Catalog::Get().Namespace(path).empty();
}

// Such a file's tensors are MindSpore's, whose methods have PyTorch's names and other meanings.
bool IsMindSporeCode(const python::Project& project, FileId file) {
  const python::Tree& tree = project.file(file).tree;
  for (python::NodeId node = 1; node < tree.size(); ++node) {
    if (tree.kind(node) != Kind::kAlias) continue;
    const python::NodeId statement = tree.parent(node);
    const std::string_view module =
        tree[tree.kind(statement) == Kind::kImport ? node : statement].name.text();
    if (module.substr(0, module.find('.')) == "mindspore" || tree[node].name == "ms_compat")
      return !ImportsTorch(project, file);
  }
  return false;
}

// Files that import each other, and what is known of them once one of them is needed.
struct Group {
  std::vector<FileId> files;
  std::once_flag is_analysed;
  std::unique_ptr<flow::Flow> flow;
  std::unique_ptr<Survey> survey;
  std::unique_ptr<graph_mode::Reach> reach;
  std::atomic<size_t> unfinished = 0;
};

absl::StatusOr<Conversion> Checked(const Source& source, Conversion conversion) {
  if (!conversion.text) return conversion;
  const Source output(source.path(), *conversion.text);
  const absl::Status status = python::Parse(output).status();
  if (status.ok()) return conversion;
  return absl::InternalError(absl::StrCat("the converted text would not parse (", status.message(),
                                          "), which is a fault in convert"));
}

// A package is imported from outside its folder, so it has to bring its ms_compat in itself.
void ImportOwnCompat(const python::File& init, Conversion& conversion) {
  const Source source(init.source->path(),
                      conversion.text.value_or(std::string(init.source->text())));
  const absl::StatusOr<python::Tree> tree = python::Parse(source);
  if (!tree.ok()) return;
  const std::span<const python::NodeId> top = tree->children(tree->root());
  const auto first = std::ranges::find_if_not(top, [&](python::NodeId node) {
    return (node == top.front() && IsDocstring(*tree, node)) || (*tree)[node].name == "__future__";
  });
  std::string text(source.text());

  const size_t place =
      first == top.end() ? text.size() : source.LineStart(StatementBegin(*tree, *first));
  const bool needs_break = place == text.size() && !text.empty() && !text.ends_with('\n');
  constexpr std::string_view kImport = "from . import ms_compat";
  conversion.text = text.insert(
      place, absl::StrCat(needs_break ? source.newline() : "", kImport, source.newline()));
  conversion.inserted_imports.emplace(conversion.inserted_imports.begin(), kImport);
}

}  // namespace

analysis::CacheStats ConvertProject(std::string root_name,
                                    std::vector<std::unique_ptr<python::File>> files,
                                    const Options& options, Receiver receive) {
  const python::Project project(std::move(root_name), std::move(files), TorchProvides);
  std::vector<std::vector<FileId>> components = project.Components();
  std::ranges::stable_sort(components, std::greater(), &std::vector<FileId>::size);
  std::vector<Group> groups(components.size());
  // Each group's first file comes before all other files, so that threads analyse different groups
  // and do not wait for the same one.
  std::vector<std::pair<Group*, FileId>> jobs;
  for (size_t i = 0; i < groups.size(); ++i) {
    groups[i].files = std::move(components[i]);
    groups[i].unfinished = groups[i].files.size();
    jobs.emplace_back(&groups[i], groups[i].files[0]);
  }
  for (Group& group : groups) {
    for (const FileId file : std::span(group.files).subspan(1)) jobs.emplace_back(&group, file);
  }

  std::mutex mutex;
  analysis::CacheStats stats;
  std::optional<std::pair<FileId, Conversion>> package;
  std::atomic<bool> needs_compat = false;
  ParallelFor(jobs.size(), options.threads, [&](size_t job) {
    Group& group = *jobs[job].first;
    const FileId file = jobs[job].second;
    std::call_once(group.is_analysed, [&] {
      if (std::ranges::none_of(group.files,
                               [&](FileId member) { return ImportsTorch(project, member); }))
        return;
      group.flow = std::make_unique<flow::Flow>(project, group.files, options.use_cache);
      group.survey = std::make_unique<Survey>(*group.flow);
      FileRewriter::SettleLayers(*group.flow, *group.survey);
      if (options.finds_obstacles) group.reach = std::make_unique<graph_mode::Reach>(*group.flow);
      const std::lock_guard lock(mutex);
      stats += group.flow->stats();
    });
    const bool may_change = group.flow && !IsMindSporeCode(project, file);
    Conversion conversion =
        may_change ? FileRewriter(*group.flow, *group.survey, file).Run() : Conversion();
    if (may_change && group.reach) {
      conversion.obstacles =
          graph_mode::Checker(*group.flow, *group.reach, file, conversion.findings, ImportsTorch)
              .Run();
    }
    if (conversion.needs_compat) needs_compat = true;
    const Source& source = *project.file(file).source;
    if (source.path() == "__init__.py") {
      package.emplace(file, std::move(conversion));
    } else {
      receive(file, source, Checked(source, std::move(conversion)));
    }
    if (--group.unfinished > 0) return;
    group.reach.reset();
    group.survey.reset();
    group.flow.reset();
  });
  if (package) {
    const python::File& init = project.file(package->first);
    if (needs_compat) ImportOwnCompat(init, package->second);
    receive(package->first, *init.source, Checked(*init.source, std::move(package->second)));
  }
  return stats;
}

}  // namespace sporeport::rewrite
