// What has been compiled while a program ran, kept by its content. Any number of processes may share it.
#pragma once
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

// Others see the old file or the new one, and never a part. All of this throws BadInput.
void replaceFile(const std::filesystem::path& path, std::string_view contents);

class CacheEntry {
 public:
  // Makes the file that it is given, and returns the paths of those that it has read besides the request, or
  // would have read if they had been there. Null if it
  // fails.
  using Maker = std::function<std::optional<std::vector<std::string>>(const std::string& product)>;

  // The request must hold all that the product depends on, but for other files and heddle itself.
  explicit CacheEntry(std::string_view request);

  // It lasts, so findings can cite what is put there.
  const std::filesystem::path& folder() const { return folder_; }
  // What was made from files with the same contents, or else a new one. It is empty if the maker fails.
  std::filesystem::path obtain(const Maker& make) const;

 private:
  std::filesystem::path productFor(const std::string& inputs) const;

  std::filesystem::path folder_;
};

}  // namespace heddle
