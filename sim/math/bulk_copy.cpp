#include "math/bulk_copy.h"

#include <cstring>
#include <span>

#include "math/atomics.h"
#include "math/formats.h"

namespace heddle {

BulkCopy::Bytes BulkCopy::bytesOf(const void* from, std::uint32_t valid) const {
  Bytes bytes = fill;
  if (valid != 0) std::memcpy(bytes.data(), from, valid);
  if (!form.toBarrier || form.type != Type::TF32) return bytes;
  auto words = std::bit_cast<std::array<std::uint32_t, 4>>(bytes);
  for (std::uint32_t& word : std::span(words).first(valid / 4))
    word = __heddle_sim_convert(word, Type::F32, Type::TF32, Rounding::Nearest);
  return std::bit_cast<Bytes>(words);
}

void BulkCopy::land(unsigned char* to, const Bytes& bytes, std::uint32_t size) const {
  if (form.op == AtomicOp::Store) return void(std::memcpy(to, bytes.data(), size));
  const Type type = typeOfReduction();
  for (unsigned at = 0; at < size; at += sizeOf(type)) {
    std::uint64_t old = 0;
    std::uint64_t operand = 0;
    std::memcpy(&old, to + at, sizeOf(type));
    std::memcpy(&operand, &bytes[at], sizeOf(type));
    const std::uint64_t result = applyAtomic(form.op, type, old, operand, 0, flushes);
    std::memcpy(to + at, &result, sizeOf(type));
  }
}

void BulkCopy::moveTo(Address ownPointer, unsigned ownRank, unsigned rank) {
  const auto move = [&](Address& pointer) {
    pointer = pointerInCluster(ownPointer, ownRank, rank * kSharedStride + pointer % kSharedStride);
  };
  move(barrier);
  for (Piece& piece : pieces) move(piece.to);
}

}  // namespace heddle
