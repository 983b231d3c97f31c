#include "units/warpgroups.h"

#include <cstring>

#include "abi/atomic_ops.h"
#include "check/describe.h"
#include "math/formats.h"

namespace heddle {
namespace {

constexpr unsigned kDenseBytes = 32;  // of a line

// A matrix in shared memory, as its descriptor has it.
struct Matrix {
  explicit Matrix(std::uint64_t descriptor)
      : start((descriptor & 0x3fff) * 16),
        leading((descriptor >> 16 & 0x3fff) * 16),
        stride((descriptor >> 32 & 0x3fff) * 16),
        firstRow(descriptor >> 49 & 7),
        span(descriptor >> 62 == 0 ? 16 : 256 >> (descriptor >> 62)) {}

  // Of 16 bytes along a line.
  Address along(Address line, Address byte) const {
    return place(line % 8 * span + line / 8 * stride + byte % span + byte / span * leading);
  }
  // Of one half from each of 8 lines, in a transposed matrix.
  Address across(Address line, Address k) const {
    const auto [outer, inner] = span == 16 ? std::pair(stride, leading) : std::pair(leading, stride);
    return place(2 * line % span + 2 * line / span * outer + k % 8 * span + k / 8 * inner);
  }
  Address place(Address offset) const { return swizzled(start + offset, span, firstRow) % (1 << 18); }

  Address start;
  Address leading;
  Address stride;
  unsigned firstRow;
  unsigned span;
};

double valueOf(std::uint64_t bits, Type type) {
  return isFloat(type)    ? __heddle_sim_widen(bits & maskOf(type), type)
         : isSigned(type) ? static_cast<double>(signExtend(bits, type))
                          : static_cast<double>(bits & maskOf(type));
}

std::uint32_t bitsOf(double sum, const WgmmaForm& form) {
  return __heddle_sim_convert(std::bit_cast<Bits>(sum), Type::F64,
                              isFloat(form.sum) || form.saturates ? form.sum : Type::S64, Rounding::Nearest);
}

unsigned sumRegisters(const WgmmaForm& form) { return form.columns * sizeOf(form.sum) / 8; }

}  // namespace

void Warpgroups::blockStarted(Block& block) {
  if (blocks_.size() <= block.seat) blocks_.resize(block.seat + 1);
  blocks_[block.seat].lanes.assign(block.warps.size() * kWarpSize, {});
  blocks_[block.seat].warpgroups.assign((block.threads.size() + kThreads - 1) / kThreads, {});
}

Time Warpgroups::timeOfGroup(std::uint32_t group) {
  Warpgroup& own = ownGroup();
  while (own.times.size() <= group) own.times.push_back(ordering_.channels().next(own.channel));
  return own.times[group];
}

void Warpgroups::unsetDecides(const Site& site, Origin origin, Decision /*decision*/) {
  if (!isSumOfGroup(origin)) return;
  const Lane& lane = own();
  if (origin >> 1 <= lane.waited || lane.latest == nullptr) return;
  log_.add(keyAt(Kind::DataRace, lane.latest), [&] {
    Finding finding = findingAt(launch_, site, "use of a sum that a wgmma may not have finished", "used");
    finding.locations.insert(finding.locations.begin(), locate(lane.latest->frame, "the latest wgmma"));
    finding.help =
        origin >> 1 > lane.committed
            ? "its group has not been committed: put a wgmma.commit_group and a wgmma.wait_group before the use"
            : "put a wgmma.wait_group before the use, with a count that leaves its group out";
    return finding;
  });
}

// Sums may pass straight from one wgmma to the next. All other registers must be at rest, and fenced.
void Warpgroups::checkRegisters(const Wgmma& product) {
  Lane& lane = own();
  // Sums that are to be overwritten have been read since they were made.
  bool needsFence = product.form.aInRegisters || !product.has(kAddsToSums);
  for (Register& sum : std::span(lane.registers).first(sumRegisters(product.form))) {
    needsFence = needsFence || !isSumOfGroup(sum.origin) || sum.origin == computed(sum.origin);
    if (!product.has(kAddsToSums)) sum = {};
  }
  for (unsigned i = 0; product.form.aInRegisters && i < 4; ++i)
    unsetDecides(*product.site, lane.registers[kFirstOfA + i].origin, {});
  if (!needsFence || lane.isFenced) return;
  log_.add(keyAt(Kind::DataRace, product.site, Severity::Warning), [&] {
    Finding finding =
        findingAt(launch_, *product.site,
                  "a wgmma takes registers that other instructions have used, with no wgmma.fence between", "issued");
    finding.help = "put a wgmma.fence before the first wgmma, and after each other use of its registers";
    return finding;
  });
}

void Warpgroups::fetch(const Wgmma& product, bool isB, std::span<Line> lines) {
  Thread& thread = Launch::running();
  const Matrix matrix(isB ? product.b : product.a);
  const unsigned first = isB ? 0 : thread.warp() % 4 * 16;
  const unsigned length = isB && product.form.sparse ? 2 * kDenseBytes : kDenseBytes;
  const Site& site = sites_.derived(*product.site, Action::Read, 16, kAsynchronous | kProxied, kWgmma.data());
  const Time time = timeOfGroup(own().committed);
  const auto read = [&](Address offset, auto take) {
    static constexpr std::array<unsigned char, 16> kZeros{};
    Access access{
        .site = &site, .thread = &thread, .pointer = thread.block->sharedPointer + offset, .size = 16, .time = time};
    const bool valid = launch_.loadStore().admit(access);
    take(valid ? access.bytes : kZeros.data(), access.read);
  };
  for (Line& line : lines) line.origin = 0;
  const bool isTransposed = product.has(isB ? kTransposesB : kTransposesA);
  for (std::size_t line = 0; line < lines.size(); line += isTransposed ? 8 : 1) {
    for (unsigned byte = 0; byte < length && !isTransposed; byte += 16) {
      read(matrix.along(first + line, byte), [&](const unsigned char* bytes, UnsetBytes unset) {
        std::memcpy(&lines[line].bytes[byte], bytes, 16);
        lines[line].origin = std::max(lines[line].origin, unset.origin);
      });
    }
    for (unsigned byte = 0; byte < length && isTransposed; byte += 2) {
      read(matrix.across(first + line, byte / 2), [&](const unsigned char* bytes, UnsetBytes unset) {
        for (std::size_t i = 0; i < 8; ++i) {
          std::memcpy(&lines[line + i].bytes[byte], bytes + 2 * i, 2);
          if ((unset.bytes >> 2 * i & 3) != 0) lines[line + i].origin = std::max(lines[line + i].origin, unset.origin);
        }
      });
    }
  }
}

void Warpgroups::workOut(const Wgmma& product, std::span<Lane> lanes) {
  const WgmmaForm& form = product.form;
  const std::span columns = std::span(columns_).first(form.columns);
  fetch(product, true, columns);
  if (!form.aInRegisters) fetch(product, false, rows_);
  for (unsigned row = 0; row < rows_.size() && form.aInRegisters; ++row) {
    rows_[row].origin = 0;
    for (unsigned byte = 0; byte < kDenseBytes; byte += 4) {
      const Register& part = lanes[row % 8 * 4 + byte / 4 % 4].registers[kFirstOfA + row / 8 + byte / 16 * 2];
      std::memcpy(&rows_[row].bytes[byte], &part.bits, 4);
      rows_[row].origin = std::max(rows_[row].origin, part.origin);
    }
  }
  const unsigned size = sizeOf(form.a);
  const unsigned depth = kDenseBytes / size;
  const auto decode = [&](std::span<Line> lines, unsigned count, Type type, bool negates) {
    for (Line& line : lines) {
      for (std::size_t k = 0; k < count; ++k) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, &line.bytes[k * size], size);
        line.factors.set(k, negates ? -valueOf(bits, type) : valueOf(bits, type), type);
      }
    }
  };
  decode(rows_, depth, form.a, product.has(kNegatesA));
  decode(columns, form.sparse ? 2 * depth : depth, form.b, product.has(kNegatesB));

  // As for mma.sp: a row keeps two of every four units, and two bits of one lane's metadata say which each is.
  const auto denseAt = [&](unsigned row, unsigned k) {
    const unsigned unit = std::min(size, 2U);
    const unsigned kept = k * size / unit;
    const unsigned part = row / 8 + kept / (16 / unit) * 2;
    const Lane& holder = lanes[row % 8 * 4 + ((product.options >> kSelector) * 4 + part) / unit % 4];
    const unsigned index = holder.registers[kSparsityRegister].bits >> (part % unit * 16 + kept % (16 / unit) * 2) & 3;
    return (kept / 2 * 4 + index) * unit / size;
  };
  for (unsigned at = 0; form.sparse && size <= 2 && at < rows_.size() * depth; at += 2) {
    if (denseAt(at / depth, at % depth) == denseAt(at / depth, at % depth + 1))
      misuse(*product.site, "a sparse matrix's metadata names one column twice",
             "each four bits name two different columns");
  }
  const TensorCore core(form.a, form.sum, form.a == Type::U32 ? Multiplying::AndBits : Multiplying::ByWarpgroup);
  const Origin mark = std::min(own().committed + 1, kFirstSource - 1) << 1 | kOnlyCopied;
  const bool isPacked = form.sum == Type::F16;
  Factors chosen;
  for (unsigned row = 0; row < rows_.size(); ++row) {
    for (unsigned column = 0; column < columns.size(); ++column) {
      const unsigned index = column / 8 * 4 + row / 8 * 2 + column % 2;
      Register& target = lanes[row % 8 * 4 + column / 2 % 4].registers[isPacked ? index / 2 : index];
      const unsigned shift = isPacked ? column % 2 * 16 : 0;
      for (unsigned k = 0; form.sparse && k < depth; ++k) chosen.copy(k, columns[column].factors, denseAt(row, k));
      const double sum = core.sum(rows_[row].factors, form.sparse ? chosen : columns[column].factors, depth,
                                  valueOf(target.bits >> shift, form.sum));
      target.bits = (target.bits & ~(maskOf(form.sum) << shift)) | bitsOf(sum, form) << shift;
      const Origin unset = std::max({target.origin, rows_[row].origin, columns[column].origin});
      target.origin = unset > mark ? computed(unset) : mark;
    }
  }
}

void Warpgroups::multiply(const Wgmma& product) {
  Thread& thread = Launch::running();
  checkRegisters(product);
  own().latest = product.site;
  for (Held& held : own().held) held.reader = held.reader != nullptr ? held.reader : product.site;
  const std::uint64_t number = ++own().issued;
  thread.meeting = {.op = WarpOp::Sync, .mask = kAllLanes};
  launch_.warpOps().meet(product.site);
  Warpgroup& group = ownGroup();
  if (std::uint64_t& worked = group.worked[thread.warp() % 4]; worked != number) {
    if (std::ranges::max(group.worked) < number) group.latest = product;
    worked = number;
    workOut(product, std::span(ownBlock().lanes).subspan(thread.rank - thread.lane(), kWarpSize));
  }
  if (launch_.spec().machine.runsAsVersion3) return;
  if (product.a != group.latest.a || product.b != group.latest.b)
    misuse(*product.site, "the threads of a warpgroup give different descriptors to one wgmma",
           "all 128 name the whole of A and B, and each warp takes its rows of A");
  meet(*product.site);
}

void Warpgroups::meet(const Site& site) {
  Thread& thread = Launch::running();
  thread.meeting = {.op = WarpOp::BarrierSync,
                    .mask = kAllLanes,
                    .value = kWarpgroupBarrier + thread.rank / kThreads,
                    .argument = kThreads};
  launch_.warpOps().meet(&site);
}

void Warpgroups::misuse(const Site& site, const char* message, const char* help) {
  reportAt(log_, launch_, Kind::ApiMisuse, site, message, "issued", help);
}

void Warpgroups::hold(Bits variable) {
  Lane& lane = own();
  const auto held = std::ranges::find(lane.held, variable, &Held::variable);
  if (held == lane.held.end()) return lane.held.push_back({variable, lane.committed, lane.round, nullptr, nullptr});
  if (held->change != nullptr) {
    log_.add(keyAt(Kind::DataRace, held->change), [&] {
      Finding finding =
          findingAt(launch_, *held->change, "a register is changed while a wgmma may still read it as A", "changed");
      finding.locations.insert(finding.locations.begin(),
                               locate(held->reader->frame, "read by this wgmma, in the loop's last pass"));
      finding.help =
          "put a wgmma.wait_group before the change, or let the passes take turns with two sets of registers";
      return finding;
    });
  }
  *held = {variable, lane.committed, lane.round, nullptr, nullptr};
}

// Within one pass, a compiler can give the new value another register.
void Warpgroups::change(const Site& site, Bits variable) {
  Lane& lane = own();
  const auto held = std::ranges::find(lane.held, variable, &Held::variable);
  if (held == lane.held.end() || held->reader == nullptr || lane.waited > held->group) return;
  held->round == lane.round ? void(lane.held.erase(held)) : void(held->change = &site);
}

void Warpgroups::commit(const Site& site) {
  if (launch_.spec().machine.runsAsVersion3) meet(site);
  ++own().committed;
}

void Warpgroups::wait(std::uint32_t groupsLeft) {
  Lane& lane = own();
  lane.isFenced = false;
  if (lane.committed - lane.waited <= groupsLeft) return;
  lane.waited = lane.committed - groupsLeft;
  ordering_.learn(Launch::running(), ordering_.channels().completionOf(timeOfGroup(lane.waited - 1)));
}

}  // namespace heddle
