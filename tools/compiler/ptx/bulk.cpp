// PTX's instructions for the copy engine, and for the tensor maps that steer it.
#include "abi/async_proxy.h"
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

Value* constantOf(Instruction& i, const BulkForm& form) { return i.b.getInt64(std::bit_cast<std::uint64_t>(form)); }

BulkForm formOf(Instruction& i) {
  i.has("reduce"), i.has("noftz"), i.has("tile");
  return {.op = i.reduction(),
          .type = i.typeCount() != 0 ? i.type() : Type::U8,
          .rank = static_cast<std::uint8_t>(i.has("tensor") ? 1 + i.oneOf("1d 2d 3d 4d 5d") : 0),
          .byColumns = i.oneOf("im2col im2col_no_offs") >= 0,
          .toBarrier = i.has("mbarrier::complete_tx::bytes"),
          .multicasts = i.has("multicast::cluster"),
          .fromGlobal = i.space(1) == Space::Global};
}

void copyTensor(Instruction& i, const BulkForm& form, Value* barrier, Value* blocks) {
  std::vector<Operand> map = i.elements(form.toBarrier ? 1 : 0);
  const std::vector<Operand> coordinates = map.back().parts;
  map.pop_back();
  if (map.empty() || coordinates.size() != form.rank) i.refuse();
  std::vector<Value*> arguments{i.site(),
                                constantOf(i, form),
                                i.address(form.toBarrier ? 0 : 1, i.space(form.toBarrier ? 0 : 1)),
                                i.address(map, Space::Global),
                                barrier,
                                blocks};
  for (unsigned axis = 0; axis < TensorMap::kMostRank; ++axis)
    arguments.push_back(axis < form.rank ? i.read(coordinates[axis], 32) : i.b.getInt32(0));
  const bool hasOffsets = form.byColumns && form.toBarrier;
  arguments.push_back(hasOffsets ? i.b.CreateZExt(i.in(3, 16 * (form.rank - 2)), i.b.getInt64Ty()) : i.b.getInt64(0));
  call(i.b, Hook::sim_tensor_copy_, arguments);
}

// A field that tensormap.replace can set. The map holds sizes less one.
struct Field {
  const char* name;
  std::size_t offset;
  unsigned size;
};

void replaceInMap(Instruction& i) {
  static constexpr std::array<Field, 10> kFields{{{"global_address", offsetof(TensorMap, address), 8},
                                                  {"global_stride", offsetof(TensorMap, strides), 8},
                                                  {"global_dim", offsetof(TensorMap, lastIndex), 4},
                                                  {"box_dim", offsetof(TensorMap, box), 2},
                                                  {"element_stride", offsetof(TensorMap, steps), 1},
                                                  {"rank", offsetof(TensorMap, lastAxis), 1},
                                                  {"elemtype", offsetof(TensorMap, type), 1},
                                                  {"interleave_layout", offsetof(TensorMap, interleave), 1},
                                                  {"swizzle_mode", offsetof(TensorMap, swizzle), 1},
                                                  {"fill_mode", offsetof(TensorMap, fill), 1}}};
  const auto* field = find_if(kFields, [&](const Field& one) { return i.has(one.name); });
  if (field == kFields.end() || !i.has("tile") || !i.has("b1024")) i.refuse();
  llvm::Type* type = i.b.getIntNTy(8 * field->size);
  Value* value = i.in(i.count() - 1, 8 * field->size);
  if (i.has("global_dim")) value = i.b.CreateSub(value, i.b.getInt32(1));
  if (i.has("elemtype")) {
    // PTX numbers three of the types otherwise than the driver. Here are the driver's numbers, a digit each.
    Value* digits = i.b.CreateLShr(i.b.getInt64(0xfedcb98a76543210), i.b.CreateShl(i.in(1, 64), 2));
    value = i.b.CreateTrunc(i.b.CreateAnd(digits, 15), type);
  }
  Value* map = i.place(0);
  i.require(i.b.CreateNot(i.isLocal(map)), Rule::MapInMemory, i.b.getInt32(0));
  Value* first = i.b.CreateConstGEP1_64(i.b.getInt8Ty(), map, field->offset);
  i.b.CreateStore(value, i.count() > 2 ? i.b.CreateGEP(type, first, i.in(1, 32)) : first);
}

void publishMap(Instruction& i) {
  for (const char* modifier : {"tensormap::generic", "sync", "aligned"}) i.has(modifier);
  Value* to = i.address(0, i.space(0));
  i.requireConverged();
  call(i.b, "__heddle_publish_map", i.b.getVoidTy(), {to, i.address(1, i.space(1))});
  call(i.b, Hook::sim_fence_, {i.site(), i.tag(i.order(Order::Release)), i.tag(i.scope())});
}

}  // namespace

void copyInBulk(Instruction& i) {
  if (i.has("commit_group")) return static_cast<void>(call(i.b, Hook::sim_bulk_commit_));
  if (i.has("wait_group"))
    return static_cast<void>(call(i.b, Hook::sim_bulk_wait_, {i.site(), i.in(0, 32), i.b.getInt1(i.has("read"))}));
  const BulkForm form = formOf(i);
  const Space to = i.space(0);
  const Space from = i.space(1);
  if (i.has("prefetch") && i.has("L2")) {
    if (form.rank != 0) return;
    i.requireMultiple(i.address(0, Space::Global), 16, Rule::PrefetchAlignment);
    return i.requireMultiple(i.in(1, 32), 16, Rule::PrefetchAlignment);
  }
  if (form.toBarrier == i.has("bulk_group") || form.toBarrier == (to == Space::Global)) i.refuse();
  Value* barrier = form.toBarrier ? i.address(form.rank != 0 ? 2 : 3, to) : Constant::getNullValue(i.b.getPtrTy());
  Value* blocks = form.multicasts ? i.b.CreateZExt(i.in(i.count() - 1, 16), i.b.getInt32Ty()) : i.b.getInt32(0);
  if (form.rank != 0) return copyTensor(i, form, barrier, blocks);
  if (lower::inLibrary(i.b.getCurrentDebugLocation()) && from == Space::Global && !form.multicasts) {
    call(i.b, "__heddle_library_copy", i.b.getVoidTy(), {i.address(0, to), i.address(1, from), i.in(2, 32), barrier});
    return;
  }
  call(i.b, Hook::sim_bulk_copy_,
       {i.site(), constantOf(i, form), i.address(0, to),
        i.address(1, form.toBarrier && from == Space::Shared ? Space::ClusterShared : from), i.in(2, 32), barrier,
        blocks});
}

void storeAsync(Instruction& i) {
  const BulkForm form = formOf(i);
  if (!form.toBarrier) i.refuse();
  i.oneOf("weak relaxed"), i.oneOf("v2 v4"), i.scope();
  const unsigned bits = i.width() * i.elements(1).size();
  Value* value = i.b.CreateZExt(i.in(1, bits), i.b.getInt128Ty());
  call(i.b, Hook::sim_async_store_,
       {i.site(), constantOf(i, form), i.address(0, i.space()), i.b.getInt32(bits / 8), i.address(2, i.space()),
        i.b.CreateTrunc(value, i.b.getInt64Ty()), i.b.CreateTrunc(i.b.CreateLShr(value, 64), i.b.getInt64Ty())});
}

const Table& tensorMapInstructions() {
  static const Table table{{"tensormap", [](Instruction& i) {
                              const int which = i.oneOf("replace cp_fenceproxy");
                              which < 0 ? i.refuse() : which == 0 ? replaceInMap(i) : publishMap(i);
                            }}};
  return table;
}

}  // namespace heddle::ptx
