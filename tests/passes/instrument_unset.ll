; A branch that only picks a value passes its origin on, and one that stores reports it.
; CHECK: call ptr @__heddle_fast_read(
; CHECK-NOT: unset_decides
; CHECK: call i32 @__heddle_sim_unset_chooses(
; CHECK: call void @__heddle_fast_unset_decides(ptr {{.*}}, i8 zeroext 0)
; CHECK: call ptr @__heddle_fast_write(
define void @k(ptr %p, i32 %n) {
entry:
  %v = load i32, ptr %p
  %less = icmp slt i32 %v, %n
  br i1 %less, label %pick, label %join
pick:
  br label %join
join:
  %least = phi i32 [ %v, %pick ], [ %n, %entry ]
  %zero = icmp eq i32 %least, 0
  br i1 %zero, label %act, label %done
act:
  store i32 1, ptr %p
  br label %done
done:
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
