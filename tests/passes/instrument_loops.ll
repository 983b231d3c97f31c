; A loop that waits on memory polls and has no state. One that counts only takes steps.
; CHECK-DAG: call void @__heddle_sim_poll(ptr {{.*}}, i64 0)
; CHECK-DAG: call void @__heddle_fast_loop(ptr {{.*}}, i64 %
define void @k(ptr %p, i32 %n) {
entry:
  br label %wait
wait:
  %flag = load volatile i32, ptr %p
  %set = icmp ne i32 %flag, 0
  br i1 %set, label %count, label %wait
count:
  %i = phi i32 [ 0, %wait ], [ %next, %count ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %count, label %done
done:
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
