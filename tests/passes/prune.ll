; A kernel is kept and renamed, and a function that nothing calls is dropped.
; CHECK-NOT: nvptx64
; CHECK-NOT: @unused
; CHECK: define void @__heddle_kernel.k()
; CHECK-NOT: nvvm.annotations
target triple = "nvptx64-nvidia-cuda"

define void @unused() {
  ret void
}

define void @k() {
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
