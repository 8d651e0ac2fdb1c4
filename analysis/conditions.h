// What symbolic sizes must satisfy for the inferred shapes to hold.

#ifndef SPOREPORT_ANALYSIS_CONDITIONS_H_
#define SPOREPORT_ANALYSIS_CONDITIONS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/dimension.h"

namespace sporeport::analysis {

enum class Relation : uint8_t { kEqual, kNotEqual, kAtLeast };

// `left` stands in `relation` to `right`. "H % 32 == 0" is {Mod(H, 32), kEqual, 0}.
struct Condition {
  Dim left;
  Relation relation = Relation::kEqual;
  Dim right;

  // Whether it holds, if that does not depend on symbols or unknowns.
  std::optional<bool> Decide() const;
  std::string ToString() const;
  friend bool operator==(const Condition&, const Condition&) = default;
};

// A set of conditions. What it holds never changes the result of a shape function, so a cached
// result does not depend on the calls that came before it.
class Conditions {
 public:
  // False if the condition can never hold. Records it if that depends on symbols.
  bool Require(const Condition& condition);

  // In the order of their first appearance.
  std::span<const Condition> recorded() const { return recorded_; }
  // Forgets all but the first `count`, as after a branch that may not run.
  void Truncate(size_t count);

  struct Summary {
    // An equivalent list for people: solved where that is possible, and without those that the
    // others imply.
    std::vector<Condition> conditions;
    // False if the conditions were proved to contradict each other. Some are assumptions (that a
    // symbolic size is not stretched from 1), so this is no proof that the program always fails.
    bool satisfiable = true;
  };
  Summary Summarize() const;

 private:
  std::vector<Condition> recorded_;
};

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_CONDITIONS_H_
