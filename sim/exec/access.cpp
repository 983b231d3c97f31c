#include "exec/access.h"

#include <cstring>

#include "math/atomics.h"

namespace heddle {

bool Access::stores() const {
  if (!isAtomic()) return site->action == Action::Write;
  return site->op != AtomicOp::Load &&
         (site->op != AtomicOp::CompareExchange || std::memcmp(bytes, operands, size) == 0);
}

Footprint foresee(const Site& site, const Intent& intent, bool weak) {
  Footprint access{&site, intent.address, intent.size, Effect::Writes, false, intent.operand};
  std::uint64_t old = 0;
  const bool known = inWindow(intent.address) && inWindow(intent.address + 8) && intent.size <= sizeof old;
  if (known) std::memcpy(&old, bytesAt(intent.address), intent.size);
  if (site.action == Action::Read || (site.action == Action::Atomic && site.op == AtomicOp::Load)) {
    access.effect = Effect::Reads;
    access.value = old;
  } else if (site.action == Action::Write) {
    access.idle = known && !weak && old == intent.operand;
  } else if (site.action == Action::Atomic) {
    const bool commutes = site.op >= AtomicOp::Add && site.op <= AtomicOp::Xor && !isFloat(site.type);
    // Under weak memory a later load may read any value on the way.
    if (commutes && !weak && (site.flags & kResultUnused) != 0) {
      access.effect = Effect::Commutes;
    } else {
      access.idle =
          known && (!weak || (site.flags & kPolled) != 0) &&
          applyAtomic(site.op, site.type, old, intent.operand, intent.second, !isShared(intent.address)) == old;
    }
    if (site.op != AtomicOp::Store) access.value = old;
  }
  return access;
}

}  // namespace heddle
