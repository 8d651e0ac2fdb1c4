// Prints the tables of outline.h as C++. A mistake in ms_compat that it meets fails the build.

#include <algorithm>
#include <array>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "frontend/python/project.h"
#include "frontend/rules/outline.h"
#include "frontend/rules/syntax.h"
#include "glog/logging.h"

namespace sporeport::rules {
namespace {

using python::FileId;
using python::Kind;
using python::NodeId;
using python::Project;
using python::Target;
using python::Tree;

// A top-level function or class.
struct Site {
  FileId file;
  NodeId node;
};

struct Api {
  std::string name;
  std::array<std::optional<Site>, outline::kMarkCount> by_mark;
};

// The classes that are called, such as `nn.Dense` and `mint.nn.SiLU`.
void CollectNativeClasses(const Tree& tree, NodeId node, std::set<std::string_view>& names) {
  if (tree.kind(node) == Kind::kCall) {
    const NodeId callee = tree.child(node, 0);
    if (tree.kind(callee) == Kind::kAttribute && tree[tree.child(callee, 0)].name == "nn")
      names.insert(tree.text(callee));
  }
  for (const NodeId child : tree.children(node)) CollectNativeClasses(tree, child, names);
}

outline::Mark MarkNamed(Name name) {
  if (name == "rule") return outline::kRule;
  if (name == "update") return outline::kUpdate;
  if (name == "constant") return outline::kConstant;
  return name == "attribute" ? outline::kAttribute : outline::kSetter;
}

class Printer {
 public:
  explicit Printer(const Project& project) : project_(project) {
    for (FileId file = 0; file < project.size(); ++file) {
      for (const NodeId node : TreeOf(file).children(TreeOf(file).root())) {
        if (IsDefinition(TreeOf(file), node)) definitions_.push_back({file, node});
      }
    }
    for (const Site site : definitions_) ReadMarks(site);
    AddInPlaceTwins();
  }

  void Print(std::ostream& out) {
    out << "#include \"frontend/rules/outline.h\"\nnamespace sporeport::rules::outline {\n";
    const auto table = [&](std::string_view type, std::string_view name, const std::string& rows) {
      out << "constexpr " << type << " k" << name << "[] = {\n"
          << rows << "};\nstd::span<const " << type << "> " << name << "() { return k" << name
          << "; }\n";
    };
    table("Symbol", "Symbols", SymbolRows());
    table("Member", "Members", MemberRows());
    table("Api", "Apis", ApiRows());
    table("Text", "Namespaces", NamespaceRows());
    table("NativeLayer", "NativeLayers", NativeLayerRows());
    out << "constexpr char kText[] = R\"text(" << text_ << ")text\";\n"
        << "std::string_view Text::view() const { return {kText + offset, size}; }\n}\n";
  }

 private:
  const Tree& TreeOf(FileId file) const { return project_.file(file).tree; }

  Api& Enter(const std::string& name) {
    const auto [entry, is_new] = api_by_name_.try_emplace(name, apis_.size());
    if (is_new) apis_.push_back({name});
    return apis_[entry->second];
  }

  void ReadMarks(Site site) {
    const Tree& tree = TreeOf(site.file);
    for (const NodeId mark : tree.group(site.node, 0)) {
      if (tree.kind(mark) != Kind::kCall) continue;
      const Target decorator = project_.Resolve(site.file, tree.child(mark, 0));
      if (decorator.type != Target::Type::kVariable) continue;
      const python::File& home = project_.file(decorator.file);
      if (!home.source->path().ends_with("/registry.py")) continue;
      for (const NodeId argument : tree.children(mark).subspan(1)) {
        const std::optional<std::string> name = python::StringValue(tree, argument);
        CHECK(name) << "a mark of " << tree[site.node].name.text() << " is not a string literal";
        Enter(*name).by_mark[MarkNamed(home.scopes.symbols()[decorator.symbol].name)] = site;
      }
    }
  }

  // `name_` writes the result of `name` in place, unless it has a rule of its own.
  void AddInPlaceTwins() {
    for (size_t i = 0, count = apis_.size(); i < count; ++i) {
      const std::string name = apis_[i].name;
      const std::optional<Site> rule = apis_[i].by_mark[outline::kRule];
      if (!rule || name.ends_with('_')) continue;
      const Tree& tree = TreeOf(rule->file);
      if (tree.kind(rule->node) == Kind::kClassDef) continue;
      const bool has_twin =
          name.starts_with("Tensor.") ||
          std::ranges::any_of(
              tree.group(rule->node, 2),
              [&](NodeId parameter) { return tree[parameter].name == "inplace"; }) ||
          (name.rfind('.') == 5 && api_by_name_.contains("Tensor." + name.substr(6)));
      if (!has_twin) continue;
      std::optional<Site>& update = Enter(name + "_").by_mark[outline::kUpdate];
      if (!update) update = rule;
    }
  }

  std::string Spell(std::string_view text) {
    const auto [entry, is_new] = offsets_.try_emplace(text, text_.size());
    if (is_new) text_ += text;
    return absl::StrCat("{", entry->second, ",", text.size(), "}");
  }

  std::string Spell(std::optional<Site> site) const {
    if (!site) return "{kNowhere,0}";
    return absl::StrCat("{", site->file, ",", project_.file(site->file).scopes.SymbolOf(site->node),
                        "}");
  }

  std::string Spell(const Target& target) {
    return absl::StrCat("{", static_cast<int>(target.type), ",{", target.file, ",", target.symbol,
                        "},", Spell(target.path.text()), "}");
  }

  std::string SymbolRows() {
    std::string rows;
    for (FileId file = 0; file < project_.size(); ++file) {
      for (python::SymbolId id = 0; id < project_.file(file).scopes.symbols().size(); ++id) {
        const Target& target = project_.TargetOf(file, id);
        if (target == Target{.type = Target::Type::kVariable, .file = file, .symbol = id}) continue;
        absl::StrAppend(&rows, "{{", file, ",", id, "},", Spell(target), "},\n");
      }
    }
    return rows;
  }

  std::string MemberRows() {
    // Whatever a module offers is a global of some file, or a part of some file's path.
    std::set<std::string> modules;
    std::map<std::string_view, Name> names;
    for (FileId id = 0; id < project_.size(); ++id) {
      const python::File& file = project_.file(id);
      for (const python::SymbolId symbol : file.scopes.scopes()[python::kModuleScope].symbols) {
        const Name name = file.scopes.symbols()[symbol].name;
        names.emplace(name.text(), name);
      }
      const std::string_view path = file.source->path();
      std::string module;
      for (const std::string_view part : absl::StrSplit(path.substr(0, path.rfind('.')), '/')) {
        absl::StrAppend(&module, module.empty() ? "" : ".", part);
        modules.insert(module);
        names.emplace(part, Name(part));
      }
    }
    std::string rows;
    for (const std::string& module : modules) {
      const Target owner = {.type = Target::Type::kModule, .path = Name(module)};
      for (const auto& [text, name] : names) {
        const Target member = project_.Member(owner, name);
        if (member.type == Target::Type::kNothing) continue;
        absl::StrAppend(&rows, "{", Spell(module), ",", Spell(text), ",", Spell(member), "},\n");
      }
    }
    return rows;
  }

  std::string ApiRows() {
    std::string rows;
    for (const Api& api : apis_) {
      absl::StrAppend(&rows, "{", Spell(api.name), ",{{");
      for (const std::optional<Site>& site : api.by_mark) absl::StrAppend(&rows, Spell(site), ",");
      rows += "}}},\n";
    }
    return rows;
  }

  std::string NamespaceRows() {
    std::set<std::string_view> namespaces;
    for (const Api& api : apis_) {
      std::string_view path = api.name;
      if (path.starts_with("Tensor.") || path.starts_with("Module.")) continue;
      while (path.find('.') != std::string_view::npos) {
        path = path.substr(0, path.rfind('.'));
        namespaces.insert(path);
      }
    }
    std::string rows;
    for (const std::string_view path : namespaces) absl::StrAppend(&rows, Spell(path), ",\n");
    return rows;
  }

  std::string NativeLayerRows() {
    std::vector<std::pair<Site, std::set<std::string_view>>> layers;
    std::map<std::string_view, int> builders;
    for (const Site site : definitions_) {
      const Tree& tree = TreeOf(site.file);
      if (tree.kind(site.node) != Kind::kClassDef) continue;
      for (const NodeId statement : tree.group(site.node, 3)) {
        if (NativeMark(tree, statement) == python::kNoNode) continue;
        std::set<std::string_view> built;
        CollectNativeClasses(tree, tree.children(statement).back(), built);
        for (const std::string_view type : built) ++builders[type];
        layers.emplace_back(site, std::move(built));
      }
    }
    std::string rows;
    for (const auto& [site, built] : layers) {
      const bool is_own = built.size() == 1 && builders[*built.begin()] == 1;
      absl::StrAppend(&rows, "{", Spell(site), ",", Spell(is_own ? *built.begin() : ""), "},\n");
    }
    return rows;
  }

  const Project& project_;
  std::vector<Site> definitions_;
  std::vector<Api> apis_;
  absl::flat_hash_map<std::string, size_t> api_by_name_;
  std::string text_;
  absl::flat_hash_map<std::string, size_t> offsets_;
};

}  // namespace
}  // namespace sporeport::rules

int main() {
  const auto project = sporeport::rules::ParseAllRuleFiles();
  CHECK(project.ok()) << project.status().message();
  sporeport::rules::Printer(**project).Print(std::cout);
  return std::cout.flush() ? 0 : 1;
}
