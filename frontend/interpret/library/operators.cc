// The module operator.

#include "absl/strings/str_split.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

struct Operator {
  std::string_view name;
  Op op;
};

constexpr Operator kOperators[] = {
    {"add", Op::kAdd},
    {"and_", Op::kBitAnd},
    {"concat", Op::kAdd},
    {"eq", Op::kEq},
    {"floordiv", Op::kFloorDiv},
    {"ge", Op::kGtE},
    {"gt", Op::kGt},
    {"invert", Op::kInvert},
    {"is_", Op::kIs},
    {"is_not", Op::kIsNot},
    {"le", Op::kLtE},
    {"lshift", Op::kLShift},
    {"lt", Op::kLt},
    {"matmul", Op::kMatMul},
    {"mod", Op::kMod},
    {"mul", Op::kMul},
    {"ne", Op::kNotEq},
    {"neg", Op::kMinus},
    {"not_", Op::kNot},
    {"or_", Op::kBitOr},
    {"pos", Op::kPlus},
    {"pow", Op::kPow},
    {"rshift", Op::kRShift},
    {"sub", Op::kSub},
    {"truediv", Op::kDiv},
    {"xor", Op::kBitXor},
    {"__add__", Op::kAdd},
    {"__mul__", Op::kMul},
};
constexpr Operator kInPlace[] = {
    {"iadd", Op::kAdd}, {"iconcat", Op::kAdd}, {"imul", Op::kMul}, {"isub", Op::kSub}};

Ref Operand(const Args& args, size_t index) { return args[index].Or(Ref::Unknown()); }

Ref Apply(Machine& m, const Args& args) {
  const Op op = RowOf<Operator>(args).op;
  if (op >= Op::kEq) return m.Compare(op, Operand(args, 0), Operand(args, 1));
  if (op >= Op::kInvert) return m.Unary(op, Operand(args, 0));
  return m.Binary(op, Operand(args, 0), Operand(args, 1));
}

Ref GetItem(Machine& m, Ref owner, Ref key) { return m.GetItem(owner, key); }

Ref GetPath(Machine& m, Ref owner, Ref path) {
  if (!path.is_str()) return Ref::Unknown();
  for (const std::string_view name : absl::StrSplit(path.text(), '.')) {
    owner = m.GetAttr(owner, Name(name));
  }
  return owner;
}

// `itemgetter` and `attrgetter`.
template <Ref (*kGet)(Machine&, Ref, Ref)>
Ref Getter(Machine& m, const Args& args) {
  const NativeFunction get = [](Machine& m, const Args& args) -> Ref {
    const Object* keys = AsSequence(Slot(args.callee, 0));
    if (keys == nullptr) return Ref::Unknown();
    Refs values;
    for (const Ref key : keys->items) values.push_back(kGet(m, Operand(args, 0), key));
    return values.size() == 1 ? values[0] : m.NewTuple(values);
  };
  return m.NewNative("getter", get, {m.NewTuple(args.positional)});
}

void FillOperator(Machine& m, Object* module) {
  DefineRows(m, module, kOperators, Apply);
  DefineRows(m, module, kInPlace, [](Machine& m, const Args& args) {
    return m.InPlace(RowOf<Operator>(args).op, Operand(args, 0), Operand(args, 1));
  });
  m.Define(module, "abs", m.Builtin("abs"));
  m.Define(
      module,
      {{"attrgetter", Getter<GetPath>},
       {"itemgetter", Getter<GetItem>},
       {"contains",
        [](Machine& m, const Args& args) {
          return m.Compare(Op::kIn, Operand(args, 1), Operand(args, 0));
        }},
       {"getitem",
        [](Machine& m, const Args& args) { return m.GetItem(Operand(args, 0), Operand(args, 1)); }},
       {"index", [](Machine& m, const Args& args) { return m.Index(Operand(args, 0)); }}});
}

}  // namespace

void AddOperator(Machine& m) { m.AddModule("operator", FillOperator); }

}  // namespace sporeport::interpret::library
