; A shared variable becomes an offset from its block's base, and a struct's padding is listed.
; CHECK-NOT: @tile =
; CHECK-DAG: @__heddle_variable.tile = internal
; CHECK-DAG: { i32 1, i32 7 }
; CHECK-DAG: @__heddle_module = hidden
; CHECK: call i64 @__heddle_fast_shared_base()
; CHECK: define internal void @__heddle_entry.k()
%Item = type { i8, double }

@tile = internal addrspace(3) global [4 x %Item] undef

define void @k(i64 %i) {
  %at = getelementptr %Item, ptr addrspace(3) @tile, i64 %i
  store i8 1, ptr addrspace(3) %at
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1}
