; A kernel as LLVM 20 gives it: marked by its calling convention, and listed with no key.
; CHECK: define internal void @__heddle_entry.k()
define ptx_kernel void @k() {
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @k}
!1 = !{ptr @k, !"maxntidx", i32 32}
