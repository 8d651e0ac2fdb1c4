// Module to Cell: bases, the names of members, and the mode that a new one is in.

#include "absl/strings/str_cat.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using analysis::ValueKind;
using python::Kind;

// `super().__init__()` or `nn.Module.__init__(self)`, as a statement.
bool CallsBaseConstructor(const python::Tree& tree, NodeId statement) {
  if (tree.kind(statement) != Kind::kExprStatement ||
      tree.kind(tree.child(statement, 0)) != Kind::kCall)
    return false;
  return tree[tree.child(tree.child(statement, 0), 0)].name == "__init__";
}

}  // namespace

void FileRewriter::VisitClass(NodeId definition) {
  const flow::ClassId id = index_.ClassAt({file_, definition});
  Visit(tree_.child(definition, 0));
  Visit(tree_.child(definition, 1));
  for (const NodeId base : tree_.group(definition, 2)) {
    const std::optional<Reference> reference = ReferenceAt(base);
    const bool is_root =
        reference && reference->api != nullptr && reference->api->name == "torch.nn.Module";
    if (is_root &&
        (survey_.NeedsModule(id) || (survey_.ReadsTraining(id) && !StartInTraining(definition)))) {
      RecordSpelling(base, *reference->api, *reference->api->rule, {});
      Replace(base, Compat("Module"));
    } else if (reference && reference->api != nullptr && tree_.group(definition, 2).size() == 1 &&
               reference->api->name == "torch.nn.Sequential" &&
               survey_.CanExtendNatively(id, *reference->api->rule)) {
      Record(base, Finding::Outcome::kNative, "torch.nn.Sequential", "nn.SequentialCell");
      Replace(base, names_.Use("mindspore.nn") + ".SequentialCell");
    } else {
      Visit(base);
    }
  }
  for (const NodeId statement : tree_.group(definition, 3)) VisitMember(statement, id);
  if (index_[id].is_module) NameWeightsAgain(definition);
}

bool FileRewriter::StartInTraining(NodeId definition) {
  for (const NodeId method : tree_.group(definition, 3)) {
    if (tree_.kind(method) != Kind::kFunctionDef || tree_[method].name != "__init__" ||
        tree_.group(method, 2).empty())
      continue;
    for (const NodeId statement : tree_.group(method, 4)) {
      if (!CallsBaseConstructor(tree_, statement)) continue;
      return InsertAfter(statement,
                         absl::StrCat(tree_[tree_.group(method, 2)[0]].name, ".set_train()"));
    }
  }
  return false;
}

void FileRewriter::VisitMember(NodeId statement, flow::ClassId owner) {
  const flow::Class& type = index_[owner];
  const Kind kind = tree_.kind(statement);
  if (kind == Kind::kIf || kind == Kind::kTry || kind == Kind::kGroup ||
      kind == Kind::kExceptHandler) {
    for (const NodeId child : tree_.children(statement)) VisitMember(child, owner);
    return;
  }
  const Name name = tree_[statement].name;
  if (kind == Kind::kFunctionDef && (type.is_module || type.is_mixin) &&
      survey_.OnCell(name) != name) {
    const std::string_view text = tree_.text(statement);
    const auto begin = static_cast<uint32_t>(tree_[statement].begin +
                                             text.find(name.text(), text.find("def") + 3));
    edits_.push_back({begin, static_cast<uint32_t>(begin + name.text().size()),
                      std::string(survey_.OnCell(name).text())});
    findings_.push_back({tree_[statement].begin,
                         {Finding::Outcome::kNative,
                          {},
                          std::string(name.text()),
                          std::string(survey_.OnCell(name).text()),
                          ""}});
    if (type.is_module && VisitStaticForward(statement)) return;
  } else if (kind == Kind::kFunctionDef && name == "forward" && type.has_unknown_base) {
    Record(statement, Finding::Outcome::kUnconverted, "forward", "",
           "A base of this class is not in the tree, so it may or may not be a Module. If it "
           "becomes a Cell, name this method 'construct'.");
    Comment(statement, "forward");
  }
  Visit(statement);
}

std::optional<Name> FileRewriter::RenamedAttribute(Value receiver, Name name) const {
  const Name renamed = survey_.OnCell(name);
  if (renamed == name) return name;
  bool on_module = false;
  bool on_other = false;
  bool on_unknown = receiver == Value::kNothing;
  for (const Value one : kinds_.alternatives(receiver)) {
    const bool has_class = kinds_.IsObject(one, flow::kInstance) ||
                           kinds_.IsObject(one, flow::kSuper) ||
                           kinds_.kind(one) == ValueKind::kClass;
    const rules::Definition* rule = kinds_.RuleClassOf(one);
    if (kinds_.kind(one) == ValueKind::kSymbol && kinds_.traits(one) == flow::kExternalName) {
      const rules::Api* api =
          rules::IsTorchPath(kinds_.name(one)) ? catalog_.Find(kinds_.name(one)) : nullptr;
      rule = api == nullptr ? nullptr : api->rule;
    }
    if (has_class) {
      const flow::Class& type = index_[static_cast<flow::ClassId>(kinds_.payload(one))];
      (type.is_module || type.is_mixin ? on_module : on_other) = true;
    } else if (kinds_.IsObject(one, flow::kAnyModule) || (rule != nullptr && rule->is_layer)) {
      on_module = true;
    } else if (one != kinds_.none || receiver == one) {
      (kinds_.kind(one) == ValueKind::kUnknown || one == kinds_.none ? on_unknown : on_other) =
          true;
    }
  }
  // Hardly anything but a module has `forward`, unless the project says so. Much has a `phase`.
  const bool is_telling =
      !rules::IsReservedByCell(name) && name != "train" && !index_.SomePlainClassDefines(name);
  on_module |= on_unknown;
  on_other |= on_unknown && !is_telling;
  if (on_module && on_other) return std::nullopt;
  return on_module ? renamed : name;
}

}  // namespace sporeport::rewrite
