; A constant index past a local is reported, even if it shows only through a call and a pointer in memory.
; CHECK-LABEL: define void @__heddle_kernel.k
; CHECK-NOT: alloca
; CHECK: call void @__heddle_sim_outside_local(ptr {{.*}}, i1 zeroext true, i64 4, i64 8, i64 8)
; A short copy becomes loads and stores.
; CHECK: load i64, ptr %q
; CHECK: store i64
; CHECK: load i32
; CHECK: store i32
define void @put(ptr %holder) {
  %array = load ptr, ptr %holder
  %third = getelementptr i32, ptr %array, i64 2
  store i32 1, ptr %third
  ret void
}

define void @k(ptr %p, ptr %q) {
  %array = alloca [2 x i32]
  %holder = alloca ptr
  store ptr %array, ptr %holder
  call void @put(ptr %holder)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %p, ptr align 8 %q, i64 12, i1 false)
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
