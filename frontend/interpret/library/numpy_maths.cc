// NumPy's operators and elementwise functions.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/shapes/elementwise.h"
#include "frontend/interpret/library/numpy.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using DTypeRule = std::optional<DType> (*)(DType operands);

std::optional<DType> Same(DType dtype) { return dtype; }
std::optional<DType> Boolean(DType) { return DType::kBool; }
std::optional<DType> Inexact(DType dtype) { return Promote(dtype, DType::kFloat16); }
std::optional<DType> Quotient(DType dtype) {
  return dtype < DType::kFloat16 ? DType::kFloat64 : dtype;
}
std::optional<DType> Numeric(DType dtype) { return dtype == DType::kBool ? DType::kInt8 : dtype; }
std::optional<DType> Real(DType dtype) { return shapes::AsReal(dtype); }

int Category(DType dtype) { return dtype == DType::kBool ? 0 : (IsInteger(dtype) ? 1 : 2); }

// A Python number takes the dtype of the arrays beside it, unless it is of a higher category.
std::optional<DType> CommonDType(std::span<const Ref> values, std::span<const Array> operands) {
  std::optional<DType> strong = DType::kBool;
  std::optional<DType> weak = DType::kBool;
  for (size_t i = 0; i < values.size(); ++i) {
    std::optional<DType>& group = values[i].is_object() ? strong : weak;
    group = Promote(group, operands[i].type.dtype);
  }
  return strong && weak && Category(*weak) <= Category(*strong) ? strong : Promote(strong, weak);
}

// Broadcasts the values, and computes each element from theirs. The first `conditions` values do
// not count for the dtype. Absent if one of them is not for NumPy to handle.
Ref Map(Machine& m, std::span<const Ref> values, DTypeRule rule,
        absl::FunctionRef<Ref(std::span<const Ref>)> element, size_t conditions = 0) {
  shapes::Check check(m.conditions());
  std::vector<Array> operands;
  TensorType type(std::nullopt, {});
  for (const Ref value : values) {
    std::optional<Array> operand = ReadOperand(m, value);
    if (!operand) return {};
    type = shapes::Broadcast(check, type, operand->type);
    operands.push_back(*std::move(operand));
  }
  if (!check.ok()) return m.Lose("NumPy may refuse these shapes");
  const std::optional<DType> common =
      CommonDType(values.subspan(conditions), std::span(operands).subspan(conditions));
  Array result{.type = type.WithDType(common ? rule(*common) : std::nullopt)};
  std::vector<std::vector<Ref>> columns;
  for (const Array& operand : operands) {
    if (auto column = Stretch(operand, type)) columns.push_back(*std::move(column));
  }
  if (columns.size() == operands.size() && m.Spend(std::ssize(columns[0]))) {
    result.contents.emplace();
    for (size_t i = 0; i < columns[0].size(); ++i) {
      Refs row;
      for (const std::vector<Ref>& column : columns) {
        const bool is_single = common == DType::kFloat32 && column[i].is_number();
        row.push_back(is_single ? Ref::Float(static_cast<float>(column[i].number())) : column[i]);
      }
      const Ref computed = element(row);
      // Where Python raises, NumPy gives an infinity, a NaN or zero.
      result.contents->push_back(m.Catch(m.types().exception).is_absent() ? computed
                                                                          : Ref::Unknown());
    }
  }
  return NewArrayOrScalar(m, result);
}

struct Operator {
  std::string_view name;
  std::string_view special;  // "add", for `__add__`, `__radd__` and `__iadd__`.
  Op op;
  DTypeRule rule = Same;
};
constexpr Operator kOperators[] = {
    {"add", "add", Op::kAdd},
    {"bitwise_and", "and", Op::kBitAnd},
    {"bitwise_or", "or", Op::kBitOr},
    {"bitwise_xor", "xor", Op::kBitXor},
    {"divide", "truediv", Op::kDiv, Quotient},
    {"equal", "eq", Op::kEq, Boolean},
    {"floor_divide", "floordiv", Op::kFloorDiv, Numeric},
    {"greater", "gt", Op::kGt, Boolean},
    {"greater_equal", "ge", Op::kGtE, Boolean},
    {"left_shift", "lshift", Op::kLShift, Numeric},
    {"less", "lt", Op::kLt, Boolean},
    {"less_equal", "le", Op::kLtE, Boolean},
    {"mod", "mod", Op::kMod, Numeric},
    {"multiply", "mul", Op::kMul},
    {"not_equal", "ne", Op::kNotEq, Boolean},
    {"power", "pow", Op::kPow, Numeric},
    {"right_shift", "rshift", Op::kRShift, Numeric},
    {"subtract", "sub", Op::kSub},
};

Ref Operate(Machine& m, const Operator& row, Ref left, Ref right) {
  return Map(m, Refs{left, right}, row.rule, [&](std::span<const Ref> pair) {
    return row.op >= Op::kEq ? m.Compare(row.op, pair[0], pair[1])
                             : m.Binary(row.op, pair[0], pair[1]);
  });
}

// A further argument, or `out=`, is written to; other keywords change the result.
Ref Checked(Machine& m, const Args& args, size_t count, absl::FunctionRef<Ref()> compute) {
  if (args.size() != count || !args.keywords.empty()) return m.CallUnknown(args);
  return compute().Or(Ref::Unknown());
}

Ref OperateInPlace(Machine& m, const Args& args) {
  Tensor* target = AsArray(m, args[0]);
  if (target == nullptr) return Ref::Unknown();
  const std::optional<Array> result =
      ReadArray(m, Operate(m, RowOf<Operator>(args), args[0], args[1]));
  const TensorType type = TensorType::Of(m.values(), target->value());
  WriteElements(m, target, AllPlaces(type), result ? Stretch(*result, type) : std::nullopt);
  return target;
}

template <size_t kLeft>
Ref OperateOrDecline(Machine& m, const Args& args) {
  return Operate(m, RowOf<Operator>(args), args[kLeft], args[1 - kLeft]).Or(m.not_implemented());
}

void DefineOperator(Machine& m, const Numpy& numpy, const Operator& row) {
  const auto define = [&](Object* owner, std::string_view name, NativeFunction function) {
    m.Define(owner, name, m.NewNative(name, function, {}, &row));
  };
  define(numpy.module, row.name, [](Machine& m, const Args& args) {
    return Checked(m, args, 2, [&] { return Operate(m, RowOf<Operator>(args), args[0], args[1]); });
  });
  for (Class* type : {numpy.array, numpy.scalar}) {
    define(type, absl::StrCat("__", row.special, "__"), OperateOrDecline<0>);
    if (row.op < Op::kEq) define(type, absl::StrCat("__r", row.special, "__"), OperateOrDecline<1>);
  }
  if (row.op < Op::kEq) define(numpy.array, absl::StrCat("__i", row.special, "__"), OperateInPlace);
}

// An element comes from the function of math, or else the built-in one, that has that name.
struct Borrowed {
  std::string_view name;
  std::string_view python;
  DTypeRule rule = Inexact;
  size_t arity = 1;
};
constexpr Borrowed kBorrowed[] = {
    {"abs", "abs", Real},
    {"absolute", "abs", Real},
    {"arccos", "acos"},
    {"arcsin", "asin"},
    {"arctan", "atan"},
    {"arctan2", "atan2", Inexact, 2},
    {"ceil", "ceil", Same},
    {"cos", "cos"},
    {"cosh", "cosh"},
    {"deg2rad", "radians"},
    {"exp", "exp"},
    {"exp2", "exp2"},
    {"expm1", "expm1"},
    {"fabs", "fabs"},
    {"floor", "floor", Same},
    {"gcd", "gcd", Same, 2},
    {"hypot", "hypot", Inexact, 2},
    {"isfinite", "isfinite", Boolean},
    {"isinf", "isinf", Boolean},
    {"isnan", "isnan", Boolean},
    {"lcm", "lcm", Same, 2},
    {"log", "log"},
    {"log10", "log10"},
    {"log1p", "log1p"},
    {"log2", "log2"},
    {"maximum", "max", Same, 2},
    {"minimum", "min", Same, 2},
    {"rad2deg", "degrees"},
    {"radians", "radians"},
    {"rint", "round"},
    {"sin", "sin"},
    {"sinh", "sinh"},
    {"sqrt", "sqrt"},
    {"tan", "tan"},
    {"tanh", "tanh"},
    {"trunc", "trunc", Same},
};

Ref CallBorrowed(Machine& m, const Args& args) {
  const auto& row = RowOf<Borrowed>(args);
  Ref function = Member(m, "math", Name(row.python));
  if (function.is_unknown()) function = m.Builtin(row.python);
  return Checked(m, args, row.arity, [&] {
    return Map(m, args.positional, row.rule,
               [&](std::span<const Ref> row) { return m.Call(function, Args{.positional = row}); });
  });
}

struct Own {
  std::string_view name;
  Ref (*element)(Machine& m, std::span<const Ref> row);
  DTypeRule rule = Same;
  size_t arity = 1;
};
constexpr Own kOwn[] = {
    {"invert",
     [](Machine& m, std::span<const Ref> x) {
       return m.Unary(x[0].is_bool() ? Op::kNot : Op::kInvert, x[0]);
     }},
    {"logical_and",
     [](Machine& m, std::span<const Ref> x) { return Ref::Bool(And(m.Test(x[0]), m.Test(x[1]))); },
     Boolean, 2},
    {"logical_not", [](Machine& m, std::span<const Ref> x) { return m.Unary(Op::kNot, x[0]); },
     Boolean},
    {"logical_or",
     [](Machine& m, std::span<const Ref> x) {
       return Ref::Bool(Either(m.Test(x[0]), m.Test(x[1])));
     },
     Boolean, 2},
    {"negative", [](Machine& m, std::span<const Ref> x) { return m.Unary(Op::kMinus, x[0]); }},
    {"positive", [](Machine&, std::span<const Ref> x) { return x[0]; }},
    {"sign",
     [](Machine& m, std::span<const Ref> x) {
       return m.Binary(Op::kSub, m.Compare(Op::kGt, x[0], Ref::Int(0)),
                       m.Compare(Op::kLt, x[0], Ref::Int(0)));
     }},
    {"square", [](Machine& m, std::span<const Ref> x) { return m.Binary(Op::kMul, x[0], x[0]); },
     Numeric},
};

Ref CallOwn(Machine& m, const Args& args) {
  const auto& own = RowOf<Own>(args);
  return Checked(m, args, own.arity, [&] {
    return Map(m, args.positional, own.rule,
               [&](std::span<const Ref> row) { return own.element(m, row); });
  });
}

Ref Where(Machine& m, const Args& args) {
  if (args.size() != 3) return m.Lose("the size of the result depends on data");
  const auto choose = [&](std::span<const Ref> row) {
    const Truth truth = m.Test(row[0]);
    return truth == Truth::kMaybe ? m.Join(row[1], row[2]) : row[truth == Truth::kTrue ? 1 : 2];
  };
  return Map(m, args.positional, Same, choose, /*conditions=*/1).Or(Ref::Unknown());
}

Ref Clip(Machine& m, shapes::Check&, const Array&, const Args& args) {
  Ref result = args[0];
  const Ref least = args.Get(1, "a_min").Or(args.Named("min"));
  const Ref most = args.Get(2, "a_max").Or(args.Named("max"));
  if (least.is_given()) result = m.Call(Member(m, "numpy", PY_NAME("maximum")), {result, least});
  return most.is_given() ? m.Call(Member(m, "numpy", PY_NAME("minimum")), {result, most}) : result;
}

// NumPy scales, rounds and scales back, where Python rounds the exact value.
Ref Round(Machine& m, shapes::Check&, const Array&, const Args& args) {
  const std::optional<int64_t> digits = IntOr(args.Get(1, "decimals"), 0);
  return Map(m, args.positional.first(1), Same, [&](std::span<const Ref> x) {
    if (!digits || *digits < 0 || *digits > 15) return Ref::Unknown();
    if (!x[0].is_float()) return x[0].is_any_int() ? x[0] : Ref::Unknown();
    const double scale = std::pow(10, *digits);
    return Ref::Float(std::nearbyint(x[0].number() * scale) / scale);
  });
}

constexpr ArrayFunction kFunctions[] = {{"around", Round},
                                        {"clip", Clip, ArrayFunction::Home::kBoth},
                                        {"round", Round, ArrayFunction::Home::kBoth}};

}  // namespace

void DefineArrayMaths(Machine& m, const Numpy& numpy) {
  for (const Operator& row : kOperators) DefineOperator(m, numpy, row);
  DefineRows(m, numpy.module, kBorrowed, CallBorrowed);
  DefineRows(m, numpy.module, kOwn, CallOwn);
  DefineArrayFunctions(m, numpy, kFunctions);
  m.Define(numpy.module, {{"where", Where}});
  const auto alias = [&](Object* owner, std::string_view name, std::string_view function) {
    m.Define(owner, name, m.Field(numpy.module, Name(function)));
  };
  alias(numpy.module, "remainder", "mod");
  alias(numpy.module, "true_divide", "divide");
  for (Class* type : {numpy.array, numpy.scalar}) {
    alias(type, "__abs__", "abs");
    alias(type, "__invert__", "invert");
    alias(type, "__neg__", "negative");
    alias(type, "__pos__", "positive");
  }
}

}  // namespace sporeport::interpret::library
