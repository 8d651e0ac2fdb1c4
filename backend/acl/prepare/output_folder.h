#ifndef SPOREPORT_BACKEND_ACL_PREPARE_OUTPUT_FOLDER_H_
#define SPOREPORT_BACKEND_ACL_PREPARE_OUTPUT_FOLDER_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace sporeport::acl {

// The files of one model. Each is named after the input.
class OutputFolder {
 public:
  enum File : uint8_t {
    kMindir,
    kOnnx,
    kOnnxData,
    kAtcScript,
    kLiteConfig,
    kLiteScript,
    kTextReport,
    kJsonReport,
  };

  OutputFolder(std::string folder, std::string input);

  const std::string& stem() const { return stem_; }
  std::string NameOf(File file) const;
  std::string PathOf(File file) const;
  const std::vector<std::string>& written() const { return written_; }

  // Fails if one of the files would be the input.
  absl::Status Check() const;
  absl::Status Create() const;
  // Replaces a file in one step.
  absl::Status Write(File file, std::span<const std::string_view> pieces);
  absl::Status Write(File file, std::string_view text) { return Write(file, {&text, 1}); }
  // For a file that was written by other means.
  void Record(File file) { written_.push_back(PathOf(file)); }
  // Removes what an earlier run wrote and this one did not, which describes another model.
  absl::Status RemoveStale() const;

 private:
  std::string folder_;
  std::string input_;
  std::string stem_;
  std::vector<std::string> written_;
};

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PREPARE_OUTPUT_FOLDER_H_
