#include "frontend/interpret/torch/formulas.h"

#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "analysis/shapes/elementwise.h"
#include "frontend/interpret/torch/call.h"

namespace sporeport::interpret::torch {
namespace {

// In `A[*,m,n] -> Pair [*,k]real [*]int32`, the parameters that are tensors stand before the arrow
// and the results after it.
//
// A letter is one size wherever it stands, and `k` is the lesser of `m` and `n`. `*` is any leading
// sizes, which broadcast between the operands. `?` depends on data. A result has the first
// operand's dtype, unless it names one, or is that dtype made `real`, `complex` or `floating`. A
// word before the results is their named tuple in ms_compat.
struct Formula {
  uint8_t scopes;
  std::string_view names;
  std::string_view parameters;
  std::string_view shapes;
};

constexpr Formula kFormulas[] = {
    {kRule, "unchecked_inverse:inverse", "matrix", "matrix[*,n,n] -> [*,n,n]"},
    {kRule, "inv_ex", "A check_errors", "A[*,n,n] -> CheckedInverse [*,n,n] [*]int32"},
    {kRule, "cholesky_ex", "input upper check_errors", "input[*,n,n] -> Checked [*,n,n] [*]int32"},
    {kRule, "cholesky_solve", "input input2 upper", "input[*,n,r] input2[*,n,n] -> [*,n,r]"},
    {kRule, "slogdet", "input|A", "input[*,n,n] -> SignedLog [*] [*]real"},
    {kRule, "lu_factor_ex", "A pivot check_errors",
     "A[*,m,n] -> CheckedFactors [*,m,n] [*,k]int32 [*]int32"},
    {kRule, "linalg_lu:lu", "A pivot", "A[*,m,n] -> PLU [*,m,m] [*,m,k] [*,k,n]"},
    {kRule, "eigh", "A UPLO", "A[*,n,n] -> Eigen [*,n]real [*,n,n]"},
    {kRule, "eigvalsh", "A UPLO", "A[*,n,n] -> [*,n]real"},
    {kRule, "eig", "input|A", "input[*,n,n] -> Eigen [*,n]complex [*,n,n]complex"},
    {kRule, "svdvals", "A driver", "A[*,m,n] -> [*,k]real"},
    {kRule, "matrix_rank", "input|A tol hermitian atol rtol", "input[*,m,n] -> [*]int64"},
    {kRule, "linalg_cond:cond", "input|A p", "input[*,m,n] -> [*]real"},

    {kOps, "polygamma", "n input", "input[*] -> [*]floating"},
    {kRule, "binomial", "count prob", "count[*] prob[*] -> [*]"},
    {kRule, "standard_gamma", "concentration", "concentration[*] -> [*]"},
    {kRule,
     "all_reduce all_gather_into_tensor reduce_scatter reduce_scatter_tensor all_to_all_single",
     "tensor|output|output_tensor *rest input input_tensor input_list op output_split_sizes "
     "input_split_sizes group async_op",
     "tensor[*] -> [*]"},
    {kRule, "select_scatter slice_scatter diagonal_scatter",
     "input src *rest dim index start end step offset dim1 dim2", "input[*] -> [*]"},

    {kRule, "nms", "boxes scores iou_threshold", "boxes[n,4] scores[n] -> [?]int64"},
    {kRule, "batched_nms", "boxes scores idxs iou_threshold",
     "boxes[n,4] scores[n] idxs[n] -> [?]int64"},
    {kRule, "masks_to_boxes", "masks", "masks[n,h,w] -> [n,4]float32"},
};

// One tensor of a formula.
struct Term {
  explicit Term(std::string_view text)
      : name(text.substr(0, text.find('['))), dtype(text.substr(text.find(']') + 1)) {
    pattern = text.substr(name.size(), text.size() - name.size() - dtype.size());
    sizes = absl::StrSplit(pattern.substr(1, pattern.size() - 2), ',', absl::SkipEmpty());
    has_batch = !sizes.empty() && sizes.front() == "*";
    if (has_batch) sizes.erase(sizes.begin());
  }

  std::string_view name;
  std::string_view dtype;
  std::string_view pattern;
  std::vector<std::string_view> sizes;
  bool has_batch = false;
};

class Solver {
 public:
  explicit Solver(Call& call) : call_(call) {}

  void Match(const Term& term) {
    const TensorType type = call_.Type(term.name);
    if (std::exchange(is_first_, false)) dtype_ = type.dtype;
    const int64_t count = std::ssize(term.sizes);
    if (!call_.check.Rank({term.name, type}, count, term.has_batch ? analysis::kMaxRank : count)) {
      if (term.has_batch) batch_ = {};
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      const Dim expected = SizeOf(term.sizes[i]);
      if (!call_.check.Equal(type[i - count], expected)) {
        call_.check.Fail(ErrorKind::kSizeMismatch, {{term.name, type}}, term.name,
                         " must have the shape ", term.pattern, ", and so the size ", expected,
                         " where it has ", type[i - count]);
      }
      sizes_[term.sizes[i]] = shapes::Unify(expected, type[i - count]);
    }
    const Shape batch(type.shape.begin(), type.shape.end() - count);
    batch_ = shapes::Broadcast(call_.check, batch_, {std::nullopt, batch});
  }

  TensorType Build(const Term& term) const {
    if (term.has_batch && !batch_.ranked) return TensorType(DTypeOf(term.dtype));
    Shape shape = term.has_batch ? batch_.shape : Shape();
    for (const std::string_view size : term.sizes) {
      if (size == "?")
        call_.machine.Lose(absl::StrCat("the size of ", call_.op(), " depends on data"));
      shape.push_back(SizeOf(size));
    }
    return {DTypeOf(term.dtype), shape};
  }

 private:
  Dim SizeOf(std::string_view size) const {
    if (int64_t number = 0; absl::SimpleAtoi(size, &number)) return number;
    if (size == "k") return Min(SizeOf("m"), SizeOf("n"));
    const auto found = sizes_.find(size);
    return found == sizes_.end() ? Dim() : found->second;
  }

  std::optional<DType> DTypeOf(std::string_view word) const {
    if (word.empty()) return dtype_;
    if (word == "real") return shapes::AsReal(dtype_);
    if (word == "floating") return shapes::AsFloating(dtype_);
    if (word != "complex") return ParseDType(word);
    return dtype_ ? shapes::PromoteTypes(*dtype_, DType::kComplex64) : dtype_;
  }

  Call& call_;
  bool is_first_ = true;
  std::optional<DType> dtype_;
  TensorType batch_{std::nullopt, Shape()};
  absl::flat_hash_map<std::string_view, Dim> sizes_;
};

Ref Solve(Call& call) {
  Machine& machine = call.machine;
  Solver solver(call);
  bool is_result = false;
  Class* kind = nullptr;
  std::vector<TensorType> results;
  for (const std::string_view word : absl::StrSplit(kFormulas[call.variant()].shapes, ' ')) {
    if (word == "->") {
      is_result = true;
    } else if (!is_result) {
      solver.Match(Term(word));
    } else if (word.starts_with('[')) {
      results.push_back(solver.Build(Term(word)));
    } else {
      kind = AsClass(machine.GetAttr(machine.Import("ms_compat"), Name(word)));
    }
  }
  return results.size() == 1 ? call.Result(results[0]) : call.Results(results, kind);
}

}  // namespace

Bindings FormulaBindings() {
  static constexpr auto kBindings = [] {
    std::array<Binding, std::size(kFormulas)> bindings{};
    for (int i = 0; const Formula& formula : kFormulas) {
      bindings[i] = {formula.scopes, formula.names, formula.parameters, Solve, i};
      ++i;
    }
    return bindings;
  }();
  return kBindings;
}

}  // namespace sporeport::interpret::torch
