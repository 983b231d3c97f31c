; A known intrinsic gets a body, and an unknown one is refused by name.
; CHECK: c"the intrinsic pmevent\00"
; CHECK-LABEL: define void @__heddle_kernel.k
; CHECK-NEXT: call void @[[BARRIER:__heddle_nvvm_barrier[a-z0-9_]*]](
; CHECK-NEXT: call void @__heddle_refuse(
; CHECK: define internal void @[[BARRIER]](
define void @k() {
  call void @llvm.nvvm.barrier0()
  call void @llvm.nvvm.pmevent()
  ret void
}

declare void @llvm.nvvm.barrier0()
declare void @llvm.nvvm.pmevent()

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
