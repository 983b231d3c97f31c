#include "exec/device_printf.h"

#include <cstdio>
#include <cstring>

namespace heddle {
namespace {

class Formatter : public Printed {
 public:
  explicit Formatter(const PrintfMemory& memory) : memory_(memory) {}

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

 private:
  template <class T>
  T take() {
    T value{};
    offset_ = roundUp(offset_, sizeof value);
    if (const void* bytes = memory_.argument(offset_, sizeof value)) std::memcpy(&value, bytes, sizeof value);
    offset_ += sizeof value;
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
      const auto string = take<Address>();
      append(conversion + type, string != 0 ? memory_.string(string).c_str() : "(null)");
    } else {
      (text += prefix) += type;
    }
  }

  const PrintfMemory& memory_;
  std::size_t offset_ = 0;
};

}  // namespace

Printed formatPrintf(Address format, const PrintfMemory& memory) {
  Formatter formatter(memory);
  formatter.format(memory.string(format));
  return {std::move(formatter.text), formatter.count};
}

}  // namespace heddle
