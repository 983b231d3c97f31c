// Device printf. Its arguments come packed in a buffer, each at its natural alignment.
#include <cstring>

#include "abi/hooks.h"
#include "devices/kernel_run.h"

using namespace heddle;

namespace {

std::string readString(const Site& site, Address address) {
  KernelRun& launch = KernelRun::current();
  if (address == 0) return "(null)";
  const Allocation* allocation = launch.device().allocations().holding(address);
  const Variable* variable = allocation != nullptr ? allocation->variable : nullptr;
  if (variable != nullptr && variable->storage == Storage::ReadOnly)
    return reinterpret_cast<const char*>(bytesAt(address));
  std::string text;
  for (;; ++address) {
    const Access letter = launch.accessFor(site, Action::Read, address, 1);
    if (letter.read.origin != 0) launch.tell(&Listener::unsetDecides, site, letter.read.origin, Decision::Output);
    if (letter.bytes == nullptr || *letter.bytes == 0) return text;
    text += static_cast<char>(*letter.bytes);
  }
}

class Formatter {
 public:
  Formatter(const Site& site, const void* arguments, std::size_t size)
      : site_(site), arguments_(static_cast<const char*>(arguments)), size_(size) {}

  void format(std::string_view rest) {
    for (std::size_t start = 0; (start = rest.find('%')) != std::string_view::npos;) {
      const std::size_t end = rest.find_first_not_of("#0- +123456789.*hlLzjt", start + 1);
      if (end == std::string_view::npos) break;
      text += rest.substr(0, start);
      convert(rest.substr(start, end - start), rest[end]);
      rest.remove_prefix(end + 1);
    }
    text += rest;
  }

  std::string text;
  int count = 0;

 private:
  // An argument that the call did not pass reads as zero.
  template <class T>
  T take() {
    T value{};
    offset_ = (offset_ + sizeof value - 1) / sizeof value * sizeof value + sizeof value;
    const Address place = addressOf(arguments_) + offset_ - sizeof value;
    const void* bytes = arguments_ == nullptr || offset_ > size_ ? nullptr
                        : size_ == kArgumentsOnDevice
                            ? KernelRun::current().accessFor(site_, Action::Read, place, sizeof value).bytes
                            : pointerTo(place);
    if (bytes != nullptr) std::memcpy(&value, bytes, sizeof value);
    ++count;
    return value;
  }

  template <class T>
  void append(const std::string& conversion, T value) {
    std::string piece(std::max(0, std::snprintf(nullptr, 0, conversion.c_str(), value)), '\0');
    std::snprintf(piece.data(), piece.size() + 1, conversion.c_str(), value);
    text += piece;
  }

  void convert(std::string_view prefix, char type) {
    const auto among = [&](std::string_view letters) { return letters.find(type) != std::string_view::npos; };
    std::string conversion;
    for (const char letter : prefix) {
      if (letter == '*') {
        conversion += std::to_string(take<int>());
      } else if (std::string_view("lLzjt").find(letter) == std::string_view::npos) {
        conversion += letter;
      }
    }
    if (type == '%') {
      text += '%';
    } else if (among("diouxX") && prefix.find_first_of("lzjt") != std::string_view::npos) {
      append(conversion + "ll" + type, take<long long>());
    } else if (among("diouxXc")) {
      append(conversion + type, take<int>());
    } else if (among("fFeEgGaA")) {
      append(conversion + type, take<double>());
    } else if (type == 'p') {
      append(conversion + type, pointerTo<void>(take<Address>()));
    } else if (type == 's') {
      append(conversion + type, readString(site_, take<Address>()).c_str());
    } else {
      (text += prefix) += type;
    }
  }

  const Site& site_;
  const char* arguments_;
  std::size_t size_;
  std::size_t offset_ = 0;
};

}  // namespace

int __heddle::__heddle_sim_printf(const Site* site, Address format, const void* arguments, Bits size) {
  KernelRun& launch = KernelRun::current();
  if (format == 0) return -1;
  Launch::step();
  launch.mayPreempt(site, {kOutputAddress, 1});
  if (launch.observesAccesses()) launch.noteAccess({site, kOutputAddress, 1, Effect::Writes, false, 0});
  Formatter formatter(*site, arguments, size);
  formatter.format(readString(*site, format));
  launch.device().print(launch.spec(), formatter.text);
  return formatter.count;
}
