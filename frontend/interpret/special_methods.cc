// The operations of Python's own types as methods, for their subclasses and for `super()`.

#include <array>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

using python::Op;

Op OperatorOf(const Args& args) { return static_cast<Op>(args.callee->items[0].integer()); }

void DefineOperators(Machine& machine, std::initializer_list<Class*> types,
                     std::initializer_list<Op> operators) {
  for (const Op op : operators) {
    const OperatorNames& names = NamesOf(op);
    const auto define = [&](Name name, NativeFunction function) {
      const Ref native = machine.NewNative(name.text(), function, {Ref::Int(static_cast<int>(op))});
      for (Class* type : types) machine.SetField(type, name, native);
    };
    if (op >= Op::kEq) {
      define(names.plain, [](Machine& m, const Args& args) {
        return m.state().PlainCompare(OperatorOf(args), args[0], args[1]).Or(m.not_implemented());
      });
      continue;
    }
    define(names.plain, [](Machine& m, const Args& args) {
      return m.state().PlainBinary(OperatorOf(args), args[0], args[1]).Or(m.not_implemented());
    });
    define(names.reflected, [](Machine& m, const Args& args) {
      return m.state().PlainBinary(OperatorOf(args), args[1], args[0]).Or(m.not_implemented());
    });
  }
}

}  // namespace

const OperatorNames& NamesOf(Op op) {
  static const auto kTable = [] {
    std::array<OperatorNames, static_cast<size_t>(Op::kGtE) + 1> table;
    const auto row = [&](Op key) -> OperatorNames& { return table[static_cast<size_t>(key)]; };
    const auto special = [](std::string_view prefix, std::string_view stem) {
      return Name(absl::StrCat("__", prefix, stem, "__"));
    };
    constexpr std::string_view kStems[] = {"add",      "sub", "mul", "matmul", "truediv",
                                           "floordiv", "mod", "pow", "lshift", "rshift",
                                           "or",       "xor", "and"};
    auto op_index = static_cast<size_t>(Op::kAdd);
    for (const std::string_view stem : kStems) {
      table[op_index++] = {special("", stem), special("r", stem), special("i", stem)};
    }
    row(Op::kInvert) = {special("", "invert")};
    row(Op::kPlus) = {special("", "pos")};
    row(Op::kMinus) = {special("", "neg")};
    row(Op::kEq) = {special("", "eq"), special("", "eq")};
    row(Op::kNotEq) = {special("", "ne"), special("", "ne")};
    row(Op::kLt) = {special("", "lt"), special("", "gt")};
    row(Op::kLtE) = {special("", "le"), special("", "ge")};
    row(Op::kGt) = {special("", "gt"), special("", "lt")};
    row(Op::kGtE) = {special("", "ge"), special("", "le")};
    return table;
  }();
  return kTable[static_cast<size_t>(op)];
}

void DefineSpecialMethods(Machine& machine) {
  const Types& t = machine.types();
  DefineOperators(machine, {t.integer, t.floating},
                  {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv, Op::kFloorDiv, Op::kMod, Op::kPow});
  DefineOperators(machine, {t.integer},
                  {Op::kLShift, Op::kRShift, Op::kBitOr, Op::kBitXor, Op::kBitAnd});
  DefineOperators(machine, {t.str, t.tuple, t.list}, {Op::kAdd, Op::kMul});
  DefineOperators(machine, {t.str}, {Op::kMod});
  DefineOperators(machine, {t.set, t.frozenset}, {Op::kSub, Op::kBitOr, Op::kBitXor, Op::kBitAnd});
  DefineOperators(machine, {t.dict, t.type}, {Op::kBitOr});
  DefineOperators(machine,
                  {t.integer, t.floating, t.str, t.tuple, t.list, t.dict, t.set, t.frozenset},
                  {Op::kEq, Op::kNotEq, Op::kLt, Op::kLtE, Op::kGt, Op::kGtE});

  for (Class* type : {t.str, t.tuple, t.list, t.dict, t.set, t.frozenset, t.range}) {
    machine.Define(
        type,
        {{"__len__", [](Machine& m, const Args& args) { return m.state().PlainLength(args[0]); }},
         {"__iter__", [](Machine& m, const Args& args) { return m.state().PlainIterate(args[0]); }},
         {"__contains__", [](Machine& m, const Args& args) {
            return Ref::Bool(m.state().PlainContains(args[0], args[1]));
          }}});
    if (type->instance_layout == Layout::kSet) continue;
    machine.Define(type, {{"__getitem__", [](Machine& m, const Args& args) {
                             return m.state().PlainGetItem(args[0], args[1]);
                           }}});
  }
  const NativeFunction store = [](Machine& m, const Args& args) {
    m.state().PlainSetItem(args[0], args[1], args[2]);
    return Ref::None();
  };
  for (Class* type : {t.list, t.dict}) {
    machine.Define(type, {{"__setitem__", store}, {"__delitem__", store}});
  }
  machine.Define(
      t.object,
      {{"__eq__",
        [](Machine& m, const Args& args) {
          return args[0] == args[1] ? Ref::Bool(true) : m.not_implemented();
        }},
       {"__hash__", [](Machine&, const Args&) { return Ref::SomeInt(); }},
       {"__repr__", [](Machine& m, const Args& args) { return m.state().PlainRepr(args[0]); }},
       {"__str__", [](Machine& m, const Args& args) {
          const Ref plain = Unbox(args[0]);
          return plain.is_any_str() ? plain : m.Repr(args[0]);
        }}});
}

}  // namespace sporeport::interpret
