// Binding arguments, and running statements.

#include "frontend/rewrite/specializer.h"

#include "frontend/python/parser.h"
#include "frontend/rewrite/constants.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using python::kNoNode;
using python::Op;
using Form = Term::Form;

constexpr int kMaxCallDepth = 12;

bool IsIdentifier(Name name) {
  const Source source("", std::string(name.text()));
  const absl::StatusOr<python::Tree> tree = python::Parse(source);
  if (!tree.ok()) return false;
  for (NodeId node = 1; node < tree->size(); ++node) {
    if (tree->kind(node) == Kind::kName) return tree->text(node) == name.text();
  }
  return false;
}

bool IsFromUser(const Term& term) {
  return term.form == Form::kUser || (term.has_items && !term.parts.empty()) ||
         term.form == Form::kStarred;
}

}  // namespace

std::optional<std::span<const Term* const>> FixedItems(const Term& term) {
  if (!term.has_items || std::ranges::any_of(term.parts, [](const Term* item) {
        return item->form == Form::kStarred;
      }))
    return std::nullopt;
  return term.parts;
}

const Term* Specializer::Frame::Find(Name name) const {
  for (auto local = locals.rbegin(); local != locals.rend(); ++local) {
    if (local->first == name) return local->second;
  }
  return nullptr;
}

Specializer::Specializer(const flow::Flow& flow, const Survey& survey, python::FileId file)
    : flow_(flow),
      file_(file),
      kinds_(flow.kinds()),
      tree_(flow.project().file(file).tree),
      facts_(flow.facts(file)),
      catalog_(rules::Catalog::Get()),
      questions_(flow.kinds(), survey) {}

const Term* Specializer::Literal(const Constant& constant) {
  const std::array values = {Value::kNothing, kinds_.none, kinds_.boolean,
                             kinds_.integer,  kinds_.real, kinds_.string};
  return Add({.form = Form::kLiteral, .constant = constant, .value = values[constant.index()]});
}

const Term* Specializer::Items(Form form, std::span<const Term* const> items) {
  return Add({.form = form,
              .has_items = true,
              .value = form == Form::kList ? kinds_.any_list : kinds_.shape,
              .parts = {items.begin(), items.end()}});
}

const Term* Specializer::Opaque(Truth truth) { return Add({.truth = truth}); }

const Term* Specializer::Decided(Truth truth) {
  return truth.is_decided() ? Literal(truth.is_true()) : Opaque(truth);
}

const Term* Specializer::FromUser(const Actual& actual, NodeId node) {
  const Kind kind = tree_.kind(node);
  if (kind == Kind::kStarred)
    return Add({.form = Form::kStarred, .parts = {FromUser(actual, tree_.child(node, 0))}});
  Term* term = Add({.form = Form::kUser,
                    .is_made_plain = actual.is_made_plain,
                    .node = node,
                    .actual = &actual,
                    .value = actual.value == Value::kNothing ? facts_.values[node] : actual.value});
  if (actual.code) return term;
  term->is_computed = kind == Kind::kBinOp || kind == Kind::kUnaryOp || kind == Kind::kCompare;
  term->may_be_zero = MayBeZero(flow_.project().file(file_), node);
  term->constant = ConstantAt(tree_, node);
  if (term->is_constant()) term->value = Literal(term->constant)->value;
  if (kind == Kind::kImaginary) term->value = kinds_.foreign;
  if (kind == Kind::kTuple || kind == Kind::kList) {
    term->has_items = true;
    if (term->value == Value::kNothing)
      term->value = kind == Kind::kList ? kinds_.any_list : kinds_.shape;
    for (const NodeId item : tree_.children(node)) term->parts.push_back(FromUser(actual, item));
  }
  return term;
}

Specializer::Fit Specializer::Bind(const rules::Definition& rule, std::span<const Actual> actuals) {
  rule_ = &rule;
  if (rule.signature_tree == nullptr) return Fit::kUnknown;
  Terms arguments;
  for (const Actual& actual : actuals) {
    if (actual.stars == 2) return Fit::kUnknown;
    const Term* term = FromUser(actual, actual.node);
    if (actual.stars == 1) term = Add({.form = Form::kStarred, .parts = {term}});
    arguments.push_back(
        actual.keyword.empty()
            ? term
            : Add({.form = Form::kKeyword, .name = actual.keyword, .parts = {term}}));
  }
  return BindTerms(rule, arguments, frame_);
}

Specializer::Fit Specializer::BindTerms(const rules::Definition& function,
                                        std::span<const Term* const> arguments, Frame& frame) {
  static const Name kInit("__init__");
  const python::Tree& tree = *function.signature_tree;
  frame = {function.is_class ? function.Method(kInit)->file : function.file, &tree};
  Terms positional;
  Terms keywords;
  for (const Term* argument : arguments)
    (argument->form == Form::kKeyword ? keywords : positional).push_back(argument);

  size_t next = 0;
  for (const NodeId parameter : function.parameters) {
    const python::Node& declared = tree[parameter];
    const auto keyword = std::ranges::find(keywords, declared.name, &Term::name);
    const Term* bound = nullptr;
    if (declared.op == Op::kVarKeyword) {
      if (!keywords.empty()) return Fit::kUnknown;
      bound = Opaque(Truth::Of(false));
    } else if (declared.op == Op::kVarPositional) {
      bound = Items(Form::kTuple,
                    std::span(positional).subspan(std::exchange(next, positional.size())));
    } else if (declared.op != Op::kKeywordOnly && next < positional.size()) {
      bound = positional[next++];
      if (bound->form == Form::kStarred) return Fit::kUnknown;
    } else if (keyword != keywords.end()) {
      bound = (*keyword)->parts[0];
      keywords.erase(keyword);
    } else if (tree.child(parameter, 1) != kNoNode) {
      bound = Eval(tree.child(parameter, 1), frame);
    } else {
      return Fit::kWrong;
    }
    if (!bound->is_tensor && !bound->is_constant() && declared.op != Op::kVarPositional &&
        tree.text(tree.child(parameter, 0)) == "Tensor") {
      Term* tensor = Add(*bound);
      tensor->is_tensor = true;
      bound = tensor;
    }
    frame.locals.emplace_back(declared.name, bound);
  }
  if (next < positional.size() && positional[next]->form == Form::kStarred) return Fit::kUnknown;
  return next == positional.size() && keywords.empty() ? Fit::kFits : Fit::kWrong;
}

const Term* Specializer::Run() { return rule_->is_class ? nullptr : RunBody(*rule_, frame_); }

const Term* Specializer::RunNative() {
  const rules::Definition& native = *rule_->native;
  for (const auto& [name, term] : frame_.locals) {
    if (!IsFromUser(*term) || native.ParameterIndex(name) >= 0 || name == "inplace" ||
        name == "device")
      continue;
    // An argument that repeats the default changes nothing.
    const NodeId preset = frame_.tree->child(rule_->parameters[rule_->ParameterIndex(name)], 1);
    if (!term->is_constant() || term->constant != ConstantAt(*frame_.tree, preset)) return nullptr;
  }
  frame_.file = native.file;
  frame_.tree = native.signature_tree;
  const Term* built = RunBody(native, frame_);
  return built != nullptr && built->form == Form::kCall ? built : nullptr;
}

const Term* Specializer::RunBody(const rules::Definition& function, Frame& frame) {
  if (depth_ >= kMaxCallDepth) return nullptr;
  // A decorator other than a mark changes what the function does.
  for (const NodeId decorator : frame.tree->group(function.node, 0)) {
    const bool is_call = frame.tree->kind(decorator) == Kind::kCall;
    if (!is_call || catalog_.Resolve(function.file, frame.tree->child(decorator, 0)) == nullptr)
      return nullptr;
  }
  ++depth_;
  const Term* result = nullptr;
  const Outcome outcome = RunBlock(frame.tree->group(function.node, 4), frame, result, depth_ == 1);
  --depth_;
  return outcome == Outcome::kStuck    ? nullptr
         : outcome == Outcome::kGoesOn ? Literal(nullptr)
                                       : result;
}

Specializer::Outcome Specializer::RunBlock(std::span<const NodeId> statements, Frame& frame,
                                           const Term*& result, bool is_last) {
  const python::Tree& tree = *frame.tree;
  for (const NodeId statement : statements) {
    const std::span<const NodeId> children = tree.children(statement);
    const bool ends_body = is_last && statement == statements.back();
    switch (tree.kind(statement)) {
      case Kind::kReturn:
        result = children[0] == kNoNode ? Literal(nullptr) : Eval(children[0], frame);
        return Outcome::kReturned;
      case Kind::kIf: {
        const Truth truth = questions_.TruthOf(*Eval(children[0], frame));
        if (!truth.is_decided()) return Outcome::kStuck;
        const Outcome outcome =
            RunBlock(tree.children(children[truth.is_true() ? 1 : 2]), frame, result, ends_body);
        if (outcome != Outcome::kGoesOn) return outcome;
        break;
      }
      case Kind::kAssign:
      case Kind::kAnnAssign: {
        if (children.back() == kNoNode) break;
        const Term* value = Eval(children.back(), frame);
        if (ends_body && tree.kind(children[0]) == Kind::kAttribute) {
          result = Add({.form = Form::kAssignment, .parts = {Eval(children[0], frame), value}});
          return Outcome::kReturned;
        }
        if ((tree.kind(statement) == Kind::kAssign && children.size() > 2) ||
            !AssignLocal(children[0], value, frame))
          return Outcome::kStuck;
        break;
      }
      case Kind::kExprStatement: {
        const Term* value = Eval(children[0], frame);
        if (value->is_constant()) break;
        if (!ends_body) return Outcome::kStuck;
        result = AsStatement(value);
        return Outcome::kReturned;
      }
      case Kind::kPass:
        break;
      default:
        return Outcome::kStuck;
    }
  }
  return Outcome::kGoesOn;
}

const Term* Specializer::AsStatement(const Term* value) {
  const bool is_setattr = value->form == Form::kCall && value->parts[0]->name == "setattr";
  const Name* name = is_setattr ? std::get_if<Name>(&value->parts[2]->constant) : nullptr;
  // A private name would be mangled.
  if (name == nullptr || !IsIdentifier(*name) || name->text().starts_with("__"))
    return Add({.form = Form::kAssignment, .parts = {nullptr, value}});
  const Term* target = Add({.form = Form::kAttribute, .name = *name, .parts = {value->parts[1]}});
  return Add({.form = Form::kAssignment, .parts = {target, value->parts[3]}});
}

bool Specializer::AssignLocal(NodeId target, const Term* value, Frame& frame) {
  const python::Tree& tree = *frame.tree;
  if (tree.kind(target) == Kind::kName) {
    frame.locals.emplace_back(tree[target].name, value);
    return true;
  }
  const auto items = FixedItems(*value);
  if (tree.kind(target) != Kind::kTuple || !items || items->size() != tree.children(target).size())
    return false;
  for (size_t i = 0; i < items->size(); ++i) {
    if (!AssignLocal(tree.child(target, i), (*items)[i], frame)) return false;
  }
  return true;
}

}  // namespace sporeport::rewrite
