#ifndef SPOREPORT_FRONTEND_CONVERT_MAGICS_H_
#define SPOREPORT_FRONTEND_CONVERT_MAGICS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sporeport::convert {

// How the names that stand in for other text begin.
inline constexpr std::string_view kMaskPrefix = "__sporeport_";

// A notebook's cell as plain Python, with a name in place of each use of IPython's own syntax. The
// lines keep their numbers.
class MaskedCell {
 public:
  explicit MaskedCell(std::string_view source);

  // False under a cell magic whose body is not run as Python, such as %%bash.
  bool is_python() const { return is_python_; }
  // Ends with a line end.
  const std::string& code() const { return code_; }

  // The cell's source, from a changed `code()`.
  std::string Unmask(std::string_view code) const;
  // The column in the source for one in `code()`.
  uint32_t Column(uint32_t line, uint32_t column) const;

 private:
  struct Mask {
    std::string name;
    std::string original;
    uint32_t line;
  };

  // Takes a cell magic off `source`, with the blank lines above it.
  void TakeHeader(std::string_view& source);
  // If the statement that starts `source` is IPython's, takes its line off and adds it to the code.
  bool TakeMagic(std::string_view& source);

  bool is_python_ = true;
  std::string header_;
  std::string code_;
  std::vector<Mask> masks_;
};

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_MAGICS_H_
