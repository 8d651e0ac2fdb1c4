#include "frontend/flow/annotations.h"

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::Tree;

// The built-in and `typing` names. Containers hold `item`.
Value ValueOfTypeName(Kinds& kinds, std::string_view name, Value item) {
  if (name == "int") return kinds.integer;
  if (name == "float") return kinds.real;
  if (name == "bool") return kinds.boolean;
  if (name == "str") return kinds.string;
  if (name == "ndarray") return kinds.array;
  if (name == "list" || name == "List") return kinds.ListOf(item);
  if (name == "tuple" || name == "Tuple") return kinds.Repeated(SequenceType::kTuple, item);
  if (name == "Sequence")
    return kinds.Join(kinds.ListOf(item), kinds.Repeated(SequenceType::kTuple, item));
  if (name == "Iterator") return kinds.IterableOf(item);
  if (name == "dict" || name == "Dict" || name == "OrderedDict") return kinds.DictOf(item);
  return Value::kNothing;
}

// Reads the structure of an annotation. `leaf` reads a name; `unknown` stands for what neither can.
Value ReadAnnotation(Kinds& kinds, const Tree& tree, NodeId node, Value unknown,
                     absl::FunctionRef<Value(NodeId)> leaf) {
  const auto read = [&](NodeId part) { return ReadAnnotation(kinds, tree, part, unknown, leaf); };
  const auto or_unknown = [&](Value value) { return value == Value::kNothing ? unknown : value; };
  switch (tree.kind(node)) {
    case Kind::kNone:
      return kinds.none;
    case Kind::kBinOp:
      return kinds.Join(read(tree.child(node, 0)), read(tree.child(node, 1)));
    case Kind::kName:
    case Kind::kAttribute:
      return or_unknown(leaf(node));
    case Kind::kSubscript:
      break;
    default:
      return unknown;
  }
  const std::string_view name = tree[tree.child(node, 0)].name.text();
  const NodeId index = tree.child(node, 1);
  const auto given = tree.kind(index) == Kind::kTuple ? tree.children(index) : std::span(&index, 1);
  absl::InlinedVector<Value, 4> items;
  for (const NodeId item : given) {
    if (tree.kind(item) != Kind::kEllipsis) items.push_back(read(item));
  }
  if (items.empty()) return unknown;
  if (name == "Union") return kinds.JoinAll(items);
  if (name == "Optional") return kinds.Join(items[0], kinds.none);
  if ((name == "tuple" || name == "Tuple") && items.size() == given.size() && items.size() > 1) {
    return kinds.SequenceOf(SequenceType::kTuple, items);
  }
  return or_unknown(ValueOfTypeName(kinds, name, kinds.Shallow(items.back())));
}

bool Mentions(const Tree& tree, NodeId node, std::string_view name) {
  if (tree[node].name == name) return true;
  return std::ranges::any_of(tree.children(node),
                             [&](NodeId child) { return Mentions(tree, child, name); });
}

Value ValueOfRuleName(Kinds& kinds, const rules::Definition& function, NodeId node,
                      CallDTypes dtypes) {
  const rules::Catalog& catalog = rules::Catalog::Get();
  const Tree& tree = catalog.tree(function);
  const std::string_view name = tree[node].name.text();
  const uint8_t emptiness = dtypes.mixed & kPerhapsEmpty;
  const auto tensors = [&](uint8_t classes) {
    return kinds.TensorsOf((dtypes.asked != 0 ? dtypes.asked : classes) | emptiness);
  };
  // What is not floating may become so, as under `sqrt`, so it counts as evidence only.
  const uint8_t unsure = (dtypes.mixed & (kBools | kIntegers | kComplexes)) != 0 ? kSomeDType : 0;
  if (name == "Tensor" || name == "Alias") return tensors(dtypes.mixed | unsure);
  if (name == "View") return tensors(dtypes.first);
  if (name == "Floats") return tensors(kFloats | (dtypes.mixed & (kDoubles | kComplexes)));
  if (name == "Reals") return tensors((dtypes.mixed | unsure) & ~kComplexes);
  if (name == "Complexes") return tensors(kComplexes);
  if (name == "Doubles") return tensors(kDoubles);
  if (name == "Indices") return tensors(kIntegers);
  if (name == "Mask") return tensors(kBools);
  if (name == "AnyDtype") return tensors(kSomeDType | dtypes.mixed);
  if (name == "Selection") return tensors(kSomeDType | kPerhapsEmpty);
  if (name == "Parameter") return kinds.parameter;
  if (name == "Cell" || name == "Module") return kinds.any_module;
  if (name == "Shape") return kinds.shape;
  if (name == "DType") return kinds.any_dtype;
  if (name == "DeviceLike" || name == "Device") return kinds.device;

  const rules::Definition* type = catalog.Resolve(function.file, node);
  if (type == nullptr || !type->is_class) return ValueOfTypeName(kinds, name, kinds.lost);
  const Tree& home = catalog.tree(*type);
  if (!Mentions(home, home.child(type->node, 2), "NamedTuple"))
    return kinds.Make(ValueKind::kObject, kRuleObject, type->index);
  absl::InlinedVector<Value, 4> fields;
  for (const NodeId field : home.group(type->node, 3)) {
    if (home.kind(field) != Kind::kAnnAssign) continue;
    fields.push_back(
        ReadAnnotation(kinds, home, home.child(field, 1), kinds.lost,
                       [&](NodeId leaf) { return ValueOfRuleName(kinds, *type, leaf, dtypes); }));
  }
  return kinds.SequenceOf(SequenceType::kTuple, fields);
}

}  // namespace

Value InstanceOf(Solver& solver, Value type) {
  Kinds& kinds = solver.kinds();
  if (kinds.kind(type) == ValueKind::kClass)
    return kinds.Make(ValueKind::kObject, kInstance, kinds.payload(type));
  if (kinds.kind(type) != ValueKind::kSymbol) return Value::kNothing;
  const std::string_view path = kinds.name(type).text();
  const rules::Api* api = solver.ApiOf(type);
  if (api == nullptr)
    return ValueOfTypeName(kinds, path.substr(path.rfind('.') + 1), kinds.outside);
  if (api->name == "torch.nn.Module") return kinds.any_module;
  if (path.ends_with(".Parameter")) return kinds.parameter;
  if (path.ends_with("Tensor") || path.ends_with(".Variable")) return kinds.tensor;
  if (path == "torch.device") return kinds.device;
  if (path == "torch.dtype") return kinds.any_dtype;
  if (api->rule == nullptr || !api->rule->is_layer) return Value::kNothing;
  return kinds.Make(ValueKind::kObject, kRuleObject, api->rule->index);
}

Value DeclaredValue(Solver& solver, Site annotation) {
  if (annotation.node == python::kNoNode) return Value::kNothing;
  Kinds& kinds = solver.kinds();
  const Tree& tree = solver.project().file(annotation.file).tree;
  const Value declared =
      ReadAnnotation(kinds, tree, annotation.node, kinds.outside, [&](NodeId leaf) {
        const python::Target target = solver.project().Resolve(annotation.file, leaf);
        if (target.type == python::Target::Type::kVariable) {
          const auto& bindings =
              solver.project().file(target.file).scopes.symbols()[target.symbol].bindings;
          const ClassId id =
              bindings.empty() ? kNoClass : solver.index().ClassAt({target.file, bindings[0]});
          return id == kNoClass ? Value::kNothing : kinds.Make(ValueKind::kObject, kInstance, id);
        }
        if (target.path == "torch.dtype") return kinds.any_dtype;
        const Value instance = InstanceOf(solver, solver.ValueOf(target, solver.contexts().root()));
        // A layer's class in an annotation often stands for any module, and `float` takes an int.
        if (kinds.IsObject(instance, kRuleObject)) return kinds.any_module;
        return instance == kinds.real ? kinds.Join(instance, kinds.outside) : instance;
      });
  return declared == kinds.outside ? Value::kNothing : declared;
}

Value ConstantValue(Kinds& kinds, const rules::Api& api) {
  const Value value = ResultOf(kinds, *api.constant);
  if (value != kinds.any_dtype)
    return kinds.IsOnly(value, kNumberKinds | KindsOf(ValueKind::kString)) ? value : kinds.lost;
  // The body is `return ms.<dtype>`.
  const Tree& tree = rules::Catalog::Get().tree(*api.constant);
  std::string_view name = tree[tree.child(tree.group(api.constant->node, 4).back(), 0)].name.text();
  if (name.ends_with('_')) name.remove_suffix(1);
  const std::optional<DType> dtype = ParseDType(name);
  return dtype ? kinds.Make(ValueKind::kDtype, analysis::kConstant, static_cast<int>(*dtype))
               : value;
}

Sharing SharingOf(const rules::Definition& function) {
  if (function.is_class) return Sharing::kFresh;
  const Tree& tree = rules::Catalog::Get().tree(function);
  const NodeId returns = tree.child(function.node, 3);
  return Mentions(tree, returns, "View")    ? Sharing::kView
         : Mentions(tree, returns, "Alias") ? Sharing::kSame
                                            : Sharing::kFresh;
}

bool TakesTensorFirst(const rules::Definition& function) {
  if (function.is_class || function.parameters.empty()) return false;
  return function.signature_tree->text(function.signature_tree->child(function.parameters[0], 0)) ==
         "Tensor";
}

std::string_view ResultName(const rules::Definition& function) {
  if (function.is_class) return function.name.text();
  const Tree& tree = rules::Catalog::Get().tree(function);
  NodeId returns = tree.child(function.node, 3);
  if (tree.kind(returns) == Kind::kSubscript) returns = tree.child(returns, 0);
  return tree[returns].name.text();
}

Value ResultOf(Kinds& kinds, const rules::Definition& function, CallDTypes dtypes) {
  const Tree& tree = rules::Catalog::Get().tree(function);
  return ReadAnnotation(kinds, tree, tree.child(function.node, 3), kinds.lost, [&](NodeId leaf) {
    return ValueOfRuleName(kinds, function, leaf, dtypes);
  });
}

}  // namespace sporeport::flow
