; Products fuse, casts saturate, and a division does not trap.
; CHECK: call float @llvm.fma.f32(float %a, float %a, float %b)
; CHECK: call i32 @llvm.fptosi.sat.i32.f32(
; CHECK: call i8 @__heddle_sim_division_by_zero(
define void @k(ptr %p, float %a, float %b, i32 %n) {
  %product = fmul float %a, %a
  %sum = fadd float %product, %b
  %whole = fptosi float %sum to i32
  %share = sdiv i32 %whole, %n
  store i32 %share, ptr %p
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
