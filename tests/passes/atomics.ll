; The guess of a compare-and-swap is an atomic load, and a subtraction adds.
; CHECK: call i64 @__heddle_atomic(ptr %p, i8 zeroext 0,
; CHECK: call i64 @__heddle_atomic(ptr %p, i8 zeroext 3,
; CHECK: call i64 @__heddle_atomic(ptr %p, i8 zeroext 4, i8 zeroext 4, i8 zeroext 2, i8 zeroext 3, i64 4294967295
; CHECK: call void @__heddle_sim_fence(
define void @k(ptr %p) {
  %guess = load i64, ptr %p
  %old = call i64 @__heddle_atomic(ptr %p, i8 zeroext 3, i8 6, i8 0, i8 1, i64 %guess, i64 1)
  %less = atomicrmw sub ptr %p, i32 1 release
  fence acquire
  ret void
}

declare i64 @__heddle_atomic(ptr, i8, i8, i8, i8, i64, i64)

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
