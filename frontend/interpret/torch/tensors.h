// Reading tensors and dtypes, and tracking the elements of small constant tensors.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_TENSORS_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_TENSORS_H_

#include <optional>
#include <vector>

#include "analysis/tensor_type.h"
#include "frontend/interpret/library/array.h"
#include "frontend/interpret/machine.h"

namespace sporeport::interpret::torch {

using analysis::Dim;
using analysis::Shape;
using analysis::TensorType;
using library::Array;

// Python numbers, known or not, in row-major order.
using Contents = std::optional<std::vector<Ref>>;

// Null for NumPy's arrays too.
Tensor* AsFrameworkTensor(Machine& machine, Ref value);
// Of what is neither a tensor nor an array, nothing is known.
TensorType TypeOf(Machine& machine, Ref value);
// A tensor, an array, a number or nested sequences of these, with PyTorch's default dtypes.
Array ReadData(Machine& machine, Ref value);
// A tensor that no operator computes.
Tensor* NewConstant(Machine& machine, const Array& array);

// A tensor whose elements are tracked has a storage, which its views share. A write advances the
// storage's stamp, and so puts the elements of all other views out of date.
Contents ContentsOf(Ref tensor);
// Gives a new tensor a storage of its own, if it is small. The elements are cast to its dtype.
void Track(Machine& machine, Tensor* tensor, const Contents& contents);
void TrackView(Machine& machine, Tensor* view, Ref base, const Contents& contents);
// Notes a write to a tensor's elements.
void Rewrite(Machine& machine, Tensor* tensor, const Contents& contents = {});
// Parts a tensor from its storage.
void Untrack(Machine& machine, Tensor* tensor);
Contents Filled(const TensorType& type, Ref element);

// The only element, known or not, of a tensor that has one. Other values stay, unboxed.
Ref ScalarOf(Machine& machine, Ref value);
// A number of which only the type is known.
Ref SomeNumber(std::optional<DType> dtype);

// An unknown for an unknown dtype.
Ref DTypeValue(Machine& machine, std::optional<DType> dtype);
// Takes a dtype, a Python or NumPy type, a class such as `FloatTensor`, or its name.
std::optional<DType> ReadDType(Machine& machine, Ref value);
// "FloatTensor". Empty if there is no such class.
std::string_view TensorClassName(DType dtype);
// A `torch.Size`, or in MindSpore source a tuple.
Ref ShapeValue(Machine& machine, const TensorType& type);

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_TENSORS_H_
