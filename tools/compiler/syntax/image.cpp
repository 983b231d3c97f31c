// NVIDIA does not document the fatbin. Its layout here is that of the files which nvcc 12 and 13 write.
#include "syntax/image.h"

#include <lz4.h>
#include <zstd.h>

#include <optional>

#include "abi/image.h"
#include "syntax/parse.h"

namespace heddle::ptx {
namespace {

struct FatbinEntry {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t headerSize;
  std::uint64_t paddedSize;
  std::uint32_t compressedSize;
  std::uint32_t options;
  std::uint32_t codeVersion;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t unused;
  std::uint64_t fullSize;
};
constexpr std::uint16_t kPtxEntry = 1;
constexpr std::uint64_t kLz4 = 0x2000;
constexpr std::uint64_t kZstd = 0x8000;
constexpr unsigned kNewestArchitecture = 90;

std::string_view take(std::string_view& rest, std::uint64_t size) {
  if (size > rest.size()) throw Invalid("the image is cut short");
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

template <class Record>
Record takeRecord(std::string_view& rest) {
  return numberAt<Record>(take(rest, sizeof(Record)).data());
}

std::string_view takeSized(std::string_view& rest) { return take(rest, takeRecord<std::uint64_t>(rest)); }

std::string expanded(const FatbinEntry& entry, std::string_view stored) {
  if ((entry.flags & (kLz4 | kZstd)) == 0) return std::string(stored);
  if (entry.fullSize > kMostImageBytes) throw Unsupported("a module of more than 256 MiB");
  stored = take(stored, entry.compressedSize);
  std::string text(entry.fullSize, '\0');
  const std::size_t size = (entry.flags & kZstd) != 0
                               ? ZSTD_decompress(text.data(), text.size(), stored.data(), stored.size())
                               : LZ4_decompress_safe(stored.data(), text.data(), static_cast<int>(stored.size()),
                                                     static_cast<int>(text.size()));
  if (size != text.size()) throw Invalid("the fatbin's PTX cannot be decompressed");
  return text;
}

// The newest that the device can run.
std::string ptxOfFatbin(std::string_view entries) {
  std::optional<std::pair<FatbinEntry, std::string_view>> best;
  while (!entries.empty()) {
    const auto entry = takeRecord<FatbinEntry>(entries);
    take(entries, entry.headerSize - std::uint64_t{sizeof entry});
    const std::string_view stored = take(entries, entry.paddedSize);
    if (entry.kind == kPtxEntry && entry.architecture <= kNewestArchitecture &&
        (!best || entry.architecture >= best->first.architecture))
      best = {entry, stored};
  }
  if (!best) throw Unsupported("a fatbin that has no PTX for sm_90 or older: " + std::string(kHowToGetPtx));
  return expanded(best->first, best->second);
}

void addTexts(std::string_view image, std::vector<std::string>& texts, unsigned depth) {
  constexpr unsigned kDeepestLink = 8;
  if (image.starts_with(kCubinMark)) throw Unsupported("a cubin: " + std::string(kHowToGetPtx));
  if (depth > kDeepestLink) throw Unsupported("links that nest more than 8 deep");
  std::string_view contents = image.substr(std::min(image.size(), kLinkedMark.size()));
  if (image.starts_with(kLinkedMark)) {
    for (std::string_view parts = takeSized(contents); !parts.empty();) addTexts(takeSized(parts), texts, depth + 1);
    return;
  }
  std::string text = image.starts_with(kFatbinMark) ? ptxOfFatbin(takeSized(contents)) : std::string(image);
  text.resize(std::strlen(text.c_str()));
  texts.push_back(std::move(text));
  std::uint64_t total = 0;
  for (const std::string& one : texts) total += one.size();
  if (total > kMostImageBytes) throw Unsupported("a module of more than 256 MiB");
  if (texts.size() > 4096) throw Unsupported("a link of more than 4,096 modules");
}

}  // namespace

std::vector<std::string> textsOf(std::string_view image) {
  std::vector<std::string> texts;
  addTexts(image, texts, 0);
  return texts;
}

}  // namespace heddle::ptx
