// The parts of the module numpy.

#ifndef SPOREPORT_FRONTEND_INTERPRET_LIBRARY_NUMPY_H_
#define SPOREPORT_FRONTEND_INTERPRET_LIBRARY_NUMPY_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/shapes/check.h"
#include "analysis/tensor_type.h"
#include "frontend/interpret/library/array.h"
#include "frontend/interpret/machine.h"

namespace sporeport::interpret::library {

using analysis::Dim;
using analysis::Shape;
using analysis::TensorType;
namespace shapes = analysis::shapes;

struct Numpy {
  Object* module;
  Class* array;
  Class* scalar;  // `numpy.generic`
};

void DefineArrayCreation(Machine& m, const Numpy& numpy);
void DefineArrayIndexing(Machine& m, const Numpy& numpy);
void DefineArrayLayout(Machine& m, const Numpy& numpy);
void DefineArrayMaths(Machine& m, const Numpy& numpy);
void DefineArrayReductions(Machine& m, const Numpy& numpy);

// A function whose first argument is read as an array. The checks are PyTorch's, so where one
// fails the result is unknown, not an error.
struct ArrayFunction {
  enum class Home : uint8_t { kModule, kMethod, kBoth };

  std::string_view name;
  Ref (*function)(Machine& m, shapes::Check& check, const Array& array, const Args& args);
  Home home = Home::kModule;
};
// The table must outlive the machine.
void DefineArrayFunctions(Machine& m, const Numpy& numpy, std::span<const ArrayFunction> functions);

// As ReadArray, but nothing for a framework's tensor, which answers for itself.
std::optional<Array> ReadOperand(Machine& m, Ref value);
// One size, or a sequence of sizes.
std::optional<Shape> ReadSizes(Machine& m, Ref value);
std::optional<std::vector<int64_t>> ReadAxes(Machine& m, Ref value);
// The argument `dtype`, or the fallback if it is not given.
std::optional<DType> DTypeOr(Machine& m, Ref value, std::optional<DType> fallback);
Ref SizesTuple(Machine& m, const TensorType& type);
// 0, 1, 2... for each element of a small array.
std::optional<std::vector<int64_t>> AllPlaces(const TensorType& type);

}  // namespace sporeport::interpret::library

#endif  // SPOREPORT_FRONTEND_INTERPRET_LIBRARY_NUMPY_H_
