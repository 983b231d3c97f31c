// Device printf, with each byte that it reads checked.
#include "abi/hooks.h"
#include "devices/kernel_run.h"
#include "exec/device_printf.h"

using namespace heddle;

namespace {

std::string readString(const Site& site, Address address) {
  KernelRun& launch = KernelRun::current();
  if (const char* literal = launch.device().allocations().literalAt(address)) return literal;
  std::string text;
  for (;; ++address) {
    const Access letter = launch.accessFor(site, Action::Read, address, 1);
    if (letter.read.origin != 0) launch.tell(&Listener::unsetDecides, site, letter.read.origin, Decision::Output);
    if (letter.bytes == nullptr || *letter.bytes == 0) return text;
    text += static_cast<char>(*letter.bytes);
  }
}

}  // namespace

int __heddle::__heddle_sim_printf(const Site* site, Address format, const void* arguments, Bits size) {
  KernelRun& launch = KernelRun::current();
  if (format == 0) return -1;
  Launch::step();
  launch.mayPreempt(site, {kOutputAddress, 1});
  if (launch.observesAccesses()) launch.noteAccess({site, kOutputAddress, 1, Effect::Writes, false, 0});
  const auto argument = [&](std::size_t offset, std::size_t length) -> const void* {
    const Address place = addressOf(arguments) + offset;
    if (arguments == nullptr || offset + length > size) return nullptr;
    return size == kArgumentsOnDevice ? launch.accessFor(*site, Action::Read, place, length).bytes : pointerTo(place);
  };
  const auto [text, count] = formatPrintf(format, {argument, [&](Address at) { return readString(*site, at); }});
  launch.device().print(launch.spec(), text);
  return count;
}
