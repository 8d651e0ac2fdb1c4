#ifndef SPOREPORT_FRONTEND_REWRITE_PRINTER_H_
#define SPOREPORT_FRONTEND_REWRITE_PRINTER_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frontend/rewrite/import_names.h"
#include "frontend/rewrite/term.h"

namespace sporeport::rewrite {

// Writes a term in the place of one use, laid out as the use was.
class Printer {
 public:
  using UserCode = absl::FunctionRef<Code(const Term&)>;

  Printer(const python::Tree& tree, NodeId use, ImportNames& names, char quote, UserCode user_code)
      : tree_(tree), use_(use), names_(names), quote_(quote), user_code_(user_code) {}

  // Whether the built-ins that the term names mean what they should in this file.
  bool HasItsBuiltins(const Term& term) const;
  // Whether the term is the use itself.
  bool IsUnchanged(const Term& term) const;
  Code Print(const Term& term);
  // What the report calls the term: "ops.cat", "Tensor.swapaxes".
  static std::string Title(const Term& term);

 private:
  struct Argument {
    Name keyword;
    const Term* value;
  };

  // A call's arguments as a person would write them: without defaults, and with the user's
  // keywords.
  static std::vector<Argument> ArgumentsOf(const Term& call);
  bool IsReceiver(const Term& term) const;
  std::string Operand(const Term& term, Precedence needed);
  std::string Joined(const Term& sequence);
  Code PrintCall(const Term& call);

  const python::Tree& tree_;
  NodeId use_;
  ImportNames& names_;
  char quote_;
  UserCode user_code_;
  bool has_layout_ = false;
};

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_PRINTER_H_
