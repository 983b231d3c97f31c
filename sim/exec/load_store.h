// Carries out a thread's accesses where the inlined check cannot: finds the bytes behind the pointer, refuses what is
// not the thread's to touch, and tells the listeners.
#pragma once
#include "exec/listener.h"
#include "memory/memory.h"

namespace heddle {

class Launch;

class LoadStoreUnit {
 public:
  LoadStoreUnit(Launch& launch, Memory& memory) : launch_(launch), memory_(memory) {}

  // The thread may be preempted before these. The first two return where the access is to be made.
  void* read(const Site& site, Address pointer);
  void* write(const Site& site, Address pointer, const std::array<Bits, 2>& value, UnsetBytes unset);
  Bits atomic(const Site& site, Address pointer, Bits operand, Bits second);
  void fence(const Site& site, Order order, Scope scope);

  // For the hooks of the same names.
  Address derived(const Site& site, Address base, Address pointer);
  unsigned overflow(const Overflow& overflow);
  void usesOverflow(const Site& site, unsigned number);

  // Checks and records an access that the caller then makes at `access.bytes`. False if it may not.
  bool admit(Access& access);
  // Where the cells behind one of the running thread's pointers are, if it is valid.
  Address addressFor(Address pointer) const;

 private:
  static bool isInCluster(Address pointer, const Block& block);
  Violation resolve(Access& access);
  Violation resolveShared(Access& access) const;
  static Violation resolveLocal(Access& access);
  Violation resolveGlobal(Access& access);
  void trace(const Access& access);

  Launch& launch_;
  Memory& memory_;
  std::vector<Overflow> overflows_;                      // the first of each site
  alignas(16) std::array<unsigned char, 16> nowhere_{};  // a refused access reads zeros from here, or writes here
};

}  // namespace heddle
