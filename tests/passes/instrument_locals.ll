; A private array is bounded in place, and one whose address is stored goes to the simulator.
; CHECK: call i64 @__heddle_sim_push_local(ptr {{.*}}, ptr %lent, ptr {{.*}}, i64 4)
; CHECK-NOT: push_local
; CHECK: call void @__heddle_sim_outside_local({{.*}}, i64 16)
; CHECK: call void @__heddle_sim_pop_locals(
define void @k(ptr %p, i64 %i) {
  %kept = alloca [4 x i32]
  %lent = alloca i32
  %at = getelementptr i32, ptr %kept, i64 %i
  store i32 1, ptr %at
  store ptr %lent, ptr %p
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
