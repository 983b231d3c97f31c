; A launch in device code becomes one hook, with each parameter at a multiple of 16 bytes.
; CHECK-LABEL: define void @__heddle_kernel.parent
; CHECK: [[PACKED:%.*]] = alloca [48 x i8], align 16
; CHECK-NOT: @__cudaPushCallConfiguration
; CHECK: [[SECOND:%.*]] = getelementptr i8, ptr [[PACKED]], i64 16
; CHECK: store i32 7, ptr [[SECOND]]
; CHECK: @__heddle_sim_launch({{.*}}@__heddle_kernel.child{{.*}}[[PACKED]])
; CHECK-NOT: call void @__heddle_kernel.child
define void @parent(ptr %p, ptr %grid, ptr %block) {
  %failed = call i32 @__cudaPushCallConfiguration(ptr %grid, ptr %block, i64 0, ptr null)
  %skips = icmp ne i32 %failed, 0
  br i1 %skips, label %end, label %launch
launch:
  call void @child(ptr %p, i32 7)
  br label %end
end:
  ret void
}

define void @child(ptr %p, i32 %n) {
  store i32 %n, ptr %p
  ret void
}

declare i32 @__cudaPushCallConfiguration(ptr, ptr, i64, ptr)

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @parent, !"kernel", i32 1}
!1 = !{ptr @child, !"kernel", i32 1}
