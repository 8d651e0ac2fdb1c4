// A rule's expressions, folded as far as the arguments allow.

#include "absl/strings/ascii.h"
#include "frontend/rewrite/constants.h"
#include "frontend/rewrite/import_names.h"
#include "frontend/rewrite/specializer.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using analysis::ValueKind;
using python::Kind;
using python::kNoNode;
using python::Op;
using Form = Term::Form;

std::optional<int64_t> IntOf(const Term* term) {
  const int64_t* whole = term == nullptr ? nullptr : std::get_if<int64_t>(&term->constant);
  return whole == nullptr ? std::nullopt : std::optional(*whole);
}

// An einsum equation without spaces, and with the letters a, b, c... in order of appearance.
Name Relettered(std::string_view equation) {
  std::string seen;
  std::string result;
  for (const char c : equation) {
    if (absl::ascii_isalpha(c) && seen.find(c) == std::string::npos) seen += c;
    if (c != ' ') result += absl::ascii_isalpha(c) ? static_cast<char>('a' + seen.find(c)) : c;
  }
  return Name(result);
}

}  // namespace

Specializer::Terms Specializer::EvalAll(std::span<const NodeId> nodes, Frame& frame) {
  Terms terms;
  for (const NodeId node : nodes) {
    const Term* term = Eval(node, frame);
    if (term->form == Form::kStarred && term->parts[0]->has_items) {
      terms.insert(terms.end(), term->parts[0]->parts.begin(), term->parts[0]->parts.end());
    } else {
      terms.push_back(term);
    }
  }
  return terms;
}

const Term* Specializer::Eval(NodeId node, Frame& frame) {
  const python::Tree& tree = *frame.tree;
  const std::span<const NodeId> children = tree.children(node);
  switch (tree.kind(node)) {
    case Kind::kName:
      return EvalName(node, frame);
    case Kind::kTuple:
    case Kind::kList:
      return Items(tree.kind(node) == Kind::kTuple ? Form::kTuple : Form::kList,
                   EvalAll(children, frame));
    case Kind::kStarred:
      return Add({.form = Form::kStarred, .parts = {Eval(children[0], frame)}});
    case Kind::kKeyword:
      if (tree[node].name.empty()) return Opaque();
      return Add(
          {.form = Form::kKeyword, .name = tree[node].name, .parts = {Eval(children[0], frame)}});
    case Kind::kAttribute: {
      const Term* owner = Eval(children[0], frame);
      const std::string_view name = tree[node].name.text();
      const bool is_dtype =
          name == "dtype" || (owner->form == Form::kImported && owner->name == "mindspore" &&
                              (ParseDType(name) || name == "bool_"));
      const Value value = is_dtype          ? kinds_.any_dtype
                          : name == "shape" ? kinds_.shape
                          : name == "ndim"  ? kinds_.integer
                                            : Value::kNothing;
      return Add(
          {.form = Form::kAttribute, .name = tree[node].name, .value = value, .parts = {owner}});
    }
    case Kind::kSlice: {
      Term slice{.form = Form::kSlice};
      for (const NodeId bound : children)
        slice.parts.push_back(bound == kNoNode ? nullptr : Eval(bound, frame));
      return Add(std::move(slice));
    }
    case Kind::kEllipsis:
      return Add({.form = Form::kPlainName, .name = Name("...")});
    case Kind::kSubscript:
      return EvalSubscript(node, frame);
    case Kind::kCall:
      return EvalCall(node, frame);
    case Kind::kBoolOp:
    case Kind::kIfExp:
      return EvalLogic(node, frame);
    case Kind::kCompare:
      return EvalComparison(node, frame);
    case Kind::kBinOp:
    case Kind::kUnaryOp:
      return EvalArithmetic(node, frame);
    case Kind::kListComp:
    case Kind::kGenerator:
      return EvalComprehension(node, frame);
    default: {
      const Constant constant = ConstantAt(tree, node);
      return constant.index() == 0 ? Opaque() : Literal(constant);
    }
  }
}

const Term* Specializer::EvalName(NodeId node, Frame& frame) {
  const Name name = (*frame.tree)[node].name;
  if (const Term* local = frame.Find(name)) return local;
  const python::Target target = catalog_.project().Resolve(frame.file, node);
  if (target.type == python::Target::Type::kBuiltin)
    return Add({.form = Form::kPlainName, .name = name});
  if (target.type == python::Target::Type::kExternal) {
    return ImportNames::CanImport(target.path) ? Add({.form = Form::kImported, .name = target.path})
                                               : Add({.name = name});
  }
  if (const rules::Definition* function = catalog_.Resolve(frame.file, node))
    return Add({.form = Form::kFunction, .name = name, .function = function});
  if (target.type != python::Target::Type::kVariable) return Opaque();

  // A constant of the package. What is built by a call is one object, and cannot be written again.
  const python::File& home = catalog_.project().file(target.file);
  const auto& bindings = home.scopes.symbols()[target.symbol].bindings;
  const NodeId statement = bindings.size() == 1 ? home.tree.parent(bindings[0]) : kNoNode;
  if (home.tree.kind(statement) != Kind::kAssign || home.tree.parent(statement) != home.tree.root())
    return Opaque();
  const NodeId value = home.tree.children(statement).back();
  if (home.tree.kind(value) == Kind::kCall || home.tree.kind(value) == Kind::kList) return Opaque();
  Frame top{target.file, &home.tree};
  return Eval(value, top);
}

const Term* Specializer::EvalLogic(NodeId node, Frame& frame) {
  const std::span<const NodeId> children = frame.tree->children(node);
  if (frame.tree->kind(node) == Kind::kIfExp) {
    const Term* test = Eval(children[1], frame);
    const Truth truth = questions_.TruthOf(*test);
    if (truth.is_decided()) return Eval(children[truth.is_true() ? 0 : 2], frame);
    return Add({.form = Form::kChoice,
                .parts = {Eval(children[0], frame), test, Eval(children[2], frame)}});
  }
  const Op op = (*frame.tree)[node].op;
  const Term* result = nullptr;
  for (const NodeId child : children) {
    const Term* operand = Eval(child, frame);
    const Truth truth = questions_.TruthOf(*operand);
    const bool settles = op == Op::kAnd ? truth.is_false() : truth.is_true();
    if (truth.is_decided() && !settles && child != children.back()) continue;
    if (result != nullptr) {
      const Truth before = questions_.TruthOf(*result);
      operand = Add({.form = Form::kBinary,
                     .op = op,
                     .truth = op == Op::kAnd ? before && truth : before || truth,
                     .parts = {result, operand}});
    }
    result = operand;
    if (settles) break;
  }
  return result;
}

const Term* Specializer::EvalComparison(NodeId node, Frame& frame) {
  const std::span<const NodeId> children = frame.tree->children(node);
  const Term* left = Eval(children[0], frame);
  Truth all = Truth::Of(true);
  for (const NodeId comparison : children.subspan(1)) {
    const Term* right = Eval(frame.tree->child(comparison, 0), frame);
    const Op op = (*frame.tree)[comparison].op;
    const bool is_elementwise = op <= Op::kGtE && (kinds_.MayBe(left->value, flow::kTensorKinds) ||
                                                   left->is_tensor || right->is_tensor);
    all = all && (is_elementwise ? Truth() : questions_.Compare(op, *left, *right));
    if (children.size() == 2 && !all.is_decided())
      return Add({.form = Form::kBinary, .op = op, .truth = all, .parts = {left, right}});
    left = right;
  }
  return Decided(all);
}

const Term* Specializer::EvalArithmetic(NodeId node, Frame& frame) {
  const std::span<const NodeId> children = frame.tree->children(node);
  const Op op = (*frame.tree)[node].op;
  const Term* left = Eval(children[0], frame);
  if (op == Op::kNot) {
    const Truth truth = !questions_.TruthOf(*left);
    return truth.is_decided() ? Decided(truth)
                              : Add({.form = Form::kUnary,
                                     .op = op,
                                     .value = kinds_.boolean,
                                     .truth = truth,
                                     .parts = {left}});
  }
  if (children.size() == 1) {
    const Constant negated =
        op == Op::kMinus ? Fold(Op::kSub, int64_t{0}, left->constant) : Constant();
    return negated.index() != 0 ? Literal(negated)
                                : Add({.form = Form::kUnary,
                                       .op = op,
                                       .is_tensor = left->is_tensor,
                                       .value = left->value,
                                       .parts = {left}});
  }
  const Term* right = Eval(children[1], frame);
  if (const Constant folded = Fold(op, left->constant, right->constant); folded.index() != 0)
    return Literal(folded);
  const bool is_drawn =
      left->form == Form::kCall && left->parts[0]->name.text().starts_with("rand");
  if (is_drawn && ((op == Op::kMul && IntOf(right) == 1) || (op == Op::kAdd && IntOf(right) == 0)))
    return left;
  if (left->has_items && left->form != Form::kList &&
      ((op == Op::kAdd && right->has_items) || (op == Op::kMul && IntOf(right).value_or(9) < 9))) {
    Terms items;
    for (int64_t i = 0; i < IntOf(right).value_or(1); ++i)
      items.insert(items.end(), left->parts.begin(), left->parts.end());
    if (op == Op::kAdd) items.insert(items.end(), right->parts.begin(), right->parts.end());
    return Items(Form::kTuple, items);
  }
  const bool is_whole = left->value == kinds_.integer && right->value == kinds_.integer &&
                        op != Op::kDiv && op != Op::kPow;
  return Add({.form = Form::kBinary,
              .op = op,
              .is_tensor = left->is_tensor || right->is_tensor,
              .value = is_whole ? kinds_.integer : Value::kNothing,
              .parts = {left, right}});
}

const Term* Specializer::EvalSubscript(NodeId node, Frame& frame) {
  const Term* base = Eval(frame.tree->child(node, 0), frame);
  const Term* index = Eval(frame.tree->child(node, 1), frame);
  if (const auto items = FixedItems(*base)) {
    const auto size = static_cast<int64_t>(items->size());
    const auto wrapped = [&](int64_t place) { return place < 0 ? place + size : place; };
    if (const auto place = IntOf(index); place && wrapped(*place) >= 0 && wrapped(*place) < size)
      return (*items)[wrapped(*place)];
    const auto is_bound = [](const Term* part) { return part == nullptr || IntOf(part); };
    if (index->form == Form::kSlice && index->parts[2] == nullptr && is_bound(index->parts[0]) &&
        is_bound(index->parts[1])) {
      const int64_t begin =
          std::clamp<int64_t>(wrapped(IntOf(index->parts[0]).value_or(0)), 0, size);
      const int64_t end = std::clamp(wrapped(IntOf(index->parts[1]).value_or(size)), begin, size);
      return Items(Form::kTuple, items->subspan(begin, end - begin));
    }
  }
  const bool is_shape = base->value == kinds_.shape && !base->has_items;
  const Value value = !is_shape                     ? Value::kNothing
                      : index->form == Form::kSlice ? kinds_.shape
                                                    : kinds_.integer;
  return Add({.form = Form::kSubscript, .value = value, .parts = {base, index}});
}

const Term* Specializer::EvalComprehension(NodeId node, Frame& frame) {
  const python::Tree& tree = *frame.tree;
  const std::span<const NodeId> children = tree.children(node);
  if (children.size() != 2 || tree.children(children[1]).size() != 2) return Opaque();
  const NodeId target = tree.child(children[1], 0);
  const Term* iterable = Eval(tree.child(children[1], 1), frame);
  Frame inner = frame;
  if (const auto items = FixedItems(*iterable)) {
    Terms results;
    for (const Term* item : *items) {
      if (!AssignLocal(target, item, inner)) return Opaque();
      results.push_back(Eval(children[0], inner));
    }
    return Items(Form::kList, results);
  }
  // What is true of some element is not known, but what the rule deems rare of each is.
  Term* variable = Add({.form = Form::kPlainName, .name = tree[target].name});
  for (const Value one : kinds_.alternatives(iterable->value)) {
    if (kinds_.kind(one) == ValueKind::kSequence &&
        (kinds_.parts(one).size() == 1 || kinds_.sequence(one).is_open))
      variable->value = kinds_.parts(one).back();
  }
  if (!AssignLocal(target, variable, inner)) return Opaque();
  const bool is_list = tree.kind(node) == Kind::kListComp;
  return Add({.form = Form::kComprehension,
              .op = is_list ? Op::kNoOp : Op::kIn,
              .value = is_list ? kinds_.any_list : Value::kNothing,
              .parts = {Eval(children[0], inner), variable, iterable}});
}

const Term* Specializer::EvalCall(NodeId node, Frame& frame) {
  const Term* callee = Eval(frame.tree->child(node, 0), frame);
  const Terms arguments = EvalAll(frame.tree->children(node).subspan(1), frame);
  if (callee->form == Form::kFunction) return CallFunction(*callee->function, arguments);
  const bool is_builtin =
      callee->form == Form::kPlainName ||
      (callee->form == Form::kAttribute && callee->parts[0]->name == "builtins");
  const std::string_view name = callee->name.text();
  if (const Term* folded = is_builtin ? CallBuiltin(name, arguments) : nullptr) return folded;

  Term call{.form = Form::kCall,
            .parts = {is_builtin ? Add({.form = Form::kPlainName, .name = callee->name}) : callee}};
  call.parts.insert(call.parts.end(), arguments.begin(), arguments.end());
  if (is_builtin) {
    call.value = name == "tuple"                  ? kinds_.shape
                 : name == "list"                 ? kinds_.any_list
                 : name == "int" || name == "len" ? kinds_.integer
                 : name == "float"                ? kinds_.real
                 : name == "bool"                 ? kinds_.boolean
                                                  : Value::kNothing;
  }
  return Add(std::move(call));
}

const Term* Specializer::CallFunction(const rules::Definition& function, const Terms& arguments) {
  if (function.name == "relettered") {
    if (const Name* equation = std::get_if<Name>(&arguments[0]->constant))
      return Literal(Relettered(equation->text()));
  }
  if (function.is_fact) {
    const flow::Site first = {file_, arguments.empty() ? kNoNode : arguments[0]->node};
    if (const std::optional<bool> answer = AskOfSyntax(flow_, first, function.name.text()))
      return Literal(*answer);
    if (const std::optional<Truth> answer = questions_.Ask(function.name.text(), arguments))
      return Decided(*answer);
  }
  Frame frame;
  if (function.is_class || BindTerms(function, arguments, frame) != Fit::kFits) return Opaque();
  const Term* result = RunBody(function, frame);
  return result != nullptr ? result : Opaque();
}

const Term* Specializer::CallBuiltin(std::string_view name, const Terms& arguments) {
  if (arguments.empty()) return nullptr;
  const Term& first = *arguments[0];
  if (name == "isinstance" && arguments.size() == 2) {
    Truth any = Truth::Of(false);
    const std::span<const Term* const> types =
        FixedItems(*arguments[1]).value_or(std::span(arguments).subspan(1));
    for (const Term* type : types) {
      const std::string_view path = type->name.text();
      any = any || questions_.IsInstance(first, path.substr(path.rfind('.') + 1));
    }
    return Decided(any);
  }
  if (arguments.size() != 1) return nullptr;
  if (const Constant folded = FoldCall(name, first.constant); folded.index() != 0)
    return folded == first.constant ? &first : Literal(folded);
  const bool has_type = name == "int"     ? first.value == kinds_.integer
                        : name == "float" ? first.value == kinds_.real
                                          : (name == "bool" || name == "tuple" || name == "list") &&
                                                questions_.IsInstance(first, name).is_true() &&
                                                (name != "list" || first.has_items);
  if (has_type) return &first;
  if (first.has_items && (name == "tuple" || name == "list"))
    return Items(name == "tuple" ? Form::kTuple : Form::kList, first.parts);
  const auto items = FixedItems(first);
  if (name == "len" && items) return Literal(static_cast<int64_t>(items->size()));
  if (name != "all" && name != "any") return nullptr;
  if (!items) {
    if (first.form != Form::kComprehension) return nullptr;
    const Truth each = questions_.TruthOf(*first.parts[0]);
    return Decided((name == "all" ? each.is_true() : each.is_false())
                       ? each
                       : Truth{each.seen_true, each.seen_false, true});
  }
  Truth result = Truth::Of(name == "all");
  for (const Term* item : *items)
    result =
        name == "all" ? result && questions_.TruthOf(*item) : result || questions_.TruthOf(*item);
  return Decided(result);
}

}  // namespace sporeport::rewrite
