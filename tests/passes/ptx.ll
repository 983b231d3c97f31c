; The read-only and write-through paths keep their address spaces, and what is unknown becomes a refusal.
; CHECK-DAG: load i32, ptr addrspace(105)
; CHECK-DAG: store i32 {{.*}}, ptr addrspace(106)
; CHECK-DAG: call void @__heddle_refuse(
define void @k(ptr %p) {
  %v = call i32 asm "ld.global.nc.u32 $0, [$1];", "=r,l"(ptr %p)
  call void asm sideeffect "st.cg.u32 [$0], $1;", "l,r"(ptr %p, i32 %v)
  call void asm sideeffect "frobnicate.u32 $0;", "r"(i32 %v)
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
