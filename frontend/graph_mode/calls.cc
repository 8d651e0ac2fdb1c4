// Calls that the compiler leaves to Python, which runs them once and only on constants.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/one_of.h"
#include "frontend/graph_mode/checker.h"
#include "frontend/graph_mode/language.h"

namespace sporeport::graph_mode {
namespace {

using analysis::KindsOf;
using analysis::ValueKind;
using python::Kind;

constexpr std::string_view kUseOperators =
    "Compute it with tensor operators, or outside the model.";
constexpr std::string_view kUseTuple = "Use a tuple or a dictionary, or plain functions.";

// How to do without a built-in function that takes only constants; empty for any other.
std::string_view AdviceOnBuiltin(std::string_view name) {
  if (name == "type") return "Use 'isinstance'.";
  if (name == "dict") return "Write it as {'key': value}.";
  if (name == "reversed") return "Use 'list(items)[::-1]'.";
  if (name == "any" || name == "all") return "Use a loop, or 'True in [...]'.";
  return {};
}

// Whether a function of another library gives something new at each call.
bool IsVolatile(std::string_view name) {
  return name.starts_with("random.") || name.starts_with("numpy.random.") ||
         name.starts_with("secrets.") || name.starts_with("uuid.") ||
         IsOneOf(name, {"time.time", "time.perf_counter", "time.monotonic", "os.urandom",
                        "datetime.datetime.now"});
}

// Whether a node of a lambda reads a local variable of the function around it.
bool Captures(const python::File& file, python::ScopeId lambda, NodeId node) {
  if (file.tree.kind(node) == Kind::kName && file.tree[node].name != "self") {
    const python::ScopeId scope = file.scopes.symbols()[file.scopes.SymbolOf(node)].scope;
    return scope != python::kModuleScope && scope < lambda;
  }
  return std::ranges::any_of(file.tree.children(node),
                             [&](NodeId child) { return Captures(file, lambda, child); });
}

const rules::Api* ApiOf(const rewrite::Finding& finding) {
  const rules::Catalog& catalog = rules::Catalog::Get();
  std::string_view name = finding.api;
  if (absl::ConsumePrefix(&name, "Tensor.")) return catalog.TensorMember(Name(name));
  if (absl::ConsumePrefix(&name, "Module.")) return catalog.ModuleMember(Name(name));
  return catalog.Find(Name(name));
}

}  // namespace

void Checker::CheckCall(NodeId call) {
  const NodeId callee = tree_.child(call, 0);
  const Value value = ValueOf(callee);
  const std::string_view external = ExternalName(callee);
  CheckWritingCall(call);
  if (const std::string_view name = OutsideName(kinds_, value, flow::kBuiltinName); !name.empty()) {
    if (FindingAt(call) == nullptr) CheckBuiltin(call, name);
  } else if (!external.empty() && !rules::IsTorchPath(Name(external))) {
    CheckLibraryCall(call, external);
  } else if (kinds_.kind(value) == ValueKind::kClass) {
    if (!IsGivenTensor(call)) return;
    Report(call, Stage::kEvaluated, kPythonCall,
           absl::StrCat("A graph cannot make an instance of ", Quote(callee), " from tensors."),
           kUseTuple);
  } else {
    const rewrite::Finding* finding = FindingAt(call);
    if (finding != nullptr && finding->replacement == "list") return;
    if (tree_.kind(callee) == Kind::kAttribute && external.empty()) CheckMethod(call);
    CheckRule(call);
  }
}

bool Checker::MentionsVariable(NodeId node) const {
  if (tree_.kind(node) == Kind::kName && tree_[node].name != "self")
    return HoldsTensor(ValueOf(node)) && !kinds_.MayBe(ValueOf(node), flow::kNumberKinds);
  if (tree_.kind(node) == Kind::kAttribute) {
    const rules::Definition* type = kinds_.RuleClassOf(ValueOf(node));
    if (type != nullptr && type->name == "ModuleList") return true;
  }
  return std::ranges::any_of(tree_.children(node),
                             [&](NodeId child) { return MentionsVariable(child); });
}

void Checker::CheckBuiltin(NodeId call, std::string_view name) {
  const std::span<const NodeId> arguments = tree_.children(call).subspan(1);
  if (name == "map" && arguments.size() == 2 &&
      kinds_.IsOnly(ValueOf(arguments[1]), flow::kTensorKinds)) {
    Report(call, Stage::kEvaluated, kPythonCall, "'map' does not take a tensor in a graph.",
           "Use a list comprehension.");
  }
  if (name == "map" && !arguments.empty() && tree_.kind(arguments[0]) == Kind::kLambda &&
      Captures(flow_.project().file(file_), scopes_.ScopeOpenedBy(arguments[0]), arguments[0])) {
    Report(call, Stage::kEvaluated, kPythonCall,
           "'map' does not take a lambda that reads a local variable in a graph.",
           "Use a list comprehension.");
  }
  const std::string_view advice = AdviceOnBuiltin(name);
  if (advice.empty() || !MentionsVariable(call)) return;
  Report(call, Stage::kEvaluated, kPythonCall,
         absl::StrCat("'", name, "' takes only constants in a graph."), advice);
}

void Checker::CheckLibraryCall(NodeId call, std::string_view name) {
  if (IsVolatile(name)) {
    return Report(call, Stage::kEvaluated, kFrozenValue,
                  absl::StrCat("'", name, "' runs once, when the graph is compiled."),
                  "Pass the value in as a tensor, or draw it with 'torch.rand'.");
  }
  const std::string_view library = name.substr(0, name.find('.'));
  if (!IsGivenTensor(call)) return;
  if (IsOneOf(library, {"numpy", "math", "scipy", "cv2", "sklearn", "PIL"})) {
    Report(call, Stage::kEvaluated, kHostValue,
           absl::StrCat("'", name, "' cannot read a tensor of a graph."), kUseOperators);
  } else if (IsOneOf(name, {"functools.reduce", "copy.deepcopy"})) {
    Report(call, Stage::kEvaluated, kPythonCall,
           absl::StrCat("'", name, "' takes only constants in a graph."),
           library == "copy" ? "Use 'clone'." : "Use a loop.");
  }
}

void Checker::CheckMethod(NodeId call) {
  const NodeId callee = tree_.child(call, 0);
  const std::string_view name = tree_[callee].name.text();
  const Value receiver = ValueOf(tree_.child(callee, 0));
  if (IsOneOf(name, {"numpy", "tolist"}) && kinds_.SeemsTensor(receiver)) {
    Report(call, Stage::kEvaluated, kHostValue,
           absl::StrCat("'", name, "' takes a tensor out of the graph."), kUseOperators);
  } else if (IsOneOf(name, {"startswith", "endswith"}) ||
             (IsOneOf(name, {"split", "replace", "strip", "partition", "rpartition", "find"}) &&
              kinds_.IsOnly(receiver, KindsOf(ValueKind::kString)))) {
    Report(call, Stage::kEvaluated, kPythonCall,
           absl::StrCat("A string has no '", name, "' in a graph."),
           "Work out the result in '__init__'.");
  } else if (name == "update" && kinds_.IsOnly(receiver, KindsOf(ValueKind::kDict)) &&
             tree_.kind(tree_.children(call).back()) == Kind::kKeyword && !FindingAt(call)) {
    Report(call, Stage::kEvaluated, kPythonCall, "'update' takes no keywords in a graph.",
           "Assign each item.");
  }
}

void Checker::CheckRule(NodeId call) {
  const rewrite::Finding* finding = FindingAt(call);
  const NodeId callee = tree_.child(call, 0);
  const rules::Api* api = finding == nullptr ? nullptr : ApiOf(*finding);
  const bool is_named = tree_.kind(callee) == Kind::kAttribute || tree_.kind(callee) == Kind::kName;
  if (api == nullptr || api->callable() == nullptr || !is_named ||
      IsOneOf(finding->api, {"Tensor.numpy", "Tensor.tolist"}))
    return;
  const rules::Definition& rule = *api->callable();
  if (rule.is_layer && rule.attributes.contains(Name("weight"))) {
    Report(call, Stage::kEvaluated, kEagerOnly,
           absl::StrCat("A graph cannot make the weights of ", Quote(callee), "."),
           "Make the layer in '__init__'.");
  } else if (IsOneOf(finding->api, {"Tensor.backward", "torch.autograd.grad"})) {
    Report(call, Stage::kEvaluated, kEagerOnly,
           absl::StrCat("A graph records nothing for '", finding->api, "'."),
           "Take gradients outside the model.");
  } else if (finding->outcome == rewrite::Finding::Outcome::kCompat &&
             (rule.is_class ? !IsGraphClass(rule) && IsGivenTensor(call) : IsEagerOnly(rule))) {
    Report(call, Stage::kEvaluated, kEagerOnly,
           absl::StrCat("'", finding->api, "' becomes 'ms_compat.", rule.name,
                        "', which only runs eagerly."),
           kUseOperators);
  }
}

}  // namespace sporeport::graph_mode
